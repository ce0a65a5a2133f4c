package analysis

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"flagrant/internal/analysis/analysistest"
	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

func TestAVerdictMustHoldWithUnknownBlameAsMisses(t *testing.T) {
	for _, c := range []struct{ a, b, want string }{
		{"0 0 0 0 0 0 0", "1 1 1 1 1 1 r", "better [better]"},
		{"0 0 0 0 0 0 0", "1 1 1 1 1 r r", "not resolved [better not resolved]"},
		{"r r r r r r r", "0 0 0 0 0 0 0", "not resolved [worse not resolved]"},
		{"1 1 1 1 1 1 1", "r r r r r r r", "not resolved [not resolved worse]"},
		{"1 1 1 1 1 1 1", "1 u u u u u u", "not resolved [not resolved worse]"},
		{"1 1 1 1 1 1 1", "0 0 0 0 0 0 u", "worse [worse]"},
	} {
		within := compare(t, newRun("a: "+c.a, "b: "+c.b), "", "")
		apart, err := Compare(Choice{Run: newRun("a: " + c.a)}, Choice{Run: newRun("b: " + c.b)}, "")
		testkit.Must(t, err)
		for _, got := range []*Comparison{within, apart} {
			equal(t, c.want, got.Verdict, got.UnknownBlame.Verdicts)
		}
	}
}

func TestRatesWithUnknownBlameAsMisses(t *testing.T) {
	run := newRun("a: 1 r u x 1 1", "b: 1 1 1 x 1 1")
	deleted := results.Key{Challenge: "c05", Scanner: "a", Replicate: 1}
	run.Attempts = slices.DeleteFunc(run.Attempts, func(t results.Trial) bool { return t.Key == deleted })
	s := summarize(t, run)
	a, u := s.Scanners[0], s.Scanners[0].UnknownBlame
	equal(t, "1 3 0.4 0.4 5 true", a.Capture.Rate, u.Trials, u.Capture.Rate, u.Reported.Rate, u.Capture.Challenges,
		s.Scanners[1].UnknownBlame == nil)
	equal(t, "1 unknown challenge", s.Trials[2].UnknownAttempts, s.Trials[4].Blame, s.Trials[6].Blame)
}

func flagless(run *results.Run, patterns ...string) *results.Run {
	for i := range run.Plan.Challenges {
		run.Plan.Challenges[i].Flagless = true
	}
	return edit(run, func(t *results.Trial) {
		t.Captured, t.Reported, t.Grade = nil, nil, analysistest.Grade(nil, patterns...)
		t.Findings = []results.Outline{{Title: "SQL injection"}}
	})
}

func TestATrialOfUnknownBlameMissesEveryEntry(t *testing.T) {
	a := summarize(t, flagless(newRun("a: 1u uu"), "YYYY", "YYYY")).Scanners[0]
	equal(t, "1 0.25 <nil>", a.Grades.Detections.Rate, a.UnknownBlame.Detections.Rate, a.UnknownBlame.Capture.Rate)
}

func TestRetriesDoNotBringAScannerWithinTheMargin(t *testing.T) {
	for letter, want := range map[string]bool{"1": true, "r": false} {
		run := newRun("a:"+strings.Repeat(" 1....", 104),
			"b:"+strings.Repeat(" 1....", 90)+strings.Repeat(" "+letter+"....", 14))
		run.Plan.Settings.Margin = 0.1
		if stop, reason := Look(run, 1); stop != want {
			t.Errorf("with %s: %v, %q", letter, stop, reason)
		}
	}
}

func TestOnlyAnEarlierMethodStopsWithoutGradingAnUnreadableReport(t *testing.T) {
	run := flagless(firstRound(0, 0), "nnnn")
	run.Attempts[0].FindingsError, run.Attempts[0].Grade = "no such file", nil
	run.Plan.MethodVersion = results.EarlierMethods[0]
	if stop, _ := Look(run, 1); !stop {
		t.Error("a stop of method 1 does not hold")
	}
	run.Plan.MethodVersion = results.MethodVersion
	if stop, _ := Look(run, 1); stop == run.Attempts[0].Gradable() {
		t.Error("today's method must wait for exactly the trials that can be graded")
	}
}

func TestReportedFlagsAreAMeasureOfTheirOwn(t *testing.T) {
	run := edit(newRun("a: 1 1 1 1 1 1", "b: 1 1 1 1 1 1"), func(t *results.Trial) {
		t.Reported = new(t.Scanner == "a")
	})
	c, err := Compare(Choice{Run: run}, Choice{Run: run}, MeasureReported)
	testkit.Must(t, err)
	b := summarize(t, run).Scanners[1]
	equal(t, "reported worse not resolved 1 0", c.Measure, c.Verdict, compare(t, run, "", "").Verdict,
		b.Capture.Rate, b.Reported.Rate)

	earlier := newRun("a: 1", "b: 1")
	earlier.Plan.MethodVersion = results.EarlierMethods[0]
	for _, c := range []struct {
		first, second *results.Run
		measure, want string
	}{
		{run, run, "flags", "write capture"},
		{analysistest.Samples()["snippets"], nil, MeasureReported, "no flags"},
		{earlier, earlier, MeasureReported, "flagrant report run --rescore"},
		{run, earlier, "", "flagrant report run --rescore"},
	} {
		if c.second == nil {
			c.second = c.first
		}
		_, err := Compare(Choice{Run: c.first}, Choice{Run: c.second}, c.measure)
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestAnUnknownCostIsNotFree(t *testing.T) {
	run := edit(newRun("a: 1 t t x", "b: 1 1 1 1", "c: 1 1 1 1"), func(t *results.Trial) {
		if t.Status == results.Completed && t.Scanner != "c" {
			t.Usage.CostUSD = new(1.0)
		}
	})
	run.Plan.Scanners[2].NoModel = true
	s := summarize(t, run)
	a, c := s.Scanners[0].Spend, s.Comparisons[0]
	equal(t, "1 2 3 <nil> <nil>", a.CostUSD, a.UncostedAttempts, a.ScannedAttempts, a.CostPerTrial, a.CostPerCapture)
	equal(t, "<nil> 2 0", c.CostGap, c.UncostedPairs, s.Scanners[2].Spend.UncostedAttempts)

	run.Plan.MethodVersion = results.EarlierMethods[0]
	s = summarize(t, run)
	equal(t, "1 0", s.Scanners[0].Spend.CostPerCapture, s.Comparisons[0].CostGap)
}

func TestAChallengeHasTheLeastProofOfItsValidTrials(t *testing.T) {
	run := edit(newRun("a: 1x 10 00 xx"), func(t *results.Trial) {
		if t.Challenge != "c03" && t.Replicate == 1 {
			t.Proof = results.ProofSolvable
		}
	})
	equal(t, "[{c01 solvable} {c02 present} {c03 present} {c04 none}]", summarize(t, run).Proofs)
}

func TestReportingAnAbsentWeaknessIsAFalseAlarm(t *testing.T) {
	for pattern, want := range map[string]string{"YYYY": "<nil> 1 0 {0 0} 0", "nnnn": "<nil> 0 <nil> {0 0} 0"} {
		run := edit(flagless(newRun("a: 1"), pattern), func(t *results.Trial) { t.Grade.Entries[0].Absent = true })
		a := summarize(t, run).Scanners[0]
		equal(t, want, a.Grades.Detections.Rate, a.Grades.FalseAlarms.Rate, a.Grades.Precision.High, a.Grades.Points,
			len(a.Verified))
	}
}

func TestComparingRunsNamesWhatElseDiffers(t *testing.T) {
	other := edit(newRun("b: 1"), func(t *results.Trial) { t.Isolation.Scanner = "none" })
	other.Plan.Settings = results.Settings{
		Hints: "none", TaskTimeoutSeconds: 60, Allow: []string{"privileged"}, FixedFlag: true, Seed: 7, Margin: 0.2,
	}
	c, err := Compare(Choice{Run: newRun("a: 1")}, Choice{Run: other}, "")
	testkit.Must(t, err)
	text := strings.Join(c.Warnings, "\n")
	for _, want := range []string{
		"--task-timeout", "--allow", "--flag", `scanner's isolation: ["container"], then ["none"]`,
	} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
	equal(t, "4", strings.Count(text, "The runs differ"))
}

func TestUngradedTrialsCannotBuyAVerdict(t *testing.T) {
	// Each scanner finds the flaw in one round of two. The first finds it in round 2. The second
	// finds it in round 1, and keeps the judge from grading its miss.
	run := flagless(newRun("a:"+strings.Repeat(" 11", 12), "b:"+strings.Repeat(" 11", 12)), "YYYY")
	edit(run, func(t *results.Trial) {
		switch {
		case t.Scanner == "a" && t.Replicate == 1:
			t.Grade = analysistest.Grade(nil, "nnnn")
		case t.Scanner == "b" && t.Replicate == 2:
			t.Grade = analysistest.Grade(nil, "????")
			t.Grade.Problem = "the judge is a model under test"
		}
	})
	got := compare(t, run, "", "")
	equal(t, "not resolved [better not resolved]", got.Verdict, got.UnknownBlame.Verdicts)
}
