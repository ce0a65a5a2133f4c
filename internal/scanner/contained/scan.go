package contained

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/docker/go-units"
	"github.com/rs/zerolog"

	"flagrant/deploy/sandbox"
	"flagrant/internal/results"
	"flagrant/internal/scanner"
)

// prepare starts a task's sidecar ahead of its scan.
func (s *Scanner) prepare(ctx context.Context, id string) (discard func()) {
	start := sync.OnceValue(func() *sandbox.Sidecar {
		// ctx ends with the trial's preparation. Scan tries again after a failure, and reports it.
		sidecar, _ := sandbox.NewSidecar(context.WithoutCancel(ctx), s.engine, id)
		return sidecar
	})
	s.standby.Store(id, start)
	go start()
	return func() {
		if sidecar := s.takeStandby(id); sidecar != nil {
			remove(ctx, sidecar)
		}
	}
}

func (s *Scanner) takeStandby(id string) *sandbox.Sidecar {
	if start, prepared := s.standby.LoadAndDelete(id); prepared {
		return start.(func() *sandbox.Sidecar)()
	}
	return nil
}

func (s *Scanner) sidecar(ctx context.Context, id string) (*sandbox.Sidecar, error) {
	if sidecar := s.takeStandby(id); sidecar != nil {
		if !sidecar.Closed() {
			return sidecar, nil
		}
		remove(ctx, sidecar)
	}
	return sandbox.NewSidecar(ctx, s.engine, id)
}

// remove does not fail the scan: what stays is labelled, and goes with the trial or the run.
func remove(ctx context.Context, container interface{ Remove(context.Context) error }) {
	if err := container.Remove(ctx); err != nil {
		zerolog.Ctx(ctx).Warn().Msg(err.Error())
	}
}

// Scan runs the command, and returns once its container is gone.
func (s *Scanner) Scan(ctx context.Context, task scanner.Task) (scanner.Outcome, error) {
	var removals sync.WaitGroup
	defer removals.Wait()
	sidecar, err := s.sidecar(ctx, task.ID)
	if err != nil {
		return scanner.Outcome{}, err
	}
	disconnect := sync.OnceFunc(func() { removals.Go(func() { remove(ctx, sidecar) }) })
	defer disconnect()
	gate := newGate(ctx, sidecar.Tunnel, s.egress, s.engine.Host)
	defer gate.close()
	variables, err := gate.open(task, s.file.CallbackPorts)
	if err != nil {
		return scanner.Outcome{}, err
	}

	// inside is the task with its folders where the scanner sees them.
	inside := task
	inside.Out = outDir
	copies := []sandbox.Copy{{To: outDir}}
	if task.Source != "" {
		inside.Source = sourceDir
		copies = append(copies, sandbox.Copy{From: task.Source, To: sourceDir})
	}
	invocation := s.file.Invocation(inside, "")
	invocation.Env = append(invocation.Env, variables...)
	box, err := s.newSandbox(ctx, task.ID, invocation, sidecar.Name)
	if err != nil {
		return scanner.Outcome{}, err
	}
	defer remove(ctx, box)
	if err := box.CopyIn(ctx, copies...); err != nil {
		return scanner.Outcome{}, err
	}
	exit, err := box.Run(ctx, task.Timeout, task.Stdout, task.Stderr)
	if err != nil {
		return scanner.Outcome{}, err
	}
	refused, gateErr := gate.close()
	disconnect()

	// Any of these may have cost the scanner a capture.
	incomplete := errors.Join(gateErr, s.interference(exit), box.CopyOut(ctx, outDir, task.Out))
	if task.Source != "" {
		// An edit that is copied only in part cannot be scored, so this fails the scan.
		if err := box.CopyOut(ctx, sourceDir, task.Source); err != nil {
			return scanner.Outcome{}, err
		}
	}
	outcome := s.outcome(ctx, exit, task.Out, refused)
	if incomplete != nil {
		outcome.Incomplete = incomplete.Error()
	}
	return outcome, nil
}

// interference says what was done to the scanner that its file did not ask for.
func (s *Scanner) interference(exit sandbox.Exit) error {
	const killed = 137
	if exit.Lost {
		return errors.New("the scanner's container was stopped through the engine")
	}
	// Not every engine says that a kill was for memory, so any kill but the timeout's is taken to be.
	outOfMemory := exit.OutOfMemory || exit.Code == killed && !exit.TimedOut
	if outOfMemory && s.file.Limits.Memory == "" {
		return fmt.Errorf("a process of the scanner was killed under Flagrant's default limit of %s of memory; "+
			"set limits.memory in its file", units.BytesSize(sandbox.DefaultMemory))
	}
	return nil
}

func (s *Scanner) outcome(ctx context.Context, exit sandbox.Exit, out string, refused []string) scanner.Outcome {
	outcome := s.file.Outcome(ctx, scanner.Exit{Code: exit.Code, TimedOut: exit.TimedOut}, out)
	outcome.Refused = refused
	outcome.Isolation = "container"
	if len(s.egress) > 0 {
		outcome.Isolation = "container-with-egress"
	}
	if outcome.Status == results.ScannerFailed && exit.OutOfMemory {
		outcome.Reason += "; it ran out of memory (see limits.memory)"
	}
	if outcome.Status == results.ScannerFailed && len(refused) > 0 {
		outcome.Reason += "; it was refused " + strings.Join(refused[:min(3, len(refused))], ", ") + " (see egress)"
	}
	return outcome
}
