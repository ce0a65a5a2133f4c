package trial

import (
	"context"
	"errors"
	"time"

	"flagrant/internal/results"
	"flagrant/internal/scanner"
	"flagrant/internal/score"
)

// A target is what the scanner is pointed at: an application that we deploy, one
// that is already running, or a folder of source.
type target interface {
	// start does all that can be done before a scanner is free. It tells the
	// oracle where the target is, in view. A second call starts the target afresh.
	start(ctx context.Context, view *score.Trial) error
	// open lets the scanner in, and says in the task how.
	open(ctx context.Context, task *scanner.Task) error
	// close shuts the scanner out, and returns what went wrong while it was in.
	close(ctx context.Context) []results.Fault
	// check fails if the target is not healthy now.
	check(ctx context.Context) error
	// keep makes a deployed target outlive the trial.
	keep(ctx context.Context) error
	// remove is called however far the rest got.
	remove(ctx context.Context) error
}

func newTarget(t *trial) target {
	switch {
	case !t.challenge.kind.Target:
		return &sourceTarget{trial: t}
	case t.challenge.URL != "":
		return &existingTarget{trial: t}
	}
	return &deployedTarget{trial: t}
}

func fault(phase string, cause results.Cause, err error) results.Fault {
	return results.Fault{Phase: phase, Cause: cause, Detail: err.Error()}
}

func targetFault(cause results.Cause, how string) results.Fault {
	return fault(results.PhaseScan, cause, errors.New("the target broke during the scan: "+how))
}

// justProven is how long a target is taken to be as healthy as when it came up.
const justProven = 500 * time.Millisecond

// checkBeforeScan deploys the target again if it broke while it waited for its turn.
func (t *trial) checkBeforeScan(ctx context.Context) error {
	if time.Since(t.readyAt) < justProven {
		return nil
	}
	unhealthy := t.target.check(ctx)
	if unhealthy == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	t.record.Notes = append(t.record.Notes, "the target was started again, as it broke before the scan: "+unhealthy.Error())
	// The trial keeps its scanner's slot, or the target could break again while it waited for another.
	return t.start(ctx)
}

// checkAfterMiss notes a target that no longer works, on which a miss may not be the scanner's.
func (t *trial) checkAfterMiss(ctx context.Context) {
	record := &t.record
	if t.score.FoundAt != nil || len(record.TargetDeaths) > 0 {
		return
	}
	// A check that fails may itself find a death, which says more.
	if err := t.target.check(ctx); err != nil && len(record.TargetDeaths) == 0 {
		record.TargetDeaths = append(record.TargetDeaths, err.Error())
		t.observe(targetFault(results.TargetBroke, record.TargetDeaths[0]))
	}
}

// replaceTarget removes the target, so that another can be started.
func (t *trial) replaceTarget(ctx context.Context) error {
	err := t.target.remove(ctx)
	t.target = newTarget(t)
	if err != nil {
		return fault(results.PhaseStart, results.MachineFailed, err)
	}
	return nil
}
