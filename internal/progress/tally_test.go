package progress

import (
	"strings"
	"testing"

	"flagrant/internal/analysis/analysistest"
	"flagrant/internal/results"
	"flagrant/internal/sweep"
)

func TestLinesNameOwnersNotesAndUnknownCosts(t *testing.T) {
	var lines strings.Builder
	counts := &tally{Display: New(&lines), total: 2}
	key := results.Key{Challenge: "c", Scanner: "a", Replicate: 1}
	missed, invalid := analysistest.Trial(key, '0'), analysistest.Trial(key, 'u')
	missed.Notes, missed.TargetDeaths = []string{"work was left running"}, []string{"db exited"}
	missed.Usage.CostUSD = new(1.0)
	counts.note(sweep.Event{Key: key, Trial: &missed})
	counts.note(sweep.Event{Key: key, Trial: &invalid})
	got := lines.String() + counts.spent()
	for _, want := range []string{
		"; target died: db exited; work was left running", "[blame: unknown]", "at least $1.00 spent; 1 of 2 unknown",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}
}
