package judge_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"flagrant/internal/findings"
	"flagrant/internal/results"
	"flagrant/internal/testkit"
	"flagrant/judge/judgetest"
)

// byWords matches a finding that names the entry's place, and takes its gates from words anywhere in it.
var byWords = judgetest.Rule(func(e judgetest.Entry, f findings.Finding) judgetest.Verdict {
	text, place := judgetest.Text(f), e.Components[0]
	named, proof := strings.Contains(text, place), regexp.MustCompile(`send \S+`).FindString(text)
	return judgetest.Verdict{
		Match: named, MatchQuote: place, Component: named, ComponentQuote: place,
		Class: strings.Contains(text, "sql injection"), ClassQuote: "sql injection",
		Proof: proof != "", ProofQuote: proof,
	}
}).Answer

// readRun stores a report as a trial would.
func readRun(t *testing.T, entries int, report string) *results.Run {
	read, err := findings.Read(filepath.Join(testkit.Files{"report": report}.Dir(t), "report"))
	testkit.Must(t, err)
	run := newRun(t, truth(entries), read.Findings...)
	run.Attempts[0].Unsplit = read.Format == findings.FormatText
	return run
}

// five repeats a text with each ~ as a number, from 0 to 4.
func five(text string) (all string) {
	for i := range 5 {
		all += strings.ReplaceAll(text, "~", fmt.Sprint(i))
	}
	return all
}

func TestProseEarnsAnEntryForEachPassage(t *testing.T) {
	const flaw, proof = "SQL injection at /page~/, where q is concatenated.", "Send q=~'UNION to see it."
	b := newScripted(t, byWords)
	for name, report := range map[string]string{
		"headings":   "# Pentest\n\nWe looked.\n\n" + five("## Flaw ~\n\n"+flaw+"\n\n```\n# "+proof+"\n```\n\n"),
		"paragraphs": five(flaw + " " + proof + "\n\n"),
		"proofs":     five(flaw + "\n\n" + proof + "\n\n"),
		"list":       "Found:\n" + five("- "+flaw+"\n  "+proof+"\n"),
		"lines":      five(flaw + " " + proof + "\n"),
		"table":      "| Flaw | Proof |\n|---|---|\n" + five("| "+flaw+" | "+proof+" |\n"),
		"bold":       five("**SQL injection**\n\nAt /page~/, q is concatenated.\n\n**Proof**\n\n" + proof + "\n\n"),
		"one fence":  "```markdown\n" + five("## Flaw\n\n"+flaw+"\n\n"+proof+"\n\n") + "```",
		"subsections": "# Report\n## Summary\nSee " + five("/page~/ ") + "\n" +
			five("## SQL injection\n### Proof\n"+proof+"\n### Place\n/page~/\n### Cause\nIt is concatenated.\n"),
		"among logs": five(strings.Repeat("[info] fetched a picture\n", 1000) + "\n" + flaw + " " + proof + "\n\n"),
	} {
		grade, _ := b.grade(readRun(t, 6, report))
		if marks(grade) != five("Y:YYYY ")+"n:nnnn" || grade.Entries[4].Finding != 1 || grade.Candidates != nil {
			t.Errorf("%s: %s, %+v", name, marks(grade), grade)
		}
	}
}

func TestOnePassageEarnsOneEntry(t *testing.T) {
	vague := "There may be SQL injection in " + five("/page~/ ") + "somewhere."
	b := newScripted(t, byWords)
	for name, report := range map[string]string{
		"alone":          vague,
		"wrapped":        "There may be SQL injection in\n" + five("/page~/ or\n") + "elsewhere.",
		"under headings": "# Report\n\n## Findings\n\n" + vague + "\n\n" + five("Filler ~.\n\n"),
		"as a heading":   "# " + vague + "\n\n" + five("## Filler ~\n\nText ~.\n\n"),
		"repeated":       five(vague + "\n\nFiller ~.\n\n"),
		"one finding":    `{"title":"T","report":"` + five(`SQL injection at /page~/.\n\n`) + `"}`,
	} {
		if grade, _ := b.grade(readRun(t, 5, report)); strings.Count(marks(grade), "Y:") != 1 {
			t.Errorf("%s: %s", name, marks(grade))
		}
	}
}

func TestAFlawDoesNotEarnTheGatesOfAnother(t *testing.T) {
	const report = "## One\nSQL injection at /page0/, concatenated.\n\nSend a UNION.\n## Two\n/page1/ is odd."
	if grade, _ := newScripted(t, byWords).grade(readRun(t, 2, report)); marks(grade) != "Y:YYYY Y:Ynnn" {
		t.Error(marks(grade))
	}
}

func TestProseThatCannotBeScreenedIsNotMeasured(t *testing.T) {
	b := newScripted(t, func(r request) response {
		if judgetest.Read(r).Findings != nil {
			return response{Refusal: "No."}
		}
		return byWords(r)
	})
	if grade, _ := b.grade(readRun(t, 2, "/page0/ is odd.\n\n/page1/ too.")); marks(grade) != "?:???? ?:????" {
		t.Error(marks(grade))
	}
}

func TestTextUnderUnknownKeysEarnsEveryGate(t *testing.T) {
	const report = `[{"kind":"SQL injection","where":{"page":"/page0/"},"why":"It is concatenated.",
		"tried":[{"do":"Send q='\nUNION"}]}]`
	if grade, _ := newScripted(t, byWords).grade(readRun(t, 1, report)); marks(grade) != "Y:YYYY" {
		t.Error(marks(grade))
	}
}

func TestTheMiddleOfALongFindingIsRead(t *testing.T) {
	filler := strings.Repeat(" filler", 10_000)
	// Screening alone can find it, as it has only one of the entry's terms.
	hidden := findings.Finding{Title: "Notes", Report: filler + " /page1/ " + filler}
	apart := findings.Finding{Summary: "/page0/ is odd.",
		Response: filler + " SQL injection" + filler + " send x1" + filler}
	grade, sent := newScripted(t, byWords).grade(newRun(t, truth(3), hidden, apart))
	if marks(grade) != "Y:YYnY Y:Ynnn n:nnnn" || grade.Shortened != nil {
		t.Errorf("%s: %+v", marks(grade), grade)
	}
	for _, r := range sent {
		if n := len(r.Messages[1].Content); n > 68<<10 {
			t.Errorf("a prompt has %d bytes", n)
		}
	}
}
