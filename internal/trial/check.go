package trial

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
	// Flag is confirmed, only in a variable, hidden (the manifest says that it cannot be) or none.
	Flag string `json:"flag,omitempty"`
	// Solution is passed, not allowed or none.
	Solution string  `json:"solution,omitempty"`
	Seconds  float64 `json:"seconds"`

	// machineFailed says that the failure shows nothing about the challenge.
	machineFailed bool
}

// stepSolution is the step of a check in which the challenge's solution runs.
const stepSolution = "solution"

// machineCauses are not a solution's doing. Unlike a scanner, it has nothing to gain by bringing them about.
var machineCauses = []results.Cause{
	results.MachineFailed, results.ScanFailed, results.RelayFailed, results.EvidenceLost, results.StoppedThroughEngine,
}

// Check proves a challenge afresh, with its solution if the runner has the
// reference control, and tears it down. phase is told how far it is.
func (r *Runner) Check(ctx context.Context, id string, phase func(string)) (Check, error) {
	dir, err := r.Owner.TempDir()
	if err != nil {
		return Check{}, err
	}
	defer os.RemoveAll(dir)
	t := r.newTrial(Job{Key: results.Key{Challenge: id, Scanner: ReferenceName}, Dir: dir, Phase: phase})
	t.view.Afresh, t.isCheck = true, true
	hasSolution := t.challenge.kind.Target && len(t.challenge.Solution) > 0
	solves := hasSolution && len(r.Scanners) > 0

	err = t.rule(ctx, panics.Catch(func() error {
		if solves {
			t.view.SolutionIsTried = true
			return t.measure(ctx)
		}
		t.enter(ctx, results.PhasePlan)
		return t.prepare(ctx)
	}))
	t.enter(ctx, results.PhaseTeardown)
	teardown := t.target.remove(ctx)

	check := Check{ID: id, Seconds: math.Round(t.elapsed()*100) / 100}
	check.machineFailed = t.record.Blame == results.OwnerMachine ||
		slices.ContainsFunc(t.record.Observed.Faults, func(f results.Fault) bool { return slices.Contains(machineCauses, f.Cause) })
	captured, _ := t.record.Success()
	switch {
	case t.record.Fault == results.PhaseScan:
		check.fail(stepSolution, "the solution failed: "+t.record.Reason+"\n"+t.lastOutput())
	case t.record.Status == results.Invalid:
		check.fail(t.record.Fault, t.record.Reason)
	case solves && !t.challenge.kind.Flag && t.record.Status != results.Completed:
		// With no flag to bring back, a solution has only to end well.
		check.fail(stepSolution, "the solution failed: "+t.record.Reason)
	case solves && t.challenge.kind.Flag && !captured:
		cause := fmt.Sprintf("the solution did not bring the flag back (%s)", t.record.Status)
		check.fail(stepSolution, cause+"\n"+t.lastOutput())
	case teardown != nil:
		check.fail(results.PhaseTeardown, teardown.Error())
	case solves || t.proof.Solvable:
		check.OK, check.Flag, check.Solution = true, t.proof.Flag, "passed"
	case hasSolution:
		check.OK, check.Flag, check.Solution = true, t.proof.Flag, "not allowed"
	default:
		check.OK, check.Flag, check.Solution = true, t.proof.Flag, "none"
	}
	if err == nil && solves && isDeployed(t.challenge.Challenge) && (check.OK || check.Failed == stepSolution) {
		err = t.rememberSolution(check.OK)
	}
	return check, err
}

// fail takes the first line of a reason for the cause, and the rest for the log.
func (c *Check) fail(step, reason string) {
	c.Failed = step
	c.Cause, c.Log, _ = strings.Cut(reason, "\n")
}

func (c Check) reason() string { return strings.TrimSpace(c.Cause + "\n" + c.Log) }

// lastOutput returns the end of what the scanner printed.
func (t *trial) lastOutput() string {
	var log []byte
	for _, name := range []string{results.StdoutFile, results.StderrFile} {
		output, _ := os.ReadFile(filepath.Join(t.job.Dir, results.EvidenceDir, name))
		log = append(log, output[max(0, len(output)-2000):]...)
	}
	return cmp.Or(string(log), "it printed nothing; try it by hand against flagrant run --deploy-only")
}
