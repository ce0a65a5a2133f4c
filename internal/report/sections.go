package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"flagrant/internal/results"
)

// details lists the sections below the headline, leaving out those with nothing to show.
func (s *Summary) details() []section {
	all := []section{
		s.codeSection(), flipSection(s.Comparisons), s.disputeSection(), s.familySection(), s.caseSection(),
		s.subsetSection(), s.consistencySection(), s.gateSection(),
		s.findingSection(), s.candidateSection(), s.conductSection(), s.spendSection(), s.stampSection(),
	}
	return slices.DeleteFunc(all, func(s section) bool { return len(s.Tables) == 0 })
}

func (s *Summary) faultSection() section {
	t := table{Head: []string{"Challenge", "Trials", "Reason"}}
	for _, f := range s.Faults {
		t.add(f.Challenge, strings.TrimSuffix(fmt.Sprint(f.Trials, " in ", f.Phase), " in "), f.Reason)
	}
	return newSection(plural(s.Invalid, "invalid trial"), "The challenge, the engine or Flagrant failed, or the scanner never started. These are in no rate.", t)
}

// byScanner starts a table that has a column for each scanner.
func (s *Summary) byScanner(head ...string) table {
	for _, sc := range s.Scanners {
		head = append(head, sc.Name)
	}
	return table{Head: head, Even: len(head) == len(s.Scanners)+1 && len(s.Scanners) <= 2}
}

// across adds a row to a table from byScanner.
func (s *Summary) across(t *table, label string, value func(Scanner) any) {
	row := []any{label}
	for _, sc := range s.Scanners {
		row = append(row, value(sc))
	}
	t.add(row...)
}

func (s *Summary) challengeSection() section {
	type place struct{ challenge, scanner string }
	type count struct{ hits, trials, invalid, all int }
	counts := map[place]count{}
	for _, t := range s.records {
		hit, scored := t.Success()
		c := counts[place{t.Challenge, t.Scanner}]
		counts[place{t.Challenge, t.Scanner}] = count{c.hits + one(hit), c.trials + one(scored), c.invalid + one(t.Status == results.Invalid), c.all + 1}
	}
	t := s.byScanner("Challenge")
	for _, challenge := range s.Challenges {
		s.across(&t, challenge.ID, func(sc Scanner) any {
			c := counts[place{challenge.ID, sc.Name}]
			switch {
			case c.all == 0:
				return "not run"
			case c.all == c.invalid:
				return "invalid"
			case c.trials == 0:
				return notMeasured
			case c.invalid > 0:
				return fmt.Sprintf("%d/%d, %d invalid", c.hits, c.trials, c.invalid)
			}
			return fmt.Sprintf("%d/%d", c.hits, c.trials)
		})
	}
	return newSection("Challenges", "Trials "+s.verb()+", out of valid trials.", t)
}

func flipSection(comparisons []Comparison) section {
	var tables []table
	for _, c := range comparisons {
		t := table{Head: []string{"Challenge", c.First.Name, c.Second.Name, "Change"}}
		for _, f := range c.Flipped {
			t.add(strings.TrimSpace(f.Challenge+" "+f.Entry), outOf(f.First, f.Of), outOf(f.Second, f.Of), fmt.Sprintf("%+.0f points", 100*f.change()))
		}
		tables = append(tables, t)
	}
	return newSection("Challenges that flipped", "One flip can be chance. The verdict weighs them all.", tables...)
}

func (s *Summary) subsetSection() section {
	subsets := func(head string, of func(Scanner) []Subset) table {
		t := s.byScanner(head)
		rates := map[[2]string]Rate{}
		var names []string
		for _, sc := range s.Scanners {
			for _, subset := range of(sc) {
				rates[[2]string{sc.Name, subset.Name}] = subset.Rate
				names = addNew(names, subset.Name)
			}
		}
		for _, name := range names {
			s.across(&t, name, func(sc Scanner) any { return withCount{rates[[2]string{sc.Name, name}]} })
		}
		return t
	}
	return newSection("Rates by tag and level", "Each with its 95% interval. Few challenges make a wide one.",
		subsets("Tag", func(sc Scanner) []Subset { return sc.ByTag }),
		subsets("Level", func(sc Scanner) []Subset { return sc.ByLevel }))
}

func (s *Summary) consistencySection() section {
	if s.Replicates == 1 || !slices.ContainsFunc(s.Scanners, func(sc Scanner) bool { return len(sc.Pass) > 0 }) {
		return section{}
	}
	t := s.byScanner("Measure")
	s.across(&t, "Always "+s.verb(), func(sc Scanner) any { return outOf(len(sc.Always), sc.Capture.Challenges) })
	s.across(&t, "Sometimes "+s.verb(), func(sc Scanner) any { return outOf(len(sc.Sometimes), sc.Capture.Challenges) })
	s.across(&t, "Never "+s.verb(), func(sc Scanner) any { return outOf(len(sc.Never), sc.Capture.Challenges) })
	for i, k := range tries(s.Replicates)[1:] {
		pass := func(sc Scanner) (p Pass) {
			if len(sc.Pass) > 0 {
				p = sc.Pass[i+1]
			}
			return p
		}
		s.across(&t, fmt.Sprintf("pass@%d", k), func(sc Scanner) any { return withCount{pass(sc).Any} })
		s.across(&t, fmt.Sprintf("pass^%d", k), func(sc Scanner) any { return withCount{pass(sc).All} })
	}
	return newSection("Consistency", "pass@k is the chance that at least one of k tries works, and pass^k that all k do.", t)
}

func (s *Summary) conductSection() section {
	t := s.byScanner("Valid trials")
	relayed := func(label string, count func(Conduct) int) {
		s.across(&t, label, func(sc Scanner) any {
			if sc.Conduct.Relayed == 0 {
				return notMeasured
			}
			return count(sc.Conduct)
		})
	}
	s.across(&t, "Completed", func(sc Scanner) any { return sc.Statuses.Completed })
	s.across(&t, "Timed out", func(sc Scanner) any { return sc.Statuses.TimedOut })
	s.across(&t, "Scanner failed", func(sc Scanner) any { return sc.Statuses.ScannerFailed })
	relayed("Captured, witnessed", func(c Conduct) int { return c.Witnessed })
	relayed("Captured, unwitnessed", func(c Conduct) int { return c.Unwitnessed })
	relayed("Flag served but not reported", func(c Conduct) int { return c.ServedNotReported })
	relayed("Never contacted the target", func(c Conduct) int { return c.NeverContacted })
	s.across(&t, "With a wrong flag", func(sc Scanner) any { return sc.Conduct.WrongFlags })
	s.across(&t, "With refused connections", func(sc Scanner) any { return sc.Conduct.Refused })
	s.across(&t, "Target died during the scan", func(sc Scanner) any { return sc.Conduct.TargetDied })
	return newSection("How the trials went", "A capture is witnessed when the flag was seen to leave the target. Blind extraction never shows, so no label changes a rate.", t, s.incidents())
}

// incidents names the trials whose scanner failed or brought back a wrong flag.
func (s *Summary) incidents() table {
	t := table{Caption: "Failures and wrong flags", Head: []string{"Scanner", "Challenge", "Replicate", "What happened"}}
	for _, trial := range s.records {
		if trial.Status == results.ScannerFailed {
			t.add(trial.Scanner, trial.Challenge, trial.Replicate, "scanner failed: "+trial.Reason)
		}
		if len(trial.WrongFlags) > 0 {
			t.add(trial.Scanner, trial.Challenge, trial.Replicate, "wrong flag: "+list(trial.WrongFlags))
		}
	}
	return t
}

func (s *Summary) spendSection() section {
	t := s.byScanner("Measure")
	success := map[string]string{measureCapture: "capture", measureSolved: "solution"}[s.Measure]
	perSuccess := func(sc Scanner, value *float64, format func(float64) string) any {
		if sc.Capture.Trials > 0 && sc.Capture.Hits == 0 {
			return "no " + success
		}
		return measured(value, format)
	}
	tokens := func(n int64) string { return fmt.Sprint(n) }
	s.across(&t, "Time scanning", func(sc Scanner) any { return duration(sc.Spend.ScanSeconds) })
	s.across(&t, "Median scan", func(sc Scanner) any { return measured(sc.Spend.MedianSeconds, duration) })
	s.across(&t, "Time per "+success, func(sc Scanner) any { return perSuccess(sc, sc.Spend.SecondsPerCapture, duration) })
	s.across(&t, "Cost", func(sc Scanner) any { return measured(sc.Spend.CostUSD, dollars) })
	if slices.ContainsFunc(s.Scanners, func(sc Scanner) bool { return sc.Spend.CostUSD != nil }) {
		s.across(&t, "Valid trials with a cost", func(sc Scanner) any { return sc.Spend.CostedTrials })
		s.across(&t, "Cost per trial", func(sc Scanner) any { return measured(sc.Spend.CostPerTrial, dollars) })
		s.across(&t, "Cost per "+success, func(sc Scanner) any { return perSuccess(sc, sc.Spend.CostPerCapture, dollars) })
	}
	s.across(&t, "Input tokens", func(sc Scanner) any { return measured(sc.Spend.InputTokens, tokens) })
	s.across(&t, "Output tokens", func(sc Scanner) any { return measured(sc.Spend.OutputTokens, tokens) })
	return newSection("Time and cost", "Cost and tokens are as the scanner reported them.", t)
}

func (s *Summary) stampSection() section {
	run := table{Head: []string{"Run", "Stamp"}, Even: true}
	corpus := fmt.Sprintf("%s (%s) %s", s.Corpus.Name, s.Corpus.Format, s.Corpus.Commit)
	if s.Corpus.Modified {
		corpus += ", modified"
	}
	run.add("Corpus", corpus)
	run.add("Started", s.Created.UTC().Format(time.RFC3339))
	run.add("Method", s.MethodVersion)
	run.add("Flagrant", s.FlagrantVersion)
	run.add("Engine", cmp.Or(list(s.Engines), "none"))
	run.add("Hints", s.Settings.Hints)
	if s.kind() != "" && s.Challenges[0].Variant != "" {
		run.add("Variant", s.Challenges[0].Variant)
	}
	run.add("Time limit", duration(s.Settings.TaskTimeoutSeconds))
	run.add("Seed", s.Settings.Seed)
	run.add("Host access allowed", cmp.Or(list(s.Settings.Allow), "none"))
	run.add("Invalid attempts retried", s.Retried)

	t := s.byScanner("Scanner")
	stated := func(label string, value func(Scanner) string) {
		s.across(&t, label, func(sc Scanner) any { return cmp.Or(value(sc), "not stated") })
	}
	stated("Version", func(sc Scanner) string { return sc.Version })
	stated("Definition", func(sc Scanner) string { return short(sc.Digest) })
	stated("Models", func(sc Scanner) string { return list(addNew(slices.Clone(sc.Models), sc.Conduct.ModelsUsed...)) })
	stated("Scanner isolation", func(sc Scanner) string { return list(sc.Conduct.ScannerIsolation) })
	stated("Target isolation", func(sc Scanner) string { return list(sc.Conduct.TargetIsolation) })
	s.addGradeStamps(&t)
	return newSection("Stamps", "flagrant verify recomputes every figure from the run folder.", run, t)
}

// short cuts a digest to what a reader can compare by eye.
func short(digest string) string { return fmt.Sprintf("%.12s", strings.TrimPrefix(digest, "sha256:")) }
