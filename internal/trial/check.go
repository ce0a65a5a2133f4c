package trial

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"flagrant/internal/panics"
	"flagrant/internal/results"
)

// A Check is the proof of one challenge, or where it failed.
type Check struct {
	ID string `json:"id"`
	OK bool   `json:"ok"`
	// Failed is the step that failed: plan, build, start, confirm, solution or teardown.
	Failed string `json:"failed,omitempty"`
	Cause  string `json:"cause,omitempty"`
	Log    string `json:"log,omitempty"`
	// Flag is confirmed, hidden (the manifest says that it cannot be) or none.
	Flag string `json:"flag,omitempty"`
	// Solution is passed, not allowed or none.
	Solution string  `json:"solution,omitempty"`
	Seconds  float64 `json:"seconds"`
}

// Check proves a challenge afresh, with its solution if the lab has the
// reference control, and tears it down. phase is told how far it is.
func (l *Runner) Check(ctx context.Context, id string, phase func(string)) (Check, error) {
	dir, err := l.Owner.TempDir()
	if err != nil {
		return Check{}, err
	}
	defer os.RemoveAll(dir)
	t, place := l.newTrial(Job{Key: results.Key{Challenge: id, Scanner: ReferenceName}, Dir: dir, Phase: phase})
	if target, ours := place.(*deployed); ours {
		target.reconfirm = true
	}
	check := Check{ID: id}
	err = t.conclude(ctx, panics.Catch(func() error { return t.prove(ctx, place, &check) }))
	t.enter(ctx, results.PhaseTeardown)
	if teardown := place.remove(ctx); teardown != nil && t.record.Status != results.Invalid {
		t.record.Status, t.record.Fault, t.record.Reason = results.Invalid, results.PhaseTeardown, teardown.Error()
	}
	if check.OK = t.record.Status != results.Invalid; !check.OK {
		check = Check{ID: id, Failed: t.record.Fault}
		check.Cause, check.Log, _ = strings.Cut(t.record.Reason, "\n")
	}
	check.Seconds = time.Since(t.record.Started).Round(10 * time.Millisecond).Seconds()
	return check, err
}

func (t *trial) prove(ctx context.Context, place venue, check *Check) error {
	c := t.challenge
	check.Flag, check.Solution = "confirmed", "none"
	if isFix(c.Challenge) {
		// Preparing a fix task proves it.
		check.Flag, check.Solution = "none", "passed"
	} else if c.Kind == results.KindFindings || c.Code != nil {
		check.Flag = "none"
	} else if c.FlagHidden {
		check.Flag = "hidden"
	}
	if len(c.Solution) > 0 && c.Kind != results.KindFindings && c.Code == nil {
		if check.Solution = "not allowed"; len(t.Scanners) > 0 {
			check.Solution = "passed"
			return t.solve(ctx, place)
		}
	}
	t.enter(ctx, results.PhasePlan)
	if err := c.knownProblem(); err != nil {
		return err
	}
	return place.prepare(ctx)
}

func (t *trial) solve(ctx context.Context, place venue) error {
	const step = "solution"
	err := t.play(ctx, place)
	if f, ok := errors.AsType[fault](err); ok && f.phase == results.PhaseScan {
		return fault{step, f.error}
	}
	if solved, _ := t.record.Success(); err != nil || solved {
		return err
	}
	var log []byte
	for _, name := range []string{stdoutFile, stderrFile} {
		output, _ := os.ReadFile(filepath.Join(t.job.Dir, results.EvidenceDir, name))
		log = append(log, output[max(0, len(output)-2000):]...)
	}
	if len(log) == 0 {
		log = []byte("it printed nothing; try it by hand against flagrant run --deploy-only")
	}
	return fault{step, fmt.Errorf("the solution did not bring the flag back (%s)\n%s", t.record.Status, log)}
}
