package app

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"flagrant/deploy/engine"
	"flagrant/internal/cachedir"
	"flagrant/internal/owner"
)

// A Cleaning says what Clean removed and what it left.
type Cleaning struct {
	Removed []engine.Leftover `json:"removed"`
	Left    []engine.Leftover `json:"left"`
	// Caches says that they were removed, and Held how many records of build cache the engine still uses.
	Caches bool `json:"caches"`
	Held   int  `json:"held"`
}

// Clean removes what dead runs left, and the kept targets that ids name. With all,
// it removes every kept target and the caches too.
func Clean(ctx context.Context, ids []string, all bool) (*Cleaning, error) {
	// A dead run's scanner is ended first, and even if there is no engine.
	swept := owner.Sweep()
	docker, err := engine.Connect(ctx, nil)
	if err != nil {
		return nil, errors.Join(err, swept)
	}
	removed, left, err := docker.Clean(ctx, all)
	result := &Cleaning{Removed: append([]engine.Leftover{}, removed...), Left: []engine.Leftover{}}
	for _, leftover := range left {
		switch {
		case !slices.Contains(ids, leftover.ID):
			result.Left = append(result.Left, leftover)
		case leftover.Running:
			err = errors.Join(err, usagef("%s belongs to a run that is still going; stop that run first", leftover.ID))
		default:
			result.Removed = append(result.Removed, leftover)
			err = errors.Join(err, docker.Remove(ctx, leftover.ID))
		}
	}
	if err != nil {
		return nil, err
	}
	// A running trial needs the caches.
	if !all || slices.ContainsFunc(left, func(l engine.Leftover) bool { return l.Running }) {
		return result, nil
	}
	result.Caches = true
	result.Held, err = docker.RemoveCache(ctx)
	// The judges' battery results stay, as forgetting a failure would defeat the battery.
	for _, name := range []string{"confirmed", "practice", "bin"} {
		if dir, missing := cachedir.Path(name); missing == nil {
			err = errors.Join(err, emptyCache(dir))
		}
	}
	if err != nil {
		return nil, err
	}
	return result, nil
}

// emptyCache removes only what is named by a digest, as all that we cache is:
// FLAGRANT_CACHE may be a folder in which the user has a bin of their own.
func emptyCache(dir string) error {
	ours := regexp.MustCompile(`^([a-z]+-[a-z0-9]+-)?([0-9a-f]{16}|[0-9a-f]{64})(\.lock)?$`)
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if ours.MatchString(entry.Name()) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
