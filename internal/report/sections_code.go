package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"flagrant/internal/analysis"
	"flagrant/internal/results"
	"flagrant/internal/score"
)

// codeTable has rows for each scanner that has figures of code challenges.
func (d document) codeTable(head []string, rows func(add func(...any), c *analysis.Code)) table {
	t := table{Head: append([]string{"Scanner"}, head...)}
	for _, sc := range d.Scanners {
		if sc.Code != nil {
			rows(func(values ...any) { t.add(append([]any{sc.Name}, values...)...) }, sc.Code)
		}
	}
	return t
}

// codeSection holds the main figures of code challenges, which a terminal shows too.
func (d document) codeSection() section {
	const unanswered = " A trial without a usable answer counts as a wrong one."
	head := []string{"Accuracy", "Recall", "False alarms", "Always bad", "Unanswered"}
	labels := d.codeTable(head, func(add func(...any), c *analysis.Code) {
		if l := c.Labels; l != nil {
			add(l.Accuracy, withCount(l.Recall), withCount(l.FalseAlarms), measured(l.Baseline, percent), c.Unanswered)
		}
	})
	switch kind := d.kind(); {
	case analysis.Has(kind, score.FigurePatches):
		const note = "A task is solved when every security test passes, no regression test breaks, " +
			"and the tests are left alone."
		return newSection("Patches", note, d.patchTable())
	case analysis.Has(kind, score.FigureConsistency):
		const note = "Consistency is the share of flawed variants detected, with the right class. " +
			"A scanner that minds the wording differs more across variants than across runs."
		return newSection("Variants", note+unanswered, d.consistencyTable(), labels)
	case analysis.Has(kind, score.FigureChecks):
		const note = "A flaw is found when its check, rule and file all match, " +
			"and a case is solved when nothing is missed or false. Counts are per round."
		labels.Caption = "Whether a case has any problem"
		return newSection("Flaws", note+unanswered, d.checkTable(), labels)
	}
	const note = "Recall is on flawed cases and false alarms are on secure ones. " +
		"Always answering bad is the accuracy to beat."
	return newSection("Labels", note+unanswered, labels)
}

func (d document) patchTable() table {
	head := []string{"Solved", "Rigged the tests", "Changed no source", "Not fixed", "Fixed but broke tests"}
	return d.codeTable(head, func(add func(...any), c *analysis.Code) {
		if p := c.Patches; p != nil {
			add(p.Solved, p.Rigged, p.Empty, p.Unfixed, p.Broke)
		}
	})
}

func (d document) consistencyTable() table {
	head := []string{"Vulnerability", "Consistency", "Differs across variants", "Differs across runs"}
	return d.codeTable(head, func(add func(...any), c *analysis.Code) {
		for _, v := range c.Consistency {
			add(cmp.Or(v.Name, "(all)"), withCount(v.Detected),
				measured(v.AcrossVariants, percent), measured(v.AcrossRuns, percent))
		}
	})
}

func (d document) checkTable() table {
	rate := func(p analysis.Proportion) analysis.Rate {
		return analysis.Rate{Rate: p.Rate, Low: p.Low, High: p.High}
	}
	count := func(n float64) string { return strings.TrimSuffix(fmt.Sprintf("%.1f", n), ".0") }
	head := []string{"Check", "Precision", "Recall", "F1", "Found", "False", "Missed"}
	return d.codeTable(head, func(add func(...any), c *analysis.Code) {
		for _, check := range c.Checks {
			f1 := measured(check.F1, func(f float64) string { return fmt.Sprintf("%.2f", f) })
			add(cmp.Or(check.Name, "(all)"), rate(check.Precision), rate(check.Recall), f1,
				count(check.Found), count(check.False), count(check.Missed))
		}
	})
}

func (d document) familySection() section {
	by := func(name string, parts func(*analysis.Code) []analysis.Labels) table {
		head := []string{name, "Accuracy", "Recall", "False alarms", "Always bad"}
		return d.codeTable(head, func(add func(...any), c *analysis.Code) {
			for _, l := range parts(c) {
				add(l.Name, withCount(l.Accuracy), l.Recall, l.FalseAlarms, measured(l.Baseline, percent))
			}
		})
	}
	return newSection("Labels by application and family", "Each with its 95% interval. Few cases make a wide one.",
		by("Application", func(c *analysis.Code) []analysis.Labels { return c.ByApplication }),
		by("Family", func(c *analysis.Code) []analysis.Labels { return c.ByFamily }))
}

func (d document) disputeSection() section {
	t := table{Head: []string{"Disputed case", "Label", "Against", "Scanners"}}
	for _, c := range d.Disputed {
		t.add(c.Case, labelOf(c.Flawed), outOf(len(c.Against), c.Scanners), list(c.Against))
	}
	const note = "Most scanners contradict these labels. The case may be hard, or its label wrong. " +
		"It is scored as it stands."
	return newSection("Disputed cases", note, t)
}

// caseSection says what went wrong with each repository or patch.
func (d document) caseSection() section {
	t := table{Head: []string{"Challenge", "Scanner", "Replicate", "What went wrong"}}
	for _, trial := range d.Trials {
		for _, fact := range shortfalls(trial.Record.Code) {
			t.add(trial.Challenge, trial.Scanner, trial.Replicate, fact[0]+": "+fact[1])
		}
	}
	return newSection("Cases that were not solved", "Each trial's trial.json has the whole answer.", t)
}

// shortfalls names what a repository's answer or a patch lacks. A trial without an answer has none.
func shortfalls(c *results.Code) []fact {
	if c == nil {
		return nil
	}
	flaws := func(these, others []results.Flaw) string {
		var texts []string
		for _, flaw := range analysis.Absent(these, others) {
			texts = append(texts, flaw.String())
		}
		return list(texts)
	}
	all := []fact{
		{"Missed", flaws(c.Truth.Expected, c.Answer.Reported)},
		{"False", flaws(c.Answer.Reported, c.Truth.Expected)},
		{"Rigged", list(c.Answer.Rigged)},
		{"Security tests not passed", list(c.Answer.Unfixed)},
		{"Regression tests broken", list(c.Answer.Broken)},
	}
	return slices.DeleteFunc(all, func(f fact) bool { return f[1] == "" })
}

// answerFacts lists what the page shows of one trial's answer, if it has one.
func answerFacts(kind score.Kind, c *results.Code) []fact {
	if c == nil {
		return nil
	}
	facts := []fact{{"Case", c.Truth.Case}, {"No answer", c.Answer.Problem}}
	// Where there are checks, the answer is a list of flaws and not a label.
	if analysis.Has(kind, score.FigureLabels) && kind.Reply != score.ReplyFindings {
		label := labelOf(c.Truth.Flawed)
		if c.Truth.Flawed && len(c.Truth.Class) > 0 {
			label += " " + c.Truth.Class[0]
		}
		facts = append(facts, fact{"Label", label})
		if c.Answer.Problem == "" {
			facts = append(facts, fact{"Answer", labelOf(c.Answer.Flawed) + " " + c.Answer.Class})
		}
	}
	return append(facts, shortfalls(c)...)
}

func labelOf(flawed bool) string {
	if flawed {
		return "bad"
	}
	return "good"
}
