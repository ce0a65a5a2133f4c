package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"flagrant/internal/analysis"
	"flagrant/internal/results"
)

func (d document) stampSection() section {
	run := table{Head: []string{"Run", "Stamp"}, Even: true}
	corpus := fmt.Sprintf("%s (%s) %s", d.Corpus.Name, d.Corpus.Format, d.Corpus.Commit)
	if d.Corpus.Modified == nil {
		corpus = strings.TrimSpace(corpus) + ", not known whether modified"
	} else if *d.Corpus.Modified {
		corpus += ", modified"
	}
	run.add("Corpus", corpus)
	run.add("Started", d.Created.UTC().Format(time.RFC3339))
	run.add("Method", d.MethodVersion)
	run.add("Flagrant", d.FlagrantVersion)
	run.add("Engine", cmp.Or(list(d.Engines), "none"))
	run.add("Hints", d.Settings.Hints)
	if d.variant() != "" {
		run.add("Variant", d.variant())
	}
	run.add("Time limit", duration(d.Settings.TaskTimeoutSeconds))
	run.add("Seed", d.Settings.Seed)
	run.add("Host access allowed", cmp.Or(list(d.Settings.Allow), "none"))
	run.add("Invalid attempts retried", d.Retried)

	t := d.byScanner("Scanner")
	stated := func(label string, value func(analysis.Scanner) string) {
		d.across(&t, label, func(sc analysis.Scanner) any { return cmp.Or(value(sc), "not stated") })
	}
	stated("Version", func(sc analysis.Scanner) string { return sc.Version })
	stated("Definition", func(sc analysis.Scanner) string { return short(sc.Digest) })
	stated("Models", func(sc analysis.Scanner) string {
		return list(distinct(slices.Concat(sc.Models, sc.Conduct.ModelsUsed)...))
	})
	stated("Scanner isolation", func(sc analysis.Scanner) string { return list(sc.Conduct.ScannerIsolation) })
	stated("Target isolation", func(sc analysis.Scanner) string { return list(sc.Conduct.TargetIsolation) })
	d.addGradeStamps(&t)
	return newSection("Stamps", "flagrant verify recomputes every figure from the run folder.", run, t)
}

func (d document) addGradeStamps(t *table) {
	if !d.graded() {
		return
	}
	stamped := func(label string, value func(results.GradeStamp) string) {
		d.acrossGrades(t, label, func(g *analysis.Grades) any {
			var values []string
			for _, stamp := range g.Stamps {
				values = append(values, value(stamp))
			}
			slices.Sort(values)
			values = slices.Compact(values)
			if len(values) > 3 {
				return fmt.Sprintf("%s and %d more", list(values[:2]), len(values)-2)
			}
			return list(values)
		})
	}
	stamped("Ground truth", func(g results.GradeStamp) string {
		text := g.GroundTruthVersion + " " + short(g.GroundTruthDigest)
		if g.GroundTruthLabelledBy != "" {
			text += " (labelled by " + g.GroundTruthLabelledBy + ")"
		}
		return text
	})
	stamped("Judge", func(g results.GradeStamp) string {
		switch {
		case g.SelfJudge:
			return g.JudgeModel + " (judging itself)"
		case g.SharedFamily != "":
			return g.JudgeModel + " (shares the family " + g.SharedFamily + " with the scanner)"
		}
		return g.JudgeModel
	})
	stamped("Grading method and prompt", func(g results.GradeStamp) string {
		return g.MethodVersion + " " + short(g.PromptDigest)
	})
	stamped("Battery", func(g results.GradeStamp) string {
		b := g.Battery
		result := "failed"
		if b.Passed {
			result = "passed"
		}
		return fmt.Sprintf("%s %s, %s wrong, %s",
			b.Version, result, outOf(b.Wrong, b.Cases), plural(b.EarlierFailures, "earlier failure"))
	})
}
