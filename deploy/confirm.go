package deploy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	cerrdefs "github.com/containerd/errdefs"

	"flagrant/deploy/compose"
	"flagrant/flags"
)

// FindFlag reports whether the flag is in a service's files, and whether it is in
// one's variables or command. It looks in the likeliest places first, since reading
// a whole file system takes seconds.
func (t *Target) FindFlag(ctx context.Context) (inFile, inVariable bool, err error) {
	finder := flags.NewFinder(t.plan.Flag)
	type place struct {
		service *compose.Service
		path    string
	}
	var likely, rest []place
	for _, s := range t.plan.Services {
		state, err := t.engine.Inspect(ctx, s.Container)
		if err != nil {
			return false, false, err
		}
		watch := finder.Watch()
		_, _ = io.WriteString(watch, strings.Join(slices.Concat(state.Config.Env, state.Args), "\n"))
		inVariable = inVariable || watch.Match != nil
		if s.Build == nil {
			rest = append(rest, place{s, "/"})
			continue
		}
		rest = slices.Insert(rest, 0, place{s, "/"})
		usual := []string{
			"/flag", "/flag.txt", "/FLAG.txt", state.Config.WorkingDir, "/docker-entrypoint-initdb.d", "/var/www",
		}
		for _, path := range usual {
			if path != "" && path != "/" {
				likely = append(likely, place{s, path})
			}
		}
	}
	for _, p := range append(likely, rest...) {
		if found, err := t.filesHold(ctx, p.service, p.path, finder); err != nil {
			return false, false, fmt.Errorf("read the files of service %s: %w", p.service.Name, err)
		} else if found {
			return true, inVariable, nil
		}
	}
	return false, inVariable, nil
}

// filesHold searches an archive of a path, volumes included, as it streams.
func (t *Target) filesHold(ctx context.Context, s *compose.Service, path string, finder *flags.Finder) (bool, error) {
	archive, err := t.engine.CopyOut(ctx, s.Container, path)
	if cerrdefs.IsNotFound(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer archive.Close()
	watch := finder.Watch()
	for watch.Match == nil && err == nil {
		_, err = io.CopyN(watch, archive, 1<<20)
	}
	if watch.Match != nil || errors.Is(err, io.EOF) {
		return watch.Match != nil, nil
	}
	return false, err
}
