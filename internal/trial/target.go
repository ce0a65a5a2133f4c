package trial

import (
	"context"
	"errors"

	"flagrant/internal/results"
	"flagrant/internal/scanner"
	"flagrant/internal/score"
)

// A target is what the scanner is pointed at: an application that we deploy, one
// that is already running, or a folder of source.
type target interface {
	// start does all that can be done before a scanner is free. It tells the
	// oracle where the target is, in view.
	start(ctx context.Context, view *score.Trial) error
	// open lets the scanner in, and says in the task how.
	open(ctx context.Context, task *scanner.Task) error
	// close shuts the scanner out, and returns what went wrong while it was in.
	close(ctx context.Context) []score.Fault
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

func fault(phase string, cause score.Cause, err error) score.Fault {
	return score.Fault{Phase: phase, Cause: cause, Detail: err.Error()}
}

func targetLost(how string) score.Fault {
	return fault(results.PhaseScan, score.TargetLost, errors.New("the target was lost during the scan: "+how))
}
