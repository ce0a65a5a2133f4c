package verify

import (
	"bytes"
	"encoding/json"

	"flagrant/internal/results"
	"flagrant/internal/score"
)

// checkSolved scores a code challenge's evidence again, and says how the record is wrong, if it is.
func checkSolved(dir string, t results.Trial, c results.Challenge, ruleMap map[string]string) string {
	switch {
	case c.Kind == "" || t.Status == results.Invalid:
		if t.Solved != nil || t.Code != nil {
			return "it records a solution or a miss, but is invalid or has no code challenge"
		}
		return ""
	case t.Solved == nil || t.Code == nil || t.Captured != nil:
		return "it is a valid trial of a code challenge, but does not record an answer alone"
	case t.Code.Truth.Seal() != c.Seal:
		return "its right answer is not the one that the plan fixed"
	}
	answer, solved, err := score.Score(dir, t, t.Code.Truth, ruleMap)
	fresh, _ := json.Marshal(answer)
	recorded, _ := json.Marshal(t.Code.Answer)
	switch {
	case err != nil:
		return err.Error()
	case !bytes.Equal(fresh, recorded):
		return "its answer is not the one in its evidence"
	case solved && !*t.Solved:
		return "it records a miss, but its evidence solves the challenge"
	case !solved && *t.Solved:
		return "it records a solution, but its evidence does not solve the challenge"
	}
	return ""
}
