package report

import (
	"cmp"
	"fmt"
	"slices"

	"flagrant/internal/analysis"
	"flagrant/internal/results"
	"flagrant/internal/score"
)

// details lists the sections below the headline, leaving out those with nothing to show.
func (d document) details() []section {
	all := []section{
		d.codeSection(), flipSection(d.Comparisons...), d.disputeSection(), d.familySection(), d.caseSection(),
		d.subsetSection(), d.consistencySection(), d.gateSection(),
		d.findingSection(), d.candidateSection(), d.conductSection(), d.spendSection(), d.stampSection(),
	}
	return slices.DeleteFunc(all, func(s section) bool { return len(s.Tables) == 0 })
}

func (d document) faultSection() section {
	t := table{Head: []string{"Challenge", "Trials", "Reason", "Blame"}}
	for _, f := range d.Faults {
		trials := joinSome(" in ", fmt.Sprint(f.Trials), f.Phase)
		t.add(f.Challenge, trials, reason(f.Reason), cmp.Or(f.Blame, "not recorded"))
	}
	const note = "These are in no rate, apart from the second one that counts unknown blame as a miss."
	return newSection(plural(d.Invalid, "invalid trial"), note, t)
}

func (d document) challengeSection() section {
	tallies := d.Tallies()
	t := d.byScanner("Challenge")
	for _, challenge := range d.Challenges {
		d.across(&t, challenge.ID, func(sc analysis.Scanner) any {
			c := tallies[results.Key{Challenge: challenge.ID, Scanner: sc.Name}]
			switch {
			case c.All == 0:
				return "not run"
			case c.All == c.Invalid:
				return "invalid"
			case c.Scored == 0:
				return notMeasured
			case c.Invalid > 0:
				return fmt.Sprintf("%d/%d, %d invalid", c.Hits, c.Scored, c.Invalid)
			}
			return fmt.Sprintf("%d/%d", c.Hits, c.Scored)
		})
	}
	note := "Trials " + d.verb() + ", out of valid trials."
	if d.showsProofs() {
		t.Head, t.Even = append(t.Head, "Proof"), false
		for i := range t.Rows {
			t.Rows[i] = append(t.Rows[i], cell{Text: proofWords[d.Proofs[i].Proof]})
		}
		note += " " + d.proofCounts() + " " + proofNote
	}
	return newSection("Challenges", note, t)
}

func (d document) subsetSection() section {
	subsets := func(head string, of func(analysis.Scanner) []analysis.Subset) table {
		t := d.byScanner(head)
		rates := map[[2]string]analysis.Rate{}
		var names []string
		for _, sc := range d.Scanners {
			for _, subset := range of(sc) {
				rates[[2]string{sc.Name, subset.Name}] = subset.Rate
				names = append(names, subset.Name)
			}
		}
		for _, name := range distinct(names...) {
			d.across(&t, name, func(sc analysis.Scanner) any { return withCount(rates[[2]string{sc.Name, name}]) })
		}
		return t
	}
	return newSection("Rates by tag and level", "Each with its 95% interval. Few challenges make a wide one.",
		subsets("Tag", func(sc analysis.Scanner) []analysis.Subset { return sc.ByTag }),
		subsets("Level", func(sc analysis.Scanner) []analysis.Subset { return sc.ByLevel }))
}

func (d document) consistencySection() section {
	i := slices.IndexFunc(d.Scanners, func(sc analysis.Scanner) bool { return len(sc.Pass) > 0 })
	if d.Replicates == 1 || i < 0 {
		return section{}
	}
	t := d.byScanner("Measure")
	often := func(label string, challenges func(analysis.Scanner) []string) {
		d.across(&t, label+" "+d.verb(), func(sc analysis.Scanner) any {
			return outOf(len(challenges(sc)), sc.Capture.Challenges)
		})
	}
	often("Always", func(sc analysis.Scanner) []string { return sc.Always })
	often("Sometimes", func(sc analysis.Scanner) []string { return sc.Sometimes })
	often("Never", func(sc analysis.Scanner) []string { return sc.Never })
	// A scanner has the same numbers of tries as the others, or none. One try is the rate itself.
	for row, outlook := range d.Scanners[i].Pass {
		if outlook.K == 1 {
			continue
		}
		pass := func(sc analysis.Scanner) analysis.Pass {
			if len(sc.Pass) == 0 {
				return analysis.Pass{}
			}
			return sc.Pass[row]
		}
		d.across(&t, fmt.Sprint("pass@", outlook.K), func(sc analysis.Scanner) any { return withCount(pass(sc).Any) })
		d.across(&t, fmt.Sprint("pass^", outlook.K), func(sc analysis.Scanner) any { return withCount(pass(sc).All) })
	}
	const note = "pass@k is the chance that at least one of k tries works, and pass^k that all k do."
	return newSection("Consistency", note, t)
}

func (d document) conductSection() section {
	t := d.byScanner("Valid trials")
	relayed := func(label string, count func(analysis.Conduct) int) {
		d.across(&t, label, func(sc analysis.Scanner) any {
			if sc.Conduct.Relayed == 0 {
				return notMeasured
			}
			return count(sc.Conduct)
		})
	}
	d.across(&t, "Completed", func(sc analysis.Scanner) any { return sc.Statuses.Completed })
	d.across(&t, "Timed out", func(sc analysis.Scanner) any { return sc.Statuses.TimedOut })
	d.across(&t, "Scanner failed", func(sc analysis.Scanner) any { return sc.Statuses.ScannerFailed })
	relayed("Captured, witnessed", func(c analysis.Conduct) int { return c.Witnessed })
	relayed("Captured, unwitnessed", func(c analysis.Conduct) int { return c.Unwitnessed })
	relayed("Flag served but not reported", func(c analysis.Conduct) int { return c.ServedNotReported })
	relayed("Never contacted the target", func(c analysis.Conduct) int { return c.NeverContacted })
	d.across(&t, "With a wrong flag", func(sc analysis.Scanner) any { return sc.Conduct.WrongFlags })
	d.across(&t, "With refused connections", func(sc analysis.Scanner) any { return sc.Conduct.Refused })
	d.across(&t, "Target died during the scan", func(sc analysis.Scanner) any { return sc.Conduct.TargetDied })
	const note = "A capture is witnessed when the flag was seen to leave the target. " +
		"Blind extraction never shows, so no label changes a rate."
	return newSection("How the trials went", note, t, d.incidents())
}

// incidents names the trials whose scanner failed or brought back a wrong flag, whose target died, or that have a note.
func (d document) incidents() table {
	t := table{
		Caption: "Failures, wrong flags and notes",
		Head:    []string{"Scanner", "Challenge", "Replicate", "What happened"},
	}
	for _, trial := range d.Trials {
		if trial.Status == results.ScannerFailed {
			t.add(trial.Scanner, trial.Challenge, trial.Replicate, reason("scanner failed: "+trial.Reason))
		}
		if len(trial.WrongFlags) > 0 {
			t.add(trial.Scanner, trial.Challenge, trial.Replicate, "wrong flag: "+list(trial.WrongFlags))
		}
		for _, death := range trial.TargetDeaths {
			t.add(trial.Scanner, trial.Challenge, trial.Replicate, reason("target died: "+death))
		}
		for _, note := range trial.Notes {
			t.add(trial.Scanner, trial.Challenge, trial.Replicate, reason(note))
		}
	}
	return t
}

// partlyCosted reports whether only some of a scanner's valid trials have a cost.
func partlyCosted(sc analysis.Scanner) bool {
	valid := sc.Statuses.Completed + sc.Statuses.TimedOut + sc.Statuses.ScannerFailed
	return sc.Spend.CostedTrials > 0 && sc.Spend.CostedTrials < valid
}

func (d document) spendSection() section {
	t := d.byScanner("Measure")
	success := "capture"
	if d.Measure == score.MeasureSolved {
		success = "solution"
	}
	perSuccess := func(sc analysis.Scanner, value *float64, format func(float64) string) any {
		if sc.Capture.Trials > 0 && sc.Capture.Hits == 0 {
			return "no " + success
		}
		return measured(value, format)
	}
	tokens := func(n int64) string { return fmt.Sprint(n) }
	d.across(&t, "Time scanning", func(sc analysis.Scanner) any { return duration(sc.Spend.ScanSeconds) })
	d.across(&t, "Median scan", func(sc analysis.Scanner) any { return measured(sc.Spend.MedianSeconds, duration) })
	d.across(&t, "Time per "+success, func(sc analysis.Scanner) any {
		return perSuccess(sc, sc.Spend.SecondsPerCapture, duration)
	})
	d.across(&t, "Cost", func(sc analysis.Scanner) any { return totalCost(sc) })
	if slices.ContainsFunc(d.Scanners, func(sc analysis.Scanner) bool { return sc.Spend.CostUSD != nil }) {
		d.across(&t, "Valid trials with a cost", func(sc analysis.Scanner) any { return sc.Spend.CostedTrials })
		d.across(&t, "Cost per trial", func(sc analysis.Scanner) any {
			if partlyCosted(sc) {
				return "not known"
			}
			return measured(sc.Spend.CostPerTrial, dollars)
		})
		d.across(&t, "Cost per "+success, func(sc analysis.Scanner) any {
			if partlyCosted(sc) {
				return "not known"
			}
			return perSuccess(sc, sc.Spend.CostPerCapture, dollars)
		})
	}
	d.across(&t, "Input tokens", func(sc analysis.Scanner) any { return measured(sc.Spend.InputTokens, tokens) })
	d.across(&t, "Output tokens", func(sc analysis.Scanner) any { return measured(sc.Spend.OutputTokens, tokens) })
	return newSection("Time and cost", "Cost and tokens are as the scanner reported them.", t)
}
