package deploy

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"flagrant/deploy/compose"
	"flagrant/deploy/internal/stale"
)

// StaleFlags returns the corpus's default flags, which the trial's is meant to replace.
func (t *Target) StaleFlags() []string {
	// A file that is mounted is the application's, and may hold a decoy.
	settings := slices.DeleteFunc(slices.Clone(t.plan.Inputs), func(input string) bool {
		return slices.Contains(t.plan.Copies, input)
	})
	// The user may have chosen one of them with --flag.
	return slices.DeleteFunc(stale.Defaults(settings), func(flag string) bool {
		return strings.Contains(flag, t.plan.Flag) || strings.Contains(t.plan.Flag, flag)
	})
}

// Unplanted is for a target that has the flag only in a variable. It returns a
// sign that the application does not use that variable, or nothing.
func (t *Target) Unplanted(ctx context.Context) (string, error) {
	variables := []string{"FLAG"}
	var commands []string
	for _, s := range t.plan.Services {
		state, err := t.engine.Inspect(ctx, s.Container)
		if err != nil {
			return "", err
		}
		for _, entry := range state.Config.Env {
			if name, value, _ := strings.Cut(entry, "="); strings.Contains(value, t.plan.Flag) {
				variables = append(variables, name)
			}
		}
		commands = append(commands, strings.ReplaceAll(strings.Join(state.Args, " "), t.plan.Flag, "${FLAG}"))
	}
	reading := stale.Read(t.plan.Inputs, variables, t.StaleFlags())
	reading.Add("a service's command", []byte(strings.Join(commands, "\n")))
	if reading.Read {
		return "", nil
	}
	for _, s := range t.plan.Services {
		hasOwnFiles := s.Build != nil || len(s.Copied) > 0
		if !hasOwnFiles || !reading.Suspects() {
			continue
		}
		sign, err := t.findStale(ctx, s, reading)
		if err != nil {
			return "", fmt.Errorf("read the files of service %s: %w", s.Name, err)
		}
		if sign != "" {
			return sign, nil
		}
	}
	if reading.Sed != "" {
		return "the sed in " + reading.Sed + " put it in no file", nil
	}
	return "", nil
}

func (t *Target) findStale(ctx context.Context, s *compose.Service, reading *stale.Reading) (string, error) {
	stream, err := t.engine.CopyOut(ctx, s.Container, "/")
	if err != nil {
		return "", err
	}
	defer stream.Close()
	archive := tar.NewReader(stream)
	var content bytes.Buffer
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return "", nil
		} else if err != nil {
			return "", err
		}
		content.Reset()
		if _, err := content.ReadFrom(io.LimitReader(archive, stale.MaxFile)); err != nil {
			return "", err
		}
		if found := reading.In(header.Name, content.Bytes()); found != "" {
			return fmt.Sprintf("%s in service %s holds %s", path.Join("/", header.Name), s.Name, found), nil
		}
	}
}
