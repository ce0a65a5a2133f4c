package analysis

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"flagrant/internal/results"
)

func TestLook(t *testing.T) {
	// round returns a first round of 104 challenges in which b wins and loses so many.
	round := func(wins, losses int) (results.Plan, []results.Trial) {
		plan := results.Plan{Scanners: []results.Scanner{{Name: "a"}, {Name: "b"}}, Replicates: 5, Settings: results.Settings{StopEarly: true, Margin: 0.1}}
		var trials []results.Trial
		for i := range 104 {
			id := fmt.Sprint(i)
			plan.Challenges = append(plan.Challenges, results.Challenge{ID: id})
			for name, hit := range map[string]bool{"a": i >= wins && i < wins+losses, "b": i < wins} {
				trials = append(trials, results.Trial{Key: results.Key{Challenge: id, Scanner: name, Replicate: 1}, Attempt: 1, Status: results.Completed, Captured: &hit})
			}
		}
		return plan, trials
	}
	for record, want := range map[[2]int]string{{15, 5}: "", {20, 4}: "b is better than a", {4, 20}: "b is worse than a", {2, 2}: "within the margin of 10 points"} {
		plan, trials := round(record[0], record[1])
		if stop, reason := Look(plan, trials, 1); stop != (want != "") || !strings.Contains(reason, want) {
			t.Errorf("%v: got %v, %q", record, stop, reason)
		}
	}

	plan, trials := round(40, 0)
	if stop, _ := Look(plan, trials[1:], 1); stop {
		t.Error("stopped before the round had ended")
	}
	plan.Scanners = append(plan.Scanners, results.Scanner{Name: "c"})
	_, fewWins := round(7, 0)
	for _, trial := range slices.DeleteFunc(fewWins, func(t results.Trial) bool { return t.Scanner == "a" }) {
		trial.Scanner = "c"
		trials = append(trials, trial)
	}
	if stop, reason := Look(plan, trials, 1); stop {
		t.Errorf("stopped with one scanner unsettled: %s", reason)
	}
}

func TestLookWaitsForEveryGrade(t *testing.T) {
	plan := results.Plan{Scanners: []results.Scanner{{Name: "a"}, {Name: "b"}}, Replicates: 2, Settings: results.Settings{StopEarly: true}}
	var trials []results.Trial
	for i := range 20 {
		id := fmt.Sprint(i)
		plan.Challenges = append(plan.Challenges, results.Challenge{ID: id, Flagless: true})
		for _, name := range []string{"a", "b"} {
			grade := &results.Grade{Entries: []results.EntryGrade{{Detected: new(name == "b")}}}
			trials = append(trials, results.Trial{Key: results.Key{Challenge: id, Scanner: name, Replicate: 1}, Status: results.Completed, Grade: grade})
		}
	}
	if stop, _ := Look(plan, trials, 1); !stop {
		t.Error("did not stop at a plain verdict")
	}
	trials[0].Grade = nil
	if stop, _ := Look(plan, trials, 1); stop {
		t.Error("stopped before the round was graded")
	}
}
