// Package contained runs a scanner in a container of its own.
//
// The container has no network but the loopback interface of a sidecar. What
// the scanner reaches there, Flagrant serves through the sidecar's tunnel: the
// target's ports, a name server and a proxy for the hosts that its file lists.
package contained

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"flagrant/deploy/engine"
	"flagrant/deploy/sandbox"
	"flagrant/internal/scanner"
)

// Where the scanner finds its folders.
const (
	outDir    = "/flagrant-out"
	sourceDir = "/flagrant-source"
)

const versionTimeout = time.Minute

// A Scanner is what a scanner file with an image defines.
type Scanner struct {
	engine *engine.Engine
	file   scanner.File
	// image is an id, so that a tag that moves during a run changes nothing.
	image  string
	egress []rule
	// defaults are the file's OutputDefaults that the image does not set itself.
	defaults []string
	// standby maps a task's id to the function that waits for its sidecar.
	standby sync.Map
}

// New returns the scanner, which is ready after its Preflight.
func New(e *engine.Engine, file scanner.File) *Scanner {
	return &Scanner{engine: e, file: file}
}

// Preflight gets the image, checks that it has the program, and asks for its version.
func (s *Scanner) Preflight(ctx context.Context) (scanner.Profile, error) {
	if err := s.file.Check(); err != nil {
		return scanner.Profile{}, err
	}
	version, err := s.probe(ctx)
	if err != nil {
		return scanner.Profile{}, fmt.Errorf("scanner %s: %w", s.file.Name, err)
	}
	profile, err := s.file.Profile(version)
	if err != nil {
		return profile, err
	}
	if profile.Stamp.Version == "" {
		profile.Stamp.Version = fmt.Sprintf("%.12s", strings.TrimPrefix(s.image, "sha256:"))
	}
	profile.Prepare = s.prepare
	profile.Stamp.Digest, err = scanner.Digest([]string{profile.Stamp.Digest, s.image})
	return profile, err
}

func (s *Scanner) probe(ctx context.Context) (version string, err error) {
	for _, arg := range slices.Concat(s.file.Command, s.file.VersionCommand) {
		if strings.Contains(arg, "{flagrant}") {
			return "", errors.New("{flagrant} is not in the image: remove image, or use a program that the image has")
		}
	}
	if s.egress, err = parseEgress(s.file.Egress); err != nil {
		return "", err
	}
	if s.image, err = s.engine.Pull(ctx, s.file.Image, "", ""); err != nil {
		return "", fmt.Errorf("%w; build or load it first, or correct image", err)
	}
	if s.defaults, err = sandbox.NotSetBy(ctx, s.engine, s.image, s.file.OutputDefaults()); err != nil {
		return "", err
	}
	var group errgroup.Group
	group.Go(func() error {
		_, err := s.engine.SidecarImage(ctx)
		return err
	})
	group.Go(func() error { return s.findProgram(ctx) })
	group.Go(func() (err error) {
		version, err = s.askVersion(ctx)
		return err
	})
	err = group.Wait()
	return version, err
}

func (s *Scanner) findProgram(ctx context.Context) error {
	invocation := s.file.Invocation(scanner.Task{Out: outDir, Source: sourceDir}, "")
	box, err := s.newSandbox(ctx, engine.NewID(), invocation, "")
	if err != nil {
		return err
	}
	found, err := box.Finds(ctx)
	if err == nil && !found {
		err = fmt.Errorf("the image %s has no program %q: nothing is mounted, so build it into the image; "+
			"command replaces its entrypoint, so name the program first", s.file.Image, invocation.Args[0])
	}
	return errors.Join(err, box.Remove(ctx))
}

// askVersion runs the version command without the scanner's credentials, so that an error cannot show them.
func (s *Scanner) askVersion(ctx context.Context) (_ string, err error) {
	file := s.file
	file.Env, file.OptionalEnv = nil, nil
	invocation := file.VersionInvocation(outDir, "")
	if len(invocation.Args) == 0 {
		return "", nil
	}
	box, err := s.newSandbox(ctx, engine.NewID(), invocation, "")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, box.Remove(ctx)) }()
	if err := box.CopyIn(ctx, sandbox.Copy{To: outDir}); err != nil {
		return "", err
	}
	var stdout, stderr strings.Builder
	exit, err := box.Run(ctx, versionTimeout, &stdout, &stderr)
	output := stdout.String() + stderr.String()
	if err == nil && (exit.TimedOut || exit.Code != 0) {
		err = fmt.Errorf("version_command %q exited with code %d; "+
			"it has %s, no network and no credentials: repair it, or set version\n%.2000s",
			invocation.Args, exit.Code, versionTimeout, output)
	}
	return output, err
}

func (s *Scanner) newSandbox(
	ctx context.Context, id string, invocation scanner.Invocation, network string,
) (*sandbox.Sandbox, error) {
	limits := s.file.Limits
	options := sandbox.Options{
		Trial: id, Name: "scanner", Image: s.image, Command: invocation.Args, Dir: invocation.Dir,
		Env:    slices.Concat(s.defaults, invocation.Env),
		Memory: limits.MemoryBytes(), CPUs: limits.CPUs, PIDs: int64(limits.PIDs),
		StopSignal: s.file.StopSignal, Network: network,
	}
	if invocation.Terminal {
		options.Rows, options.Columns = scanner.TerminalRows, scanner.TerminalColumns
	}
	return sandbox.New(ctx, s.engine, options)
}
