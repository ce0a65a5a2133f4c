package app

import (
	"testing"

	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

func TestAPreviewNeedsNoEngine(t *testing.T) {
	cfg := practice(t)
	cfg.Corpus.Selection.IDs = []string{"ledger", "bookshop"}
	cfg.Sweep.Replicates = 3
	f, err := Preview(t.Context(), cfg, "")
	testkit.Must(t, err)
	if len(f.Pending) != 12 || len(f.Problems) > 0 || f.Plan.Scanners[1].Name != "new" {
		t.Errorf("got %+v", f)
	}
	if f.Seconds != nil || f.CostUSD != nil {
		t.Error("there is an estimate, and no trial to take it from")
	}
}

func TestEstimatesComeFromTheTrialsMostAlike(t *testing.T) {
	key := func(challenge, scanner string) results.Key {
		return results.Key{Challenge: challenge, Scanner: scanner}
	}
	cost := func(k results.Key, status results.Status, dollars float64) results.Trial {
		return results.Trial{Key: k, Status: status, Usage: results.Usage{CostUSD: &dollars}}
	}
	earlier := []results.Trial{
		cost(key("a", "x"), results.Completed, 1), cost(key("a", "x"), results.Completed, 3),
		cost(key("b", "x"), results.Completed, 8), cost(key("b", "y"), results.Completed, 20),
		cost(key("a", "x"), results.Invalid, 1000),
	}
	for pending, want := range map[results.Key]float64{
		key("a", "x"): 2, key("new", "x"): 4, key("a", "y"): 20, key("b", "new"): 14, key("new", "new"): 8,
	} {
		if _, got := estimate([]results.Key{pending, pending}, earlier, Defaults().Trial); *got != 2*want {
			t.Errorf("two of %v cost %v, want %v", pending, *got, 2*want)
		}
	}
}

func TestTheSlowerOfScanningAndDeployingSetsThePace(t *testing.T) {
	earlier := []results.Trial{{Status: results.Completed, Timeline: []results.Phase{
		{Name: results.PhaseBuild, Seconds: 15}, {Name: results.PhaseStart, Seconds: 5},
		{Name: results.PhaseScan, Seconds: 60},
	}}}
	for _, c := range []struct {
		trials, scans, deploys int
		want                   float64
	}{{10, 1, 4, 600}, {10, 2, 4, 300}, {10, 10, 1, 200}, {2, 10, 10, 60}} {
		cfg := TrialConfig{Parallel: c.scans, ParallelDeploys: c.deploys}
		seconds, dollars := estimate(make([]results.Key, c.trials), earlier, cfg)
		if *seconds != c.want || dollars != nil {
			t.Errorf("%+v: %v s, and the cost %v", c, *seconds, dollars)
		}
	}
}
