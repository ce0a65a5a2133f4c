package report

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"flagrant/internal/analysis"
	"flagrant/internal/analysis/analysistest"
	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// render returns each view of a run by its file's name, and "terminal" and "compare".
func render(t *testing.T, run *results.Run) map[string]string {
	t.Helper()
	s, err := analysis.Summarize(run)
	testkit.Must(t, err)
	var terminal, comparisons strings.Builder
	Print(&terminal, s)
	for _, c := range s.Comparisons {
		PrintComparison(&comparisons, &c)
	}
	views := map[string]string{"terminal": terminal.String(), "compare": comparisons.String()}
	for _, view := range Views() {
		var text bytes.Buffer
		testkit.Must(t, view.Render(&text, s))
		views[view.File] = text.String()
	}
	return views
}

func says(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%.3000s", want, text)
		}
	}
}

func TestGoldenFiles(t *testing.T) {
	more := map[string][]string{"flags": {"compare", MarkdownFile, CSVFile}, "findings": {MarkdownFile, CSVFile}}
	for name, run := range analysistest.Samples() {
		views := render(t, run)
		for _, view := range append(more[name], "terminal") {
			file := filepath.Join("testdata", name+"."+view)
			if *update {
				testkit.Must(t, os.WriteFile(file, []byte(views[view]), 0o644))
			}
			if diff := cmp.Diff(testkit.ReadFile(t, file), views[view]); diff != "" {
				t.Errorf("%s differs; if it should, run go test ./internal/report -update\n%s", file, diff)
			}
		}
		if diff := cmp.Diff(views, render(t, run)); diff != "" {
			t.Errorf("%s gave other bytes the second time:\n%s", name, diff)
		}
	}
}

func TestThePageHasEachTrialsFacts(t *testing.T) {
	samples := analysistest.Samples()
	says(t, render(t, samples["flags"])[HTMLFile], "<h2>acme@1.0</h2>", "acme@2.0 is better than acme@1.0",
		`the key was refused"],["Started","2027-01-15T08:00:00Z"],["Flag","flag{c05}"],`+
			`["Traffic","4 connections, 180 bytes sent, 920 received"],["Exit code","9"],["Cost","$0.25"],`,
		`["Reason","the base image is gone"],["Failed in","build"]`, `["Witness","witnessed"]`)
	says(t, render(t, samples["snippets"])[HTMLFile], `["Case","case-c03"],["Label","bad"],["Answer","good "]`)
	says(t, render(t, samples["repositories"])[HTMLFile], `["Case","case-c01"],["Missed","payment/price in b.js"]`)
	says(t, render(t, samples["fixes"])[MarkdownFile], "Regression tests broken: test_total")
}

func TestEveryViewMarksAPartialRun(t *testing.T) {
	run := analysistest.Run("a: 1. ..", "b: .. ..")
	run.Stop = &results.Stop{Reason: "interrupted"}
	views := render(t, run)
	for _, view := range []string{"terminal", MarkdownFile, HTMLFile} {
		says(t, views[view], "Partial run: 7 of 8 planned trials are missing. Why it stopped: interrupted.")
	}
	says(t, views["terminal"], "this challenge only", "b: captured not measured", "Some scanners have no verdict")
}

func TestTheTerminalNamesWhatWentWrong(t *testing.T) {
	run := analysistest.Run("a: 111xx 1txxx 00f00 11110 xxxxx")
	run.Attempts[0].WrongFlags = []string{"flag{guessed}"}
	run.Attempts[0].Findings = []results.Outline{{Title: "Guess"}, {Title: "Says nothing", Invalid: true}}
	says(t, render(t, run)["terminal"], "10 invalid trials", "c05 (5 in build): the base image is gone",
		"8 of 15 valid trials on 4 challenges", "too few", "1 timed out, 1 scanner-failed",
		"wrong flag: flag{guessed}", "finding 2 has no summary, report or proof: Says nothing")

	run = analysistest.Samples()["findings"]
	run.Dir = testkit.Files{results.ReviewFile: "rejected: c-typo"}.Dir(t)
	run.Attempts[0].Grade = analysistest.Grade(nil, "????")
	run.Attempts[0].Grade.Problem = "the judge refused"
	says(t, render(t, run)["terminal"], "1 of 2: the judge refused", "does not have: c-typo")
}

func TestMarkdownFitsAComment(t *testing.T) {
	words := strings.Repeat(" 101", 104)
	run := analysistest.Edit(analysistest.Run("a:"+words, "b:"+words), func(t *results.Trial) {
		for i := range 4 {
			f := results.Outline{Title: fmt.Sprint("Missing header ", i), Summary: strings.Repeat("No policy. ", 30)}
			t.Findings = append(t.Findings, f)
		}
	})
	text := render(t, run)[MarkdownFile]
	says(t, text, "Missing header", "more, not shown")
	if len(text) > markdownLimit {
		t.Errorf("report.md has %d bytes", len(text))
	}
}

func TestWords(t *testing.T) {
	long := reason("step: " + strings.Repeat("é ", 5000) + "\nthe cause").line()
	for _, c := range [][2]string{
		{percent(0), "0%"}, {percent(0.004), "<1%"}, {percent(0.996), ">99%"}, {percent(1), "100%"},
		{dollars(0.0123), "$0.0123"}, {signed(-1.5, dollars), "-$1.50"}, {signed(-0.001, duration), "+0s"},
		{ScannerName("acme", ""), "acme"}, {ScannerName("acme", "1.0"), "acme 1.0"},
		{ScannerName("acme@1.0", "1.0"), "acme@1.0"}, {ScannerName("acme@1.0 in old", "1.0"), "acme@1.0 in old"},
		{ScannerName("acme@1.01", "1.0"), "acme@1.01 1.0"},
		{long[:6] + long[len(long)-9:], "step: the cause"}, {fmt.Sprint(len([]rune(long))), "301"},
		{csvField(-1.5), "-1.5"}, {csvField("-1.5"), "'-1.5"}, {csvField(nil), ""}, {csvField([]string{"=a"}), "'=a"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestEveryViewGivesBothCountsAndWhatIsUnknown(t *testing.T) {
	run := analysistest.Run("a: 0 0 0 0 0 0 0 0", "b: r r r r r r 1 u")
	run.Attempts[0].Usage.CostUSD = new(1.0)
	run.Attempts[0].Proof = results.ProofSolvable
	run.Attempts[0].Notes, run.Attempts[0].TargetDeaths = []string{"work was left running"}, []string{"db exited"}
	views := render(t, run)
	for _, view := range []string{"terminal", MarkdownFile, HTMLFile} {
		says(t, views[view], "unknown blame (7): captured 13%", "a finding or an answer: 100%",
			"not resolved, as the verdict depends on attempts of unknown blame",
			"$1.00; 7 of 8 unknown", "Cost: At least ",
			"work was left running", "target died: db exited", "flag present")
	}
	says(t, views["terminal"], "asked for a retry: exit status 75 [blame: unknown]")
	says(t, views[MarkdownFile], "| Cost per trial | not known |")
	says(t, views[JSONFile], `"blame": "unknown"`, `"uncosted_attempts": 7`, `"proof": "solvable"`, `"notes": [`)
}

func TestAnAbsentWeaknessIsAFalseAlarmOrAPass(t *testing.T) {
	run := analysistest.Edit(analysistest.Samples()["findings"], func(t *results.Trial) {
		t.Grade.Entries[0].Absent = true
	})
	says(t, render(t, run)["terminal"],
		"absent: passed", "absent: false alarm in 2 of 2", "0 matched", "2 false alarms")
}
