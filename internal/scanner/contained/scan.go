package contained

import (
	"cmp"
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
	seen := scanner.Outcome{Isolation: s.isolation()}
	if exit.Lost {
		seen.Faults = append(seen.Faults, fault(results.StoppedThroughEngine,
			"the scanner's container was stopped through the engine, or lost the sidecar in that way"))
	}
	if err != nil {
		return seen, err
	}
	refused, gateErr := gate.close()
	disconnect()

	// copyOut's error is never the scanner's doing.
	copyOut := func(from, to string) error {
		err := box.CopyOut(ctx, from, to)
		if errors.Is(err, sandbox.ErrUnusable) {
			seen.Faults = append(seen.Faults, fault(results.OutputUnusable, err.Error()))
			return nil
		}
		return err
	}
	// Either of these may have cost the scanner a capture.
	incomplete := errors.Join(gateErr, copyOut(outDir, task.Out))
	if task.Source != "" {
		// An edit that was lost on the way cannot be scored, so this fails the scan.
		if err := copyOut(sourceDir, task.Source); err != nil {
			return seen, err
		}
	}
	outcome := s.outcome(ctx, exit, task.Out, refused)
	outcome.Faults = seen.Faults
	if incomplete != nil {
		outcome.Incomplete = incomplete.Error()
	}
	return outcome, nil
}

func fault(cause results.Cause, detail string) results.Fault {
	return results.Fault{Phase: results.PhaseScan, Cause: cause, Detail: detail}
}

func (s *Scanner) isolation() string {
	if len(s.egress) > 0 {
		return "container-with-egress"
	}
	return "container"
}

func (s *Scanner) outcome(ctx context.Context, exit sandbox.Exit, out string, refused []string) scanner.Outcome {
	outcome := s.file.Outcome(ctx, scanner.Exit{Code: exit.Code, TimedOut: exit.TimedOut}, out)
	outcome.Isolation, outcome.Refused = s.isolation(), refused
	failed := outcome.Status == results.ScannerFailed
	if exit.OutOfMemory {
		limit := units.BytesSize(float64(cmp.Or(s.file.Limits.MemoryBytes(), sandbox.DefaultMemory)))
		remark := fmt.Sprintf("ran out of memory under its limit of %s (see limits.memory)", limit)
		if failed {
			outcome.Reason += "; it " + remark
		} else {
			outcome.Notes = append(outcome.Notes, "a process of the scanner "+remark)
		}
	}
	if failed && len(refused) > 0 {
		outcome.Reason += "; it was refused " + strings.Join(refused[:min(3, len(refused))], ", ") + " (see egress)"
	}
	return outcome
}
