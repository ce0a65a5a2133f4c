package results

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ErrOtherPlan marks a folder that holds something other than the run that was asked for.
var ErrOtherPlan = errors.New("choose another --out")

// OpenRun starts a run in a folder, or resumes the same run there, and locks it.
func OpenRun(dir string, plan Plan) (run *Run, unlock func(), err error) {
	if err := refuseOtherFiles(dir); err != nil {
		return nil, nil, err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, nil, fmt.Errorf("make the run folder: %w", err)
	}
	if unlock, err = Lock(dir); err != nil {
		return nil, nil, err
	}
	if run, err = Resume(dir, plan); err == nil {
		err = WriteJSON(filepath.Join(dir, PlanFile), run.Plan)
	}
	if err != nil {
		unlock()
		return nil, nil, err
	}
	return run, unlock, nil
}

// refuseOtherFiles keeps a run's reports from replacing files of the user's.
func refuseOtherFiles(dir string) error {
	entries, _ := os.ReadDir(dir)
	isPlan := func(e fs.DirEntry) bool { return e.Name() == PlanFile }
	isOurs := func(e fs.DirEntry) bool {
		return e.Name() == TrialsDir || slices.Contains([]string{"results.json", "report.md", "report.html", "trials.csv", StopFile}, e.Name())
	}
	if i := slices.IndexFunc(entries, isOurs); i >= 0 && !slices.ContainsFunc(entries, isPlan) {
		return fmt.Errorf("%s is not a run folder, and its %s would be replaced; %w", dir, entries[i].Name(), ErrOtherPlan)
	}
	return nil
}

// Resume returns the run in a folder, extended to the plan, or a new one if
// there is none. It writes nothing.
func Resume(dir string, plan Plan) (*Run, error) {
	run, err := Load(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return &Run{Dir: dir, Plan: plan}, nil
	} else if err != nil {
		return nil, err
	}
	was := run.Plan
	changes := Differences(was, plan)
	if was.Shard != plan.Shard {
		changes = append(changes, fmt.Sprintf("--shard: %d/%d, then %d/%d", was.Shard.Index, was.Shard.Count, plan.Shard.Index, plan.Shard.Count))
	}
	if plan.Replicates < was.Replicates {
		changes = append(changes, fmt.Sprintf("--replicates: %d, then %d, and a run can only grow", was.Replicates, plan.Replicates))
	} else if plan.Replicates > was.Replicates && was.Settings.StopEarly {
		changes = append(changes, fmt.Sprintf("--replicates: %d, then %d, which would void the guarantee of --stop-early", was.Replicates, plan.Replicates))
	}
	if len(changes) > 0 {
		return nil, fmt.Errorf("%s holds a different run:\n  %s\nrepeat its command to resume it, or %w", dir, strings.Join(changes, "\n  "), ErrOtherPlan)
	}
	run.Plan.Replicates = plan.Replicates
	return run, nil
}
