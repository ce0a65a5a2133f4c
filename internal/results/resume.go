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
	unlock, err = Lock(dir)
	if err != nil {
		return nil, nil, err
	}
	run, err = Resume(dir, plan)
	if err == nil {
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
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == PlanFile }) {
		return nil
	}
	written := []string{TrialsDir, JournalFile, StopFile, "results.json", "report.md", "report.html", "trials.csv"}
	for _, entry := range entries {
		if slices.Contains(written, entry.Name()) {
			return fmt.Errorf("%s is not a run folder, and its %s would be replaced; %w", dir, entry.Name(), ErrOtherPlan)
		}
	}
	return nil
}

// Resume returns the run in a folder, extended to the plan, or a new one if
// there is none. It writes nothing.
func Resume(dir string, plan Plan) (*Run, error) {
	run, err := Load(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return &Run{Dir: dir, Plan: plan}, nil
	}
	if err != nil {
		return nil, err
	}
	if slices.Contains(EarlierMethods, run.Plan.MethodVersion) {
		return nil, fmt.Errorf("%s was scored by an earlier method; run flagrant report %[1]s --rescore and then resume it, or %w",
			dir, ErrOtherPlan)
	}
	changes := append(Resuming.Differences(run.Plan, plan), extentChanges(run.Plan, plan)...)
	if len(changes) > 0 {
		return nil, fmt.Errorf("%s holds a different run:\n  %s\nrepeat its command to resume it, or %w",
			dir, strings.Join(changes, "\n  "), ErrOtherPlan)
	}
	run.Plan.Replicates = plan.Replicates
	// A rescored run did not record its scanners' inputs. From here on it does.
	for i, s := range plan.Scanners {
		if stored := &run.Plan.Scanners[i]; run.Plan.RescoredFrom != "" && stored.Inputs == nil {
			stored.Inputs, stored.NoModel = s.Inputs, s.NoModel
		}
	}
	return run, nil
}

// extentChanges names the changes, in which of an experiment's trials a run
// holds, that resuming cannot make.
func extentChanges(was, now Plan) []string {
	var found []string
	if a, b := was.Shard, now.Shard; a != b {
		found = append(found, fmt.Sprintf("--shard: %d/%d, then %d/%d", a.Index, a.Count, b.Index, b.Count))
	}
	replicates := fmt.Sprintf("--replicates: %d, then %d", was.Replicates, now.Replicates)
	switch {
	case now.Replicates < was.Replicates:
		found = append(found, replicates+", and a run can only grow")
	case now.Replicates > was.Replicates && was.Settings.StopEarly:
		found = append(found, replicates+", which would void the guarantee of --stop-early")
	}
	return found
}
