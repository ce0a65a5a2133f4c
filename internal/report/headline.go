package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"flagrant/internal/inert"
	"flagrant/internal/results"
)

// Title names the run.
func (s *Summary) Title() string {
	return inert.Line(fmt.Sprintf("%.80s: %s, %s, %s", s.Corpus.Name, plural(len(s.Challenges), "challenge"),
		plural(s.Replicates, "replicate"), plural(len(s.Scanners), "scanner")), 200)
}

// alerts are what a reader must know before any figure.
func (s *Summary) alerts() []string {
	var found []string
	say := func(when bool, format string, args ...any) {
		if when {
			found = append(found, inert.Line(fmt.Sprintf(format, args...), 400))
		}
	}
	say(s.Partial, "Partial run: %d of %d planned trials are missing. %s", s.Missing, s.Planned, stoppedBecause(s.StopReason))
	say(s.Shard.Count > 1, "This is shard %d of %d, not the whole run.", s.Shard.Index, s.Shard.Count)
	say(s.StoppedAfterRound > 0, "Stopped early by the sequential rule, after round %d of %d.", s.StoppedAfterRound, s.Replicates)
	say(s.kind() != "" && strings.HasPrefix(s.Challenges[0].Variant, "--comments keep"), "Comments were kept, and may give labels away.")
	say(s.Settings.FixedFlag, "Every trial had the same flag, chosen by the user.")
	say(s.Settings.Unconfirmed, "Targets were not checked to hold their flags, so a miss may be a broken challenge.")
	say(len(s.UnknownReviews) > 0, "%s names candidates that this run does not have: %s.", results.ReviewFile, list(s.UnknownReviews))
	for _, sc := range s.Scanners {
		say(sc.Grades != nil && slices.ContainsFunc(sc.Grades.Stamps, func(g results.GradeStamp) bool { return g.SelfJudge }),
			"%s was graded by its own model.", sc.Name)
		if g := sc.Grades; g != nil && g.Graded == 0 && len(g.Problems) > 0 {
			say(true, "No trial of %s is wholly graded: %s", sc.Name, g.Problems[0])
		}
		if sc.Code != nil {
			say(sc.Code.Unmapped > 0, "The rule map leaves out %s of %s, which are in no rate.", plural(sc.Code.Unmapped, "finding"), sc.Name)
		}
	}
	say(len(s.Comparisons) < len(s.Scanners)-1, "Some scanners have no verdict, as their trials cannot be paired; flagrant compare says why.")
	return found
}

func stoppedBecause(reason string) string {
	if reason == "" {
		return ""
	}
	return "Why it stopped: " + strings.TrimSuffix(reason, ".") + "."
}

// A score is one headline figure of a scanner.
type score struct {
	Scanner, Label string
	Rate           Rate
	// Basis gives the denominators, and Caveats what else bears on the figure.
	Basis, Caveats string
}

// verb is what a scanner does to a challenge.
func (s *Summary) verb() string {
	if s.Measure == measureSolved {
		return "solved"
	}
	return "captured"
}

func (s *Summary) scores() []score {
	var scores []score
	for _, sc := range s.Scanners {
		name, r := inert.Line(sc.Name+" "+sc.Version, 80), sc.Capture
		basis := fmt.Sprintf("%d of %s on %s", r.Hits, plural(r.Trials, "valid trial"), plural(r.Challenges, "challenge"))
		if r.Rate == nil {
			basis = "no valid trial" + strings.Repeat(" of a challenge with a flag", one(s.kind() == ""))
		}
		scores = append(scores, score{name, s.verb(), r, basis + r.scope(), sc.caveats()})
		if g := sc.Grades; g != nil && r.Rate == nil {
			basis := fmt.Sprintf("%d of %s on %s", g.Detections.Hits, plural(g.Detections.Trials, "verdict"), plural(g.Detections.Challenges, "challenge"))
			scores = append(scores, score{name, "detected", g.Detections, basis + g.Detections.scope(), ""})
		}
	}
	return scores
}

// scope says how far the interval can be trusted.
func (r Rate) scope() string {
	if r.Rate == nil {
		return ""
	}
	text := fmt.Sprintf(", effective n %.1f", r.EffectiveN)
	switch {
	case r.Challenges == 1:
		text += "; this challenge only"
	case r.OneGroup:
		text += "; this group only"
	case r.Units < 8:
		text += "; too few for a dependable interval"
	}
	if r.Units < r.Challenges {
		text = " in " + plural(r.Units, "group") + text
	}
	return text
}

func (s Scanner) caveats() string {
	parts := []string{fmt.Sprintf("%d invalid", s.Statuses.Invalid)}
	for _, part := range []struct {
		trials int
		what   string
	}{
		{s.Statuses.TimedOut, "timed out"}, {s.Statuses.ScannerFailed, "scanner-failed"},
		{s.Conduct.NeverContacted, "never contacted the target"}, {s.Conduct.ServedNotReported, "served the flag but did not report it"},
		{s.Conduct.Unwitnessed, "unwitnessed"}, {s.Conduct.WrongFlags, "with a wrong flag"},
		{s.Conduct.UnreadableReports, "with an unreadable report"}, {s.Conduct.InvalidFindings, "with invalid findings"},
	} {
		if part.trials > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", part.trials, part.what))
		}
	}
	return list(parts)
}

// Headline gives the verdict in words.
func (c Comparison) Headline() string {
	first, second := inert.Line(c.First.Name, 80), inert.Line(c.Second.Name, 80)
	switch {
	case c.WithinMargin:
		return fmt.Sprintf("%s against %s is not resolved, but within the margin of %.3g points", second, first, 100*c.Margin)
	case c.Verdict == NotResolved:
		return fmt.Sprintf("%s against %s is not resolved", second, first)
	}
	return fmt.Sprintf("%s is %s than %s", second, c.Verdict, first)
}

// Figures gives the gap, its interval and its p-value.
func (c Comparison) Figures() string {
	p := fmt.Sprintf("p = %.2g", c.P)
	if c.P < 0.0001 {
		p = "p < 0.0001"
	}
	return fmt.Sprintf("Gap %s points (%.4g%% interval %s to %s), %s.", points(c.Gap), 100*(1-c.Level), points(c.Low), points(c.High), p)
}

// Notes give what the verdict rests on, a sentence each.
func (c Comparison) Notes() []string {
	var gained int
	for _, f := range c.Flipped {
		gained += one(f.Second > f.First)
	}
	pairs, what := "pair", "Challenges"
	if c.Measure == measureDetection {
		pairs, what = "paired verdict", "Entries"
	}
	notes := []string{fmt.Sprintf("From %s to %s, over %s on %s. %s that flipped: %d up, %d down.",
		percent(*c.First.Rate.Rate), percent(*c.Second.Rate.Rate), plural(c.First.Trials, pairs), plural(c.First.Challenges, "challenge"),
		what, gained, len(c.Flipped)-gained)}
	spend := "Per trial: time " + signed(*c.SecondsGap, duration) + ", cost "
	notes = append(notes, spend+measured(c.CostGap, func(gap float64) string { return signed(gap, dollars) })+".", c.Detectable.Text)
	if len(c.Dropped) > 0 {
		var names []string
		var rounds int
		for _, d := range c.Dropped {
			rounds += len(d.Replicates)
			names = append(names, d.Challenge)
		}
		notes = append(notes, inert.Line(fmt.Sprintf("Dropped %s with an invalid or missing trial, on %s.", plural(rounds, "pair"), list(names)), 300))
	}
	for _, warning := range c.Warnings {
		notes = append(notes, inert.Line(warning, 300))
	}
	return notes
}

func signed(value float64, format func(float64) string) string {
	return []string{"+", "-"}[one(value < 0 && format(-value) != format(0))] + format(math.Abs(value))
}
