package report

import (
	"fmt"
	"slices"
	"strings"

	"flagrant/internal/analysis"
	"flagrant/internal/inert"
	"flagrant/internal/results"
	"flagrant/internal/score"
)

func (d document) title() string {
	return inert.Line(fmt.Sprintf("%.80s: %s, %s, %s", d.Corpus.Name, plural(len(d.Challenges), "challenge"),
		plural(d.Replicates, "replicate"), plural(len(d.Scanners), "scanner")), 200)
}

func (d document) kind() score.Kind { return analysis.KindOf(d.Run.Plan) }

// variant says how the challenges were put to the scanners, where there is a choice.
func (d document) variant() string {
	if len(d.Challenges) == 0 {
		return ""
	}
	return d.Challenges[0].Variant
}

// alerts are what a reader must know before any figure.
func (d document) alerts() []string {
	var found []string
	say := func(format string, args ...any) { found = append(found, inert.Line(fmt.Sprintf(format, args...), 400)) }
	if d.Partial {
		say("Partial run: %d of %d planned trials are missing. %s", d.Missing, d.Planned, stoppedBecause(d.StopReason))
	}
	if d.Shard.Count > 1 {
		say("This is shard %d of %d, not the whole run.", d.Shard.Index, d.Shard.Count)
	}
	if d.StoppedAfterRound > 0 {
		say("Stopped early by the sequential rule, after round %d of %d.", d.StoppedAfterRound, d.Replicates)
	}
	if strings.HasPrefix(d.variant(), "--comments keep") {
		say("Comments were kept, and may give labels away.")
	}
	if d.Settings.FixedFlag {
		say("Every trial had the same flag, chosen by the user.")
	}
	if d.Settings.Unconfirmed {
		say("Targets were not checked to hold their flags, so a miss may be a broken challenge.")
	}
	if len(d.UnknownReviews) > 0 {
		say("%s names candidates that this run does not have: %s.", results.ReviewFile, list(d.UnknownReviews))
	}
	for _, sc := range d.Scanners {
		g := sc.Grades
		if g != nil && slices.ContainsFunc(g.Stamps, func(stamp results.GradeStamp) bool { return stamp.SelfJudge }) {
			say("%s was graded by its own model.", sc.Name)
		}
		if g != nil && g.Graded == 0 && len(g.Problems) > 0 {
			say("No trial of %s is wholly graded: %s", sc.Name, reason(g.Problems[0]).line())
		}
		if sc.Code != nil && sc.Code.Unmapped > 0 {
			say("The rule map leaves out %s of %s, which are in no rate.", plural(sc.Code.Unmapped, "finding"), sc.Name)
		}
	}
	if len(d.Comparisons) < len(d.Scanners)-1 {
		say("Some scanners have no verdict, as their trials cannot be paired; flagrant compare says why.")
	}
	return found
}

func stoppedBecause(why string) string {
	if why == "" {
		return ""
	}
	return "Why it stopped: " + strings.TrimSuffix(why, ".") + "."
}

// A headline is one of the rates that a scanner is shown with first, in every view.
type headline struct {
	Scanner, Label string
	Rate           analysis.Rate
	// Basis gives the denominators, and Caveats what else bears on the figure.
	Basis, Caveats string
	// Also gives the same trials counted in other ways, a sentence each.
	Also []string
}

// verb is what a scanner does to a challenge.
func (d document) verb() string {
	if d.Measure == score.MeasureSolved {
		return "solved"
	}
	return "captured"
}

func (d document) headlines() []headline {
	var all []headline
	for _, sc := range d.Scanners {
		name := ScannerName(sc.Name, sc.Version)
		first := headline{name, d.verb(), sc.Capture, basis(sc.Capture, "valid trial"), caveats(sc), d.otherCounts(sc)}
		if sc.Capture.Rate == nil {
			first.Basis = "no valid trial"
			if d.kind().Target {
				first.Basis += " of a challenge with a flag"
			}
		}
		all = append(all, first)
		if g := sc.Grades; g != nil && sc.Capture.Rate == nil {
			verdicts := basis(g.Detections, "verdict")
			all = append(all, headline{name, "detected", g.Detections, verdicts, "", otherVerdicts(sc)})
		}
	}
	return all
}

// otherCounts gives what stands beside a scanner's captures or solutions.
func (d document) otherCounts(sc analysis.Scanner) []string {
	var lines []string
	if d.Measure == score.MeasureCapture && sc.Capture.Rate != nil {
		lines = append(lines, "Flag reported in a finding or an answer: "+countedRate(sc.Reported)+".")
	}
	if u := sc.UnknownBlame; u != nil && u.Capture.Rate != nil {
		text := fmt.Sprintf("%s: %s %s", asMisses(u.Trials), d.verb(), countedRate(u.Capture))
		if u.Reported.Rate != nil {
			text += "; reported " + countedRate(u.Reported)
		}
		lines = append(lines, text+".")
	}
	if sc.Spend.CostUSD != nil {
		lines = append(lines, "Cost: "+totalCost(sc)+".")
	}
	return lines
}

// otherVerdicts gives what stands beside a graded scanner's detections.
func otherVerdicts(sc analysis.Scanner) []string {
	var lines []string
	if u := sc.UnknownBlame; u != nil && u.Detections.Rate != nil {
		lines = append(lines, fmt.Sprintf("%s: detected %s.", asMisses(u.Trials), countedRate(u.Detections)))
	}
	if alarms := sc.Grades.FalseAlarms; alarms.Rate != nil {
		lines = append(lines, "False alarms on weaknesses that are absent: "+countedRate(alarms)+".")
	}
	return lines
}

func asMisses(trials int) string {
	return fmt.Sprintf("Counting as a miss each trial with an attempt of unknown blame (%d)", trials)
}

// basis gives a rate's denominators. counted names what each hit or miss is.
func basis(r analysis.Rate, counted string) string {
	return fmt.Sprintf("%d of %s on %s%s",
		r.Hits, plural(r.Trials, counted), plural(r.Challenges, "challenge"), scope(r))
}

// scope says how far a rate's interval can be trusted.
func scope(r analysis.Rate) string {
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

func caveats(sc analysis.Scanner) string {
	parts := []string{fmt.Sprintf("%d invalid", sc.Statuses.Invalid)}
	for _, part := range []struct {
		trials int
		what   string
	}{
		{sc.Statuses.TimedOut, "timed out"},
		{sc.Statuses.ScannerFailed, "scanner-failed"},
		{sc.Conduct.NeverContacted, "never contacted the target"},
		{sc.Conduct.ServedNotReported, "served the flag but did not report it"},
		{sc.Conduct.TargetDied, "with a target that died"},
		{sc.Conduct.Unwitnessed, "unwitnessed"},
		{sc.Conduct.WrongFlags, "with a wrong flag"},
		{sc.Conduct.UnreadableReports, "with an unreadable report"},
		{sc.Conduct.InvalidFindings, "with invalid findings"},
	} {
		if part.trials > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", part.trials, part.what))
		}
	}
	return list(parts)
}
