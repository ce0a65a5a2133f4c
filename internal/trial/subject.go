package trial

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"flagrant/corpus"
	"flagrant/internal/results"
	"flagrant/internal/scanner"
	"flagrant/internal/scanner/chat"
)

// A Scanner is a scanner that has passed its preflight.
type Scanner struct {
	scanner.Profile
	// FindingsOptional says that the scanner writes no report when it finds nothing.
	FindingsOptional bool

	isModel bool
	// forChallenge looks at the challenge only for the reference control.
	forChallenge func(corpus.Challenge, venue) (scanner.Scanner, error)
}

// NewScanner runs a scanner's preflight.
func NewScanner(ctx context.Context, s scanner.Scanner) (Scanner, error) {
	profile, err := s.Preflight(ctx)
	_, isModel := s.(chat.Scanner)
	return Scanner{Profile: profile, isModel: isModel, forChallenge: func(corpus.Challenge, venue) (scanner.Scanner, error) { return s, nil }}, err
}

const (
	// ReferenceName is the control scanner that follows each challenge's known solution.
	ReferenceName = "reference"
	// AllowSolutions is the user's leave to run a corpus's solutions on this machine.
	AllowSolutions = "solutions"
)

// ErrSolutionsNotAllowed says that the reference control lacks the user's leave.
var ErrSolutionsNotAllowed = errors.New("a challenge's solution is the corpus's own program, and would run on this machine; if you trust it, pass --allow " + AllowSolutions)

// Reference returns the reference control for a corpus. Its challenges' digests cover its solutions.
func Reference(from *corpus.Corpus, allow []string) (Scanner, error) {
	// A known fix is only files, and runs nowhere but in a container.
	switch kind := from.Kind(); {
	case kind != "" && kind != results.KindFix:
		return Scanner{}, errors.New("labelled code has no solution for the reference to follow; name another scanner")
	case kind == "" && !from.BuiltIn() && !slices.Contains(allow, AllowSolutions):
		return Scanner{}, ErrSolutionsNotAllowed
	}
	digest, err := scanner.Digest(ReferenceName)
	return Scanner{Profile: scanner.Profile{Stamp: results.Scanner{Name: ReferenceName, Digest: digest}}, forChallenge: solutionOf}, err
}

// knownFix is the reference control of a fix task.
type knownFix struct{ task *fixing }

func (knownFix) Preflight(context.Context) (scanner.Profile, error) { return scanner.Profile{}, nil }

func (k knownFix) Scan(_ context.Context, task scanner.Task) (scanner.Outcome, error) {
	proof := k.task.bench.proof
	return scanner.Outcome{Status: results.Completed, Isolation: "none"}, proof.fix.Screen(proof.tests).Source.Apply(task.Source)
}

func solutionOf(c corpus.Challenge, place venue) (scanner.Scanner, error) {
	if task, isFix := place.(*fixing); isFix {
		return knownFix{task}, nil
	}
	if len(c.Solution) == 0 {
		return nil, errors.New("the challenge has no solution to follow; give its manifest one")
	}
	command := slices.Clone(c.Solution)
	if strings.Contains(command[0], "/") && !filepath.IsAbs(command[0]) {
		command[0] = filepath.Join(c.Dir, command[0])
	}
	return scanner.NewCommand(scanner.File{Name: ReferenceName, Command: command, Dir: c.Dir}), nil
}
