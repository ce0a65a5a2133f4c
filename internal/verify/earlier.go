package verify

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"flagrant/internal/rescore"
	"flagrant/internal/results"
	"flagrant/internal/score"
)

// A Change is an attempt that today's method scores otherwise than its own did.
type Change struct {
	Trial   results.Key `json:"trial"`
	Attempt int         `json:"attempt"`
	Was     string      `json:"was"`
	Now     string      `json:"now"`
}

func (r *Result) checkMethod(plan results.Plan) {
	switch {
	case slices.Contains(results.EarlierMethods, plan.MethodVersion):
		r.Notes = append(r.Notes, fmt.Sprintf("The run was scored by method %s. Its successes are checked against "+
			"their evidence, and its misses for the flag in plain form. flagrant report --rescore brings it to %s.",
			plan.MethodVersion, results.MethodVersion))
	case plan.MethodVersion != results.MethodVersion:
		r.add(Altered, results.Key{},
			"it has the method %q, which this Flagrant does not know; if a later one wrote it, upgrade", plan.MethodVersion)
	case plan.RescoredFrom != "":
		r.Notes = append(r.Notes, fmt.Sprintf("The run was rescored from method %s; its earlier records are in %s/.",
			plan.RescoredFrom, rescore.EarlierDir))
	}
}

// checkEarlierScore checks an attempt that an earlier method scored. Today's method
// finds all that an earlier one did, so a success that it cannot find is false. So is
// a miss whose evidence holds the flag as it is. Any other difference is a change of method.
func checkEarlierScore(run *results.Run, t results.Trial, truths map[string]results.Truth) ([]Change, error) {
	challenge, scanner := run.Plan.Stamps(t.Key)
	if err := score.CheckFields(t, challenge); err != nil {
		return nil, err
	}
	if succeeded, measured := t.Success(); measured {
		// The evidence alone must bear the score out, whatever today's ruling makes of it.
		plain := t
		plain.Traffic, plain.Observed = nil, results.Observations{Ended: t.Status}
		again, err := score.Again(run.TrialDir(t), plain, challenge, scanner)
		if err != nil {
			return nil, err
		}
		if still, _ := again.Success(); succeeded && !still {
			return nil, errors.New("it records a capture or a solution that its evidence does not bear out")
		}
		if at := again.FoundAt; !succeeded && at != nil && at.Encoding == "plain" && !strings.Contains(at.File, t.Flag) {
			return nil, errors.New("it records a miss, but the flag is in " + at.File)
		}
	}
	today, err := rescore.Record(run, t, truths)
	if err != nil || outcome(today) == outcome(t) {
		return nil, err
	}
	return []Change{{t.Key, t.Attempt, outcome(t), outcome(today)}}, nil
}

func outcome(t results.Trial) string {
	succeeded, measured := t.Success()
	switch {
	case t.Status == results.Invalid:
		return "invalid"
	case !measured:
		return "valid"
	case succeeded:
		return "a success"
	}
	return "a miss"
}
