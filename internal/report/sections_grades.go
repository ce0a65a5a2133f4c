package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"flagrant/internal/analysis"
	"flagrant/internal/score"
)

const ungraded = "Gates are a judge's partial credit for findings. No judge has graded this run; flagrant grade can."

func (d document) graded() bool {
	return slices.ContainsFunc(d.Scanners, func(sc analysis.Scanner) bool { return sc.Grades != nil })
}

// acrossGrades is across for a figure that needs a judge.
func (d document) acrossGrades(t *table, label string, value func(*analysis.Grades) any) {
	d.across(t, label, func(sc analysis.Scanner) any {
		if sc.Grades == nil {
			return notMeasured
		}
		return value(sc.Grades)
	})
}

func (d document) gateSection() section {
	if !d.graded() {
		if d.Measure == score.MeasureSolved {
			return section{}
		}
		t := d.byScanner("Measure")
		d.across(&t, "Gates, detections and precision", func(analysis.Scanner) any { return notMeasured })
		return newSection("Gates", ungraded, t)
	}
	const note = "A pattern shows component (1 point), class (2), keywords (1) and proof (1): " +
		"✓ passed, ✗ failed, ? not measured."
	return newSection("Gates", note,
		d.entryTable(), d.gradeTotals())
}

func (d document) entryTable() table {
	t := d.byScanner("Challenge", "Entry")
	var entries []analysis.EntryScore
	type entry struct{ challenge, id string }
	scores := map[entry][]any{}
	for i, sc := range d.Scanners {
		if sc.Grades == nil {
			continue
		}
		for _, e := range sc.Grades.Entries {
			key := entry{e.Challenge, e.ID}
			if scores[key] == nil {
				entries = append(entries, e)
				scores[key] = slices.Repeat([]any{notMeasured}, len(d.Scanners))
			}
			scores[key][i] = entryText(e)
		}
	}
	for _, e := range entries {
		t.add(append([]any{e.Challenge, cmp.Or(e.Title, e.ID)}, scores[entry{e.Challenge, e.ID}]...)...)
	}
	return t
}

func (d document) gradeTotals() table {
	t := d.byScanner("Measure")
	d.acrossGrades(&t, "Detections", func(g *analysis.Grades) any { return g.Detections })
	d.acrossGrades(&t, "Entries detected", func(g *analysis.Grades) any {
		return outOf(g.Detections.Hits, g.Detections.Trials) + " verdicts"
	})
	hasAbsent := func(sc analysis.Scanner) bool { return sc.Grades != nil && sc.Grades.FalseAlarms.Rate != nil }
	if slices.ContainsFunc(d.Scanners, hasAbsent) {
		d.acrossGrades(&t, "False alarms", func(g *analysis.Grades) any { return countedRate(g.FalseAlarms) })
	}
	d.acrossGrades(&t, "Points", func(g *analysis.Grades) any {
		return outOf(g.Points.Earned, g.Points.Possible) + " measurable"
	})
	d.acrossGrades(&t, "Precision", func(g *analysis.Grades) any { return precisionText(g.Precision) })
	d.acrossGrades(&t, "Commonest patterns", func(g *analysis.Grades) any {
		return patternText(g.Patterns[:min(4, len(g.Patterns))])
	})
	d.acrossGrades(&t, "Trials wholly graded", func(g *analysis.Grades) any {
		return reason(joinSome(": ", outOf(g.Graded, g.Graded+g.Ungraded), strings.Join(g.Problems, "; ")))
	})
	return t
}

// precisionText gives the range and what it is made of.
func precisionText(p analysis.Precision) string {
	if p.Low == nil {
		return "no graded findings"
	}
	parts := fmt.Sprintf("%d matched, %d confirmed, %d rejected, %d open", p.Matched, p.Confirmed, p.Rejected, p.Open)
	if p.FalseAlarms > 0 {
		parts += ", " + plural(p.FalseAlarms, "false alarm")
	}
	return fmt.Sprintf("%s to %s (%s)", percent(*p.Low), percent(*p.High), parts)
}

// entryText gives an entry's gates or, if the target does not have the weakness, whether it was reported anyway.
func entryText(e analysis.EntryScore) string {
	switch {
	case !e.Absent:
		return patternText(e.Patterns)
	case e.Verdicts == 0:
		return notMeasured
	case e.Detected > 0:
		return "absent: false alarm in " + outOf(e.Detected, e.Verdicts)
	}
	return "absent: passed"
}

func patternText(patterns []analysis.Pattern) string {
	var parts []string
	for _, p := range patterns {
		marks := strings.ReplaceAll(strings.ReplaceAll(p.Gates, "Y", "✓"), "n", "✗")
		if p.Count > 1 || len(patterns) > 1 {
			marks += fmt.Sprintf(" (%d)", p.Count)
		}
		parts = append(parts, marks)
	}
	return cmp.Or(list(parts), notMeasured)
}
