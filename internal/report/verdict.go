package report

import (
	"fmt"

	"flagrant/internal/analysis"
	"flagrant/internal/inert"
	"flagrant/internal/score"
)

// gapText gives a comparison's gap, its interval and its p-value.
func gapText(c analysis.Comparison) string {
	p := fmt.Sprintf("p = %.2g", c.P)
	if c.P < 0.0001 {
		p = "p < 0.0001"
	}
	return fmt.Sprintf("Gap %s points (%.4g%% interval %s to %s), %s.",
		points(c.Gap), 100*(1-c.Level), points(c.Low), points(c.High), p)
}

// verdictNotes give what a verdict rests on, a sentence each.
func verdictNotes(c analysis.Comparison) []string {
	var gained int
	for _, f := range c.Flipped {
		if f.Second > f.First {
			gained++
		}
	}
	pair, items := "pair", "Challenges"
	if c.Measure == score.MeasureDetection {
		pair, items = "paired verdict", "Entries"
	}
	cost := measured(c.CostGap, func(gap float64) string { return signed(gap, dollars) })
	if c.UncostedPairs > 0 {
		cost = "not known, as it is missing in " + plural(c.UncostedPairs, "pair")
	}
	notes := []string{
		fmt.Sprintf("From %s to %s, over %s on %s. %s that flipped: %d up, %d down.",
			percent(*c.First.Rate.Rate), percent(*c.Second.Rate.Rate),
			plural(c.First.Trials, pair), plural(c.First.Challenges, "challenge"),
			items, gained, len(c.Flipped)-gained),
		fmt.Sprintf("Per trial: time %s, cost %s.", signed(*c.SecondsGap, duration), cost),
		c.Detectable.Text,
	}
	notes = append(recountNotes(c), notes...)
	if c.Measure == analysis.MeasureReported {
		notes = append(notes, "Only flags that are reported in a finding or an answer are counted.")
	}
	if len(c.Dropped) > 0 {
		var names []string
		var pairs int
		for _, drop := range c.Dropped {
			pairs += len(drop.Replicates)
			names = append(names, drop.Challenge)
		}
		text := fmt.Sprintf("Dropped %s with an invalid or missing trial, on %s.", plural(pairs, "pair"), list(names))
		notes = append(notes, inert.Line(text, 300))
	}
	for _, warning := range c.Warnings {
		notes = append(notes, inert.Line(warning, 300))
	}
	return notes
}

// recountNotes give the comparison with each trial that had an attempt of unknown blame as a miss.
func recountNotes(c analysis.Comparison) []string {
	r := c.UnknownBlame
	if r == nil || r.First.Rate == nil {
		return nil
	}
	gap := gapText(analysis.Comparison{Gap: r.Gap, Low: r.Low, High: r.High, P: r.P, Level: c.Level})
	figures := fmt.Sprintf("%s: from %s to %s. %s",
		asMisses(r.FirstTrials+r.SecondTrials), percent(*r.First.Rate), percent(*r.Second.Rate), gap)
	if !r.Disagrees() {
		return []string{figures, "The verdict is the same both ways."}
	}
	return []string{figures, fmt.Sprintf("By the last attempts the verdict would be %q, and with such misses %q. "+
		"Flagrant cannot tell an outage from a scanner that throws its misses away, so it gives neither.",
		r.Verdicts[0], r.Verdicts[1])}
}

func flipSection(comparisons ...analysis.Comparison) section {
	var tables []table
	for _, c := range comparisons {
		t := table{Head: []string{"Challenge", c.First.Name, c.Second.Name, "Change"}}
		for _, f := range c.Flipped {
			change := fmt.Sprintf("%+.0f points", 100*f.Change())
			t.add(joinSome(" ", f.Challenge, f.Entry), outOf(f.First, f.Of), outOf(f.Second, f.Of), change)
		}
		tables = append(tables, t)
	}
	return newSection("Challenges that flipped", "One flip can be chance. The verdict weighs them all.", tables...)
}
