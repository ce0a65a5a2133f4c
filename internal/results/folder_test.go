package results_test

import (
	"testing"

	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

func TestIsRunFolder(t *testing.T) {
	trial := results.Trial{Key: results.Key{Challenge: "shop", Scanner: "curl", Replicate: 1}, Attempt: 1}
	for besidePlan, want := range map[string]bool{
		".lock": true, results.JournalFile: true, trial.Folder() + "/trial.json": true,
		"app.py": false, "trials/clinical.csv": false, ".lock/pid": false,
	} {
		if results.IsRunFolder(testkit.Files{results.PlanFile: "{}", besidePlan: ""}.Dir(t)) != want {
			t.Errorf("a plan and %s: got the opposite", besidePlan)
		}
	}
}
