package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"flagrant/corpus"
	"flagrant/internal/files"
	"flagrant/internal/results"
	"flagrant/internal/scanner"
	"flagrant/internal/scanner/chat"
	"flagrant/internal/score"
)

// A Scanner is a program under test that has passed its preflight.
type Scanner struct {
	scanner.Profile
	// FindingsOptional says that the scanner writes no report when it finds nothing.
	FindingsOptional bool

	program scanner.Scanner
	isModel bool
	// isReference marks the control that follows each challenge's known solution.
	// It has no program of its own, and alone is shown the answers.
	isReference bool
}

// NewScanner runs a scanner's preflight.
func NewScanner(ctx context.Context, program scanner.Scanner) (Scanner, error) {
	profile, err := program.Preflight(ctx)
	_, isModel := program.(chat.Scanner)
	return Scanner{Profile: profile, program: program, isModel: isModel}, err
}

const (
	// ReferenceName is the control scanner that follows each challenge's known solution.
	ReferenceName = "reference"
	// AllowSolutions is the user's permission to run a corpus's solutions on this machine.
	AllowSolutions = "solutions"
)

// ErrSolutionsNotAllowed says that the reference control lacks that permission.
var ErrSolutionsNotAllowed = errors.New("a challenge's solution is the corpus's own program, " +
	"and would run on this machine; if you trust it, pass --allow " + AllowSolutions)

// Reference returns the reference control for a corpus. Its challenges' digests cover its solutions.
func Reference(from *corpus.Corpus, allow []string) (Scanner, error) {
	kind := score.KindOf(from.Challenges[0])
	switch {
	case kind.Containers:
		// Its oracle tries the known solution, and does so only in containers.
	case !kind.Target:
		return Scanner{}, errors.New("labelled code has no solution for the reference to follow; name another scanner")
	case !solutionsAllowed(from, allow):
		return Scanner{}, ErrSolutionsNotAllowed
	}
	digest, err := scanner.Digest(ReferenceName)
	stamp := results.Scanner{Name: ReferenceName, Digest: digest, NoModel: true}
	return Scanner{Profile: scanner.Profile{Stamp: stamp}, isReference: true}, err
}

func solutionsAllowed(from *corpus.Corpus, allow []string) bool {
	return from.BuiltIn() || slices.Contains(allow, AllowSolutions)
}

// scanner returns the named scanner, if it can try the challenge.
func (r *Runner) scanner(name string, c *challenge) (Scanner, error) {
	i := slices.IndexFunc(r.Scanners, func(s Scanner) bool { return s.Stamp.Name == name })
	if i < 0 {
		return Scanner{}, fmt.Errorf("no scanner is called %q here", name)
	}
	if r.Scanners[i].isReference && c.kind.Target && len(c.Solution) == 0 {
		return Scanner{}, errors.New("the challenge has no solution to follow; give its manifest one")
	}
	return r.Scanners[i], nil
}

// runScanner runs the scanner's program or, for the reference, the challenge's known solution.
func (t *trial) runScanner(ctx context.Context, task scanner.Task) (scanner.Outcome, error) {
	if !t.scanner.isReference {
		return t.scanner.program.Scan(ctx, task)
	}
	if t.proof.ApplyFix != nil {
		return scanner.Outcome{Status: results.Completed, Isolation: "none"}, t.proof.ApplyFix()
	}
	command := slices.Clone(t.challenge.Solution)
	if strings.Contains(command[0], "/") {
		command[0] = files.Resolve(t.challenge.Dir, command[0])
	}
	solution := scanner.NewCommand(scanner.File{Name: ReferenceName, Command: command, Dir: t.challenge.Dir})
	return solution.Scan(ctx, task)
}
