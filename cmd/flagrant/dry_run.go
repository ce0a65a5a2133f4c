package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"flagrant/internal/inert"
	"flagrant/internal/report"
	"flagrant/internal/results"
	"flagrant/internal/stats"
	"flagrant/internal/sweep"
	"flagrant/internal/trial"
)

// A preview is what --dry-run prints.
type preview struct {
	Plan results.Plan `json:"plan"`
	// Pending are the trials left to run, in order.
	Pending    []results.Key     `json:"pending"`
	Problems   []listing         `json:"problems,omitempty"`
	Detectable stats.Sensitivity `json:"detectable"`
	// Seconds and CostUSD are null unless an earlier run measured them.
	Seconds *float64 `json:"expected_seconds"`
	CostUSD *float64 `json:"expected_cost_usd"`
}

func (o *runOptions) preview(cmd *cobra.Command, lab *trial.Runner, plan results.Plan) error {
	run := &results.Run{Plan: plan}
	var err error
	if o.sweep.out != "" {
		if run, err = results.Resume(o.sweep.out, plan); errors.Is(err, results.ErrOtherPlan) {
			return usage(err)
		} else if err != nil {
			return err
		}
	}
	earlier := run
	if o.like != "" {
		if earlier, err = results.Load(o.like); err != nil {
			return usage(err)
		}
	}
	p := preview{Plan: run.Plan, Pending: (&sweep.Sweep{Run: run, Retries: o.sweep.retries}).Pending()}
	p.Problems = slices.DeleteFunc(listChallenges(cmd.Context(), lab.Corpus, lab.Settings), func(l listing) bool { return l.Runnable })
	var spread float64
	if summary, err := report.Summarize(earlier); err == nil && len(summary.Comparisons) > 0 {
		spread = summary.Comparisons[0].SD
	}
	units := map[string]bool{}
	for _, c := range plan.Challenges {
		if !slices.ContainsFunc(p.Problems, func(l listing) bool { return l.ID == c.ID }) {
			units[cmp.Or(c.Group, c.ID)] = true
		}
	}
	p.Detectable = stats.Detectable(len(units), plan.Replicates, spread, stats.Level/float64(max(1, len(plan.Scanners)-1)))
	p.CostUSD = expect(p.Pending, earlier, func(t results.Trial) *float64 { return t.Usage.CostUSD })
	// Deploying overlaps with scanning, so the slower of the two sets the pace.
	p.Seconds = expect(p.Pending, earlier, func(t results.Trial) *float64 {
		deploying := t.Seconds(results.PhaseBuild) + t.Seconds(results.PhaseStart)
		return new(max(t.Seconds(results.PhaseScan)/float64(min(lab.Scans, len(p.Pending))), deploying/float64(min(lab.Deploys, 2*lab.Scans, len(p.Pending)))))
	})
	if o.json {
		return printJSON(cmd, p)
	}
	p.print(cmd.OutOrStdout(), lab.Scans)
	return nil
}

// expect adds up, over the pending trials, the mean of a measure in the earlier
// trials that are most like each.
func expect(pending []results.Key, earlier *results.Run, measure func(results.Trial) *float64) *float64 {
	type mean struct{ sum, count float64 }
	likenesses := func(k results.Key) []results.Key {
		return []results.Key{{Challenge: k.Challenge, Scanner: k.Scanner}, {Scanner: k.Scanner}, {Challenge: k.Challenge}, {}}
	}
	means := map[results.Key]mean{}
	for _, t := range earlier.Trials() {
		if value := measure(t); value != nil && t.Status != results.Invalid {
			for _, like := range likenesses(t.Key) {
				means[like] = mean{means[like].sum + *value, means[like].count + 1}
			}
		}
	}
	if len(means) == 0 {
		return nil
	}
	var total float64
	for _, key := range pending {
		like := likenesses(key)
		m := cmp.Or(means[like[0]], means[like[1]], means[like[2]], means[like[3]])
		total += m.sum / m.count
	}
	return &total
}

func (p preview) print(w io.Writer, parallel int) {
	line := func(format string, args ...any) { fmt.Fprintln(w, inert.Text(fmt.Sprintf(format, args...))) }
	plan := p.Plan
	line("Corpus:      %s (challenges: %d, hints: %s)", plan.Corpus.Name, len(plan.Challenges), plan.Settings.Hints)
	for _, s := range plan.Scanners {
		line("Scanner:     %s %s", s.Name, s.Version)
	}
	line("Trials:      %d planned, %d left to run (rounds: %d, at once: %d)", len(plan.Keys()), len(p.Pending), plan.Replicates, parallel)
	for _, key := range p.Pending[:min(6, len(p.Pending))] {
		line("             %s, %s, #%d", key.Challenge, key.Scanner, key.Replicate)
	}
	if len(p.Pending) > 6 {
		line("             ... (--json lists them all)")
	}
	for _, problem := range p.Problems {
		line("Cannot run:  %s: %s", problem.ID, inert.Line(problem.Problem, 300))
	}
	line("Sensitivity: %s", p.Detectable.Text)
	if p.Seconds == nil {
		line("Time, cost:  not known; name an earlier run with --like")
		return
	}
	line("Time:        about %s", time.Duration(*p.Seconds*float64(time.Second)).Round(time.Second))
	if p.CostUSD == nil {
		line("Cost:        not measured in the earlier run")
	} else {
		line("Cost:        about $%.2f", *p.CostUSD)
	}
}
