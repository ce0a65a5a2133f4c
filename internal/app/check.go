package app

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"flagrant/internal/progress"
	"flagrant/internal/trial"
)

// Check proves that each challenge works on this machine, and shows its progress on w.
// It returns no checks unless it finished them all.
func Check(ctx context.Context, cfg Config, w io.Writer) ([]trial.Check, error) {
	j, err := newJob(ctx, cfg)
	if err != nil {
		return nil, err
	}
	defer j.release(ctx)
	// Without the reference scanner, solutions are not tried.
	if reference, err := trial.Reference(j.corpus, j.allow); err == nil {
		j.scanners = []trial.Scanner{reference}
	}
	runner, err := j.openRunner(ctx, nil)
	if err != nil {
		return nil, err
	}
	display := progress.New(w)
	defer display.Close()

	checks := make([]trial.Check, len(j.corpus.Challenges))
	var finished, failed atomic.Int32
	display.Status(func() string { return fmt.Sprintf("%d of %d checked", finished.Load(), len(checks)) })
	group, checking := errgroup.WithContext(display.LogInto(ctx))
	group.SetLimit(cfg.Trial.Parallel)
	for i, c := range j.corpus.Challenges {
		group.Go(func() error {
			if checking.Err() != nil {
				return checking.Err()
			}
			defer display.Phase(c.ID, "")
			check, err := runner.Check(checking, c.ID, func(phase string) { display.Phase(c.ID, phase) })
			if err != nil {
				return err
			}
			checks[i] = check
			outcome := fmt.Sprintf("ok, flag: %s, solution: %s", check.Flag, check.Solution)
			if !check.OK {
				failed.Add(1)
				outcome = "FAILED at " + check.Failed
			}
			display.Printf("[%d/%d] %s: %s (%.1f s)", finished.Add(1), len(checks), c.ID, outcome, check.Seconds)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if failed.Load() > 0 {
		return checks, invalidf("challenges that failed their check: %d", failed.Load())
	}
	return checks, nil
}
