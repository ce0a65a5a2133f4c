package analysis

import (
	"strings"
	"testing"

	"flagrant/internal/analysis/analysistest"
	"flagrant/internal/results"
)

// firstRound returns the first of five rounds of 104 challenges. Scanner a captures only
// in its wins, and each later one, named b and c, only in its own.
func firstRound(wins ...int) *results.Run {
	var lines []string
	var before int
	for i, n := range wins {
		words := strings.Repeat(" 0....", before) + strings.Repeat(" 1....", n) + strings.Repeat(" 0....", 104-before-n)
		lines = append(lines, "abc"[i:i+1]+":"+words)
		before += n
	}
	run := newRun(lines...)
	run.Plan.Settings.StopEarly, run.Plan.Settings.Margin = true, 0.1
	return run
}

func TestLook(t *testing.T) {
	for _, c := range []struct {
		wins []int
		want string
	}{
		{[]int{5, 15}, ""},
		{[]int{4, 20}, "b is better than a"},
		{[]int{20, 4}, "b is worse than a"},
		{[]int{2, 2}, "b against a is not resolved, but within the margin of 10 points"},
		{[]int{0, 40, 7}, ""},
		{[]int{0, 40, 40}, "b is better than a; c is better than a"},
	} {
		run := firstRound(c.wins...)
		if stop, reason := Look(run, 1); stop != (c.want != "") || reason != c.want {
			t.Errorf("%v: got %v, %q", c.wins, stop, reason)
		}
	}
	run := firstRound(0, 40)
	if stop, _ := Look(&results.Run{Plan: run.Plan, Attempts: run.Attempts[1:]}, 1); stop {
		t.Error("stopped before the round had ended")
	}
}

func TestLookWaitsForEveryGrade(t *testing.T) {
	run := edit(firstRound(0, 40), func(t *results.Trial) {
		t.Grade = analysistest.Grade(nil, "nnnn")
		t.Grade.Entries[0].Detected, t.Captured = t.Captured, nil
	})
	for i := range run.Plan.Challenges {
		run.Plan.Challenges[i].Flagless = true
	}
	if stop, _ := Look(run, 1); !stop {
		t.Error("did not stop at a plain verdict")
	}
	run.Attempts[0].Grade = nil
	if stop, _ := Look(run, 1); stop {
		t.Error("stopped before the round was graded")
	}
}
