package app

import (
	"cmp"
	"context"
	"slices"

	"flagrant/internal/analysis"
	"flagrant/internal/results"
	"flagrant/internal/stats"
	"flagrant/internal/sweep"
)

// A Forecast says what a run would do.
type Forecast struct {
	Plan results.Plan `json:"plan"`
	// Pending are the trials left to run, in order.
	Pending    []results.Key     `json:"pending"`
	Problems   []Listing         `json:"problems,omitempty"`
	Detectable stats.Sensitivity `json:"detectable"`
	// Seconds and CostUSD are null unless an earlier run measured them.
	Seconds *float64 `json:"expected_seconds"`
	CostUSD *float64 `json:"expected_cost_usd"`
}

// Preview plans a run and starts no trial. It estimates from the run in the folder
// like or, if that is empty, from the trials that this run already has.
func Preview(ctx context.Context, cfg Config, like string) (*Forecast, error) {
	j, err := newJob(ctx, cfg)
	if err != nil {
		return nil, err
	}
	defer j.release(ctx)
	if err := j.openScanners(ctx, cfg.Queue != ""); err != nil {
		return nil, err
	}
	if cfg.GroundTruth != "" {
		if _, err := truthsForRun(ctx, cfg, j.corpus.Challenges); err != nil {
			return nil, err
		}
	}
	_, plan, err := j.plan(ctx, "", nil)
	if err != nil {
		return nil, err
	}
	run := &results.Run{Plan: plan}
	if cfg.Sweep.Out != "" {
		run, err = results.Resume(cfg.Sweep.Out, plan)
		if err != nil {
			return nil, usageIf(err, results.ErrOtherPlan, results.ErrOtherFolder)
		}
	}
	earlier := run
	if like != "" {
		earlier, err = results.Load(like)
		if err != nil {
			return nil, Usage(err)
		}
	}

	f := &Forecast{Plan: run.Plan, Pending: (&sweep.Sweep{Run: run, Retries: cfg.Sweep.Retries}).Pending()}
	// Challenges of one group are not independent, and count once.
	independent := map[string]bool{}
	for i, listing := range j.list(ctx) {
		if listing.Runnable {
			independent[cmp.Or(plan.Challenges[i].Group, listing.ID)] = true
		} else {
			f.Problems = append(f.Problems, listing)
		}
	}
	var spread float64
	if summary, err := analysis.Summarize(earlier); err == nil && len(summary.Comparisons) > 0 {
		spread = summary.Comparisons[0].SD
	}
	comparisons := max(1, len(plan.Scanners)-1)
	f.Detectable = stats.Detectable(len(independent), plan.Replicates, spread, stats.Level/float64(comparisons))
	f.Seconds, f.CostUSD = estimate(f.Pending, earlier.Trials(), cfg.Trial)
	// The scans that reported a cost are not typical of those that did not, which often ran out of time.
	if slices.ContainsFunc(earlier.Attempts, func(t results.Trial) bool {
		_, scanner := earlier.Plan.Stamps(t.Key)
		return t.CostUnknown(scanner)
	}) {
		f.CostUSD = nil
	}
	return f, nil
}

// estimate returns the time and cost of the pending trials, each nil if no earlier trial measured it.
func estimate(pending []results.Key, earlier []results.Trial, cfg TrialConfig) (seconds, dollars *float64) {
	scans := float64(min(cfg.Parallel, len(pending)))
	deploys := float64(min(cfg.ParallelDeploys, 2*cfg.Parallel, len(pending)))
	seconds = sumOfMeans(pending, earlier, func(t results.Trial) *float64 {
		// Deploying overlaps with scanning, so the slower of the two sets the pace.
		deploying := t.Seconds(results.PhaseBuild) + t.Seconds(results.PhaseStart)
		return new(max(t.Seconds(results.PhaseScan)/scans, deploying/deploys))
	})
	return seconds, sumOfMeans(pending, earlier, func(t results.Trial) *float64 { return t.Usage.CostUSD })
}

// sumOfMeans adds up, over the pending trials, the mean of a measure in the earlier
// trials that are most like each.
func sumOfMeans(pending []results.Key, earlier []results.Trial, measure func(results.Trial) *float64) *float64 {
	type mean struct{ sum, count float64 }
	// The groups that a trial is in, from the most alike to all trials.
	groups := func(k results.Key) []results.Key {
		return []results.Key{{Challenge: k.Challenge, Scanner: k.Scanner}, {Scanner: k.Scanner}, {Challenge: k.Challenge}, {}}
	}
	means := map[results.Key]mean{}
	for _, t := range earlier {
		if value := measure(t); value != nil && t.Status != results.Invalid {
			for _, group := range groups(t.Key) {
				means[group] = mean{means[group].sum + *value, means[group].count + 1}
			}
		}
	}
	if len(means) == 0 {
		return nil
	}
	var total float64
	for _, key := range pending {
		g := groups(key)
		m := cmp.Or(means[g[0]], means[g[1]], means[g[2]], means[g[3]])
		total += m.sum / m.count
	}
	return &total
}
