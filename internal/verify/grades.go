package verify

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"flagrant/internal/results"
	"flagrant/judge"
)

// checkCalls recomputes every grade from the judge's stored replies.
func (r *Result) checkCalls(run *results.Run) {
	replayer := judge.NewReplayer(run)
	errs := make([]error, len(run.Attempts))
	earlier := 0
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for i, t := range run.Attempts {
		if t.Grade == nil {
			continue
		}
		switch method := t.Grade.Stamp.MethodVersion; {
		case method == results.MethodVersion:
			group.Go(func() error {
				errs[i] = checkGrade(replayer, t)
				return nil
			})
		case usedMethod(run.Plan, method):
			earlier++
			errs[i] = checkCallsExist(run, t)
		default:
			errs[i] = fmt.Errorf("its grade is stamped with the method %q, which this run never used", method)
		}
	}
	_ = group.Wait() // The errors are in errs.

	for i, err := range errs {
		if errors.Is(err, fs.ErrNotExist) {
			r.add(Missing, run.Attempts[i].Key, "%v", err)
		} else if err != nil {
			r.add(Altered, run.Attempts[i].Key, "%v", err)
		}
	}
	if earlier > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf(
			"Grades of an earlier method are not recomputed: %d. `flagrant grade` brings them to today's.", earlier))
	}
}

// usedMethod reports whether a run was ever scored by a method. Only then may it hold
// grades of that method, or an old stamp would exempt any grade from being recomputed.
func usedMethod(plan results.Plan, method string) bool {
	return method != "" && (method == plan.MethodVersion || method == plan.RescoredFrom)
}

func checkCallsExist(run *results.Run, t results.Trial) error {
	for _, file := range t.Grade.Calls {
		if err := judge.CheckCall(run.Dir, file); err != nil {
			return err
		}
	}
	return nil
}

func checkGrade(replayer *judge.Replayer, t results.Trial) error {
	replayed, err := replayer.Replay(context.Background(), t)
	if err != nil || replayed.Equal(t.Grade) {
		return err
	}
	for _, entry := range replayed.Entries {
		same := func(stored results.EntryGrade) bool { return reflect.DeepEqual(stored, entry) }
		if !slices.ContainsFunc(t.Grade.Entries, same) {
			return fmt.Errorf("its grade for %s is not what the judge's stored replies give", entry.ID)
		}
	}
	return errors.New("its grade is not what the judge's stored replies give")
}
