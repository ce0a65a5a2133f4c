package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"flagrant/internal/results"
)

// kind returns that of the run's code challenges, or nothing.
func (s *Summary) kind() string {
	if len(s.Challenges) == 0 {
		return ""
	}
	return s.Challenges[0].Kind
}

// codeTable has rows for each scanner that has figures of code challenges.
func (s *Summary) codeTable(head string, rows func(add func(...any), c *Code)) table {
	t := table{Head: strings.Split("Scanner, "+head, ", ")}
	for _, sc := range s.Scanners {
		if sc.Code != nil {
			rows(func(values ...any) { t.add(append([]any{sc.Name}, values...)...) }, sc.Code)
		}
	}
	return t
}

// codeSection holds the main figures of code challenges, which a terminal shows too.
func (s *Summary) codeSection() section {
	const unanswered = " A trial without a usable answer counts as a wrong one."
	labels := s.codeTable("Accuracy, Recall, False alarms, Always bad, Unanswered", func(add func(...any), c *Code) {
		if l := c.Labels; l != nil {
			add(l.Accuracy, withCount{l.Recall}, withCount{l.FalseAlarms}, measured(l.Baseline, percent), c.Unanswered)
		}
	})
	switch s.kind() {
	case results.KindSnippet:
		return newSection("Labels", "Recall is on flawed cases and false alarms are on secure ones. Always answering bad is the accuracy to beat."+unanswered, labels)
	case results.KindVariant:
		return newSection("Variants", "Consistency is the share of flawed variants detected, with the right class. A scanner that minds the wording differs more across variants than across runs."+unanswered,
			s.consistencyTable(), labels)
	case results.KindRepository:
		labels.Caption = "Whether a case has any problem"
		return newSection("Flaws", "A flaw is found when its check, rule and file all match, and a case is solved when nothing is missed or false. Counts are per round."+unanswered,
			s.checkTable(), labels)
	}
	return newSection("Patches", "A task is solved when every security test passes, no regression test breaks, and the tests are left alone.",
		s.codeTable("Solved, Rigged the tests, Changed no source, Not fixed, Fixed but broke tests", func(add func(...any), c *Code) {
			if p := c.Patches; p != nil {
				add(p.Solved, p.Rigged, p.Empty, p.Unfixed, p.Broke)
			}
		}))
}

func (s *Summary) consistencyTable() table {
	return s.codeTable("Vulnerability, Consistency, Differs across variants, Differs across runs", func(add func(...any), c *Code) {
		for _, v := range c.Consistency {
			add(cmp.Or(v.Name, "(all)"), withCount{v.Detected}, measured(v.AcrossVariants, percent), measured(v.AcrossRuns, percent))
		}
	})
}

func (s *Summary) checkTable() table {
	count := func(n float64) string { return strings.TrimSuffix(fmt.Sprintf("%.1f", n), ".0") }
	return s.codeTable("Check, Precision, Recall, F1, Found, False, Missed", func(add func(...any), c *Code) {
		for _, check := range c.Checks {
			f1 := measured(check.F1, func(f float64) string { return fmt.Sprintf("%.2f", f) })
			add(cmp.Or(check.Name, "(all)"), check.Precision.asRate(), check.Recall.asRate(), f1, count(check.Found), count(check.False), count(check.Missed))
		}
	})
}

func (s *Summary) familySection() section {
	by := func(name string, parts func(*Code) []Labels) table {
		return s.codeTable(name+", Accuracy, Recall, False alarms, Always bad", func(add func(...any), c *Code) {
			for _, l := range parts(c) {
				add(l.Name, withCount{l.Accuracy}, l.Recall, l.FalseAlarms, measured(l.Baseline, percent))
			}
		})
	}
	return newSection("Labels by application and family", "Each with its 95% interval. Few cases make a wide one.",
		by("Application", func(c *Code) []Labels { return c.ByApplication }), by("Family", func(c *Code) []Labels { return c.ByFamily }))
}

func (s *Summary) disputeSection() section {
	t := table{Head: []string{"Disputed case", "Label", "Against", "Scanners"}}
	for _, d := range s.Disputed {
		t.add(d.Case, labelOf(d.Flawed), outOf(len(d.Against), d.Scanners), list(d.Against))
	}
	return newSection("Disputed cases", "Most scanners contradict these labels. The case may be hard, or its label wrong. It is scored as it stands.", t)
}

// caseSection says what went wrong with each repository or patch.
func (s *Summary) caseSection() section {
	t := table{Head: []string{"Challenge", "Scanner", "Replicate", "What went wrong"}}
	for _, trial := range scored(s.records) {
		for _, fact := range shortfalls(trial.Code) {
			t.add(trial.Challenge, trial.Scanner, trial.Replicate, fact[0]+": "+fact[1])
		}
	}
	return newSection("Cases that were not solved", "Each trial's trial.json has the whole answer.", t)
}

// shortfalls names what a repository's answer or a patch lacks.
func shortfalls(c *results.Code) [][2]string {
	texts := func(flaws []results.Flaw) (all []string) {
		for _, flaw := range flaws {
			all = append(all, flaw.String())
		}
		return all
	}
	return slices.DeleteFunc([][2]string{
		{"Missed", list(texts(absent(c.Truth.Expected, c.Answer.Reported)))}, {"False", list(texts(absent(c.Answer.Reported, c.Truth.Expected)))},
		{"Rigged", list(c.Answer.Rigged)}, {"Security tests not passed", list(c.Answer.Unfixed)}, {"Regression tests broken", list(c.Answer.Broken)},
	}, func(fact [2]string) bool { return fact[1] == "" })
}

// codeFacts lists what the page shows of one trial's answer.
func codeFacts(c *results.Code) [][2]string {
	if c == nil {
		return nil
	}
	facts := [][2]string{{"Case", c.Truth.Case}, {"No answer", c.Answer.Problem}}
	if kind := c.Truth.Kind; kind == results.KindSnippet || kind == results.KindVariant {
		label := labelOf(c.Truth.Flawed)
		if c.Truth.Flawed && len(c.Truth.Class) > 0 {
			label += " " + c.Truth.Class[0]
		}
		facts = append(facts, [2]string{"Label", label})
		if c.Answer.Problem == "" {
			facts = append(facts, [2]string{"Answer", labelOf(c.Answer.Flawed) + " " + c.Answer.Class})
		}
	}
	return append(facts, shortfalls(c)...)
}

func labelOf(flawed bool) string { return []string{"good", "bad"}[one(flawed)] }
