package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"flagrant/internal/inert"
	"flagrant/internal/results"
)

func (s *Summary) graded() bool {
	return slices.ContainsFunc(s.Scanners, func(sc Scanner) bool { return sc.Grades != nil })
}

// acrossGrades is across for a figure that needs a judge.
func (s *Summary) acrossGrades(t *table, label string, value func(*Grades) any) {
	s.across(t, label, func(sc Scanner) any {
		if sc.Grades == nil {
			return notMeasured
		}
		return value(sc.Grades)
	})
}

func (s *Summary) gateSection() section {
	if !s.graded() {
		if s.Measure == measureSolved {
			return section{}
		}
		t := s.byScanner("Measure")
		s.across(&t, "Gates, detections and precision", func(Scanner) any { return notMeasured })
		return newSection("Gates", "No judge has graded this run; flagrant grade can.", t)
	}
	return newSection("Gates", "A pattern shows component (1 point), class (2), keywords (1) and proof (1): ✓ passed, ✗ failed, ? not measured.",
		s.entryTable(), s.gradeTotals())
}

func (s *Summary) entryTable() table {
	t := s.byScanner("Challenge", "Entry")
	var entries []EntryScore
	scores := map[item][]any{}
	for i, sc := range s.Scanners {
		if sc.Grades == nil {
			continue
		}
		for _, e := range sc.Grades.Entries {
			key := item{e.Challenge, e.ID}
			if scores[key] == nil {
				entries = append(entries, e)
				scores[key] = slices.Repeat([]any{notMeasured}, len(s.Scanners))
			}
			scores[key][i] = patternText(e.Patterns)
		}
	}
	for _, e := range entries {
		t.add(append([]any{e.Challenge, cmp.Or(e.Title, e.ID)}, scores[item{e.Challenge, e.ID}]...)...)
	}
	return t
}

func (s *Summary) gradeTotals() table {
	t := s.byScanner("Measure")
	s.acrossGrades(&t, "Detections", func(g *Grades) any { return g.Detections })
	s.acrossGrades(&t, "Entries detected", func(g *Grades) any { return outOf(g.Detections.Hits, g.Detections.Trials) + " verdicts" })
	s.acrossGrades(&t, "Points", func(g *Grades) any { return outOf(g.Points.Earned, g.Points.Possible) + " measurable" })
	s.acrossGrades(&t, "Precision", func(g *Grades) any { return g.Precision })
	s.acrossGrades(&t, "Commonest patterns", func(g *Grades) any { return patternText(g.Patterns[:min(4, len(g.Patterns))]) })
	s.acrossGrades(&t, "Trials wholly graded", func(g *Grades) any {
		return strings.TrimSuffix(outOf(g.Graded, g.Graded+g.Ungraded)+": "+strings.Join(g.Problems, "; "), ": ")
	})
	return t
}

// String gives the range and what it is made of.
func (p Precision) String() string {
	if p.Low == nil {
		return "no graded findings"
	}
	return fmt.Sprintf("%s to %s (%d matched, %d confirmed, %d rejected, %d open)", percent(*p.Low), percent(*p.High), p.Matched, p.Confirmed, p.Rejected, p.Open)
}

func patternText(patterns []Pattern) string {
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

func (s *Summary) addGradeStamps(t *table) {
	if !s.graded() {
		return
	}
	distinct := func(label string, value func(results.GradeStamp) string) {
		s.acrossGrades(t, label, func(g *Grades) any {
			var values []string
			for _, stamp := range g.Stamps {
				values = append(values, value(stamp))
			}
			slices.Sort(values)
			if values = slices.Compact(values); len(values) > 3 {
				return fmt.Sprintf("%s and %d more", list(values[:2]), len(values)-2)
			}
			return list(values)
		})
	}
	distinct("Ground truth", func(g results.GradeStamp) string {
		text := g.GroundTruthVersion + " " + short(g.GroundTruthDigest)
		if g.GroundTruthLabelledBy != "" {
			text += " (labelled by " + g.GroundTruthLabelledBy + ")"
		}
		return text
	})
	distinct("Judge", func(g results.GradeStamp) string {
		switch {
		case g.SelfJudge:
			return g.JudgeModel + " (judging itself)"
		case g.SharedFamily != "":
			return g.JudgeModel + " (shares the family " + g.SharedFamily + " with the scanner)"
		}
		return g.JudgeModel
	})
	distinct("Grading method and prompt", func(g results.GradeStamp) string { return g.MethodVersion + " " + short(g.PromptDigest) })
	distinct("Battery", func(g results.GradeStamp) string {
		b := g.Battery
		return fmt.Sprintf("%s %s, %s wrong, %s", b.Version, []string{"failed", "passed"}[one(b.Passed)], outOf(b.Wrong, b.Cases), plural(b.EarlierFailures, "earlier failure"))
	})
}

func (s *Summary) findingSection() section {
	t := table{Head: []string{"Scanner", "Challenge", "Replicates", "Verified", "Finding"}}
	for _, sc := range s.Scanners {
		for _, f := range sc.verified {
			t.add(sc.Name, f.Challenge, outOf(f.Replicates, f.Of), f.verified, &f.Outline)
		}
	}
	return newSection("Findings", "Those that hold the flag or match the ground truth. Each trial's findings.json has them in full.", t, s.unusableFindings())
}

func (s *Summary) unusableFindings() table {
	t := table{Caption: "Invalid findings and unreadable reports, in no rate", Head: []string{"Scanner", "Challenge", "Replicate", "Problem"}}
	for _, trial := range s.records {
		if trial.FindingsError != "" {
			t.add(trial.Scanner, trial.Challenge, trial.Replicate, "findings not measured: "+trial.FindingsError)
		}
		for i, f := range trial.Findings {
			if f.Invalid {
				t.add(trial.Scanner, trial.Challenge, trial.Replicate, fmt.Sprintf("finding %d has no summary, report or proof: %s", i+1, f.Title))
			}
		}
	}
	return t
}

func (s *Summary) candidateSection() section {
	var tables []table
	for _, sc := range s.Scanners {
		t := table{Caption: sc.Name, Head: []string{"Challenge", "Replicates", "Finding", "Id", "Review"}}
		for _, c := range sc.Candidates {
			t.add(c.Challenge, outOf(c.Replicates, c.Of), &c.Outline, c.ID, cmp.Or(c.Review, "open"))
		}
		tables = append(tables, t)
	}
	return newSection("Discovery candidates", "Unverified findings, not false positives, ranked by how many replicates reported them. List ids under confirmed or rejected in "+
		results.ReviewFile+", then run flagrant report.", tables...)
}

func describe(f *results.Outline) cell {
	detail := list(addNew(nil, f.Severity, cmp.Or(f.CWE, f.Class), f.Location))
	if f.Summary != "" && f.Summary != f.Title {
		detail = strings.TrimPrefix(detail+". "+f.Summary, ". ")
	}
	return cell{Text: inert.Line(f.Title, 140), Detail: inert.Line(detail, 300)}
}
