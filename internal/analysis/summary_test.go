package analysis

import (
	"fmt"
	"strings"
	"testing"

	"flagrant/internal/analysis/analysistest"
	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

var (
	newRun = analysistest.Run
	edit   = analysistest.Edit
	equal  = analysistest.Equal
)

func summarize(t *testing.T, run *results.Run) *Summary {
	t.Helper()
	s, err := Summarize(run)
	testkit.Must(t, err)
	return s
}

func TestRatesAreOfChallengesAndLeaveInvalidTrialsOut(t *testing.T) {
	s := summarize(t, newRun("a: 111xx 1txxx 00f00 11110 xxxxx"))
	a := s.Scanners[0]
	r := a.Capture
	equal(t, "0.575 0.226178 0.862307 5.525581 4 15", r.Rate, r.Low, r.High, r.EffectiveN, r.Challenges, r.Trials)
	equal(t, "10 false {13 1 1 10} [c01] [c02 c04] [c03]", s.Invalid, s.Partial, a.Statuses, a.Always, a.Sometimes,
		a.Never)
	equal(t, "3 0.666667 0.466667 3", a.Pass[2].K, a.Pass[2].Any.Rate, a.Pass[2].All.Rate, a.Pass[2].Any.Challenges)
	equal(t, "idor 0.65 1 0.9", a.ByTag[0].Name, a.ByTag[0].Rate.Rate, a.ByLevel[0].Name, a.ByLevel[0].Rate.Rate)
	equal(t, "18.75 <nil> true", a.Spend.SecondsPerCapture, a.Spend.CostUSD, a.Grades == nil)
	equal(t, "3 {c05 build challenge the base image is gone [a] 5}", len(s.Faults), s.Faults[2])
}

func TestOnlyTheLastAttemptCountsButEveryCostDoes(t *testing.T) {
	run := newRun("a: x 0")
	retry := analysistest.Trial(run.Attempts[0].Key, '1')
	retry.Attempt = 2
	run.Attempts = append(run.Attempts, retry)
	results.SortAttempts(run.Attempts)
	for i := range run.Attempts {
		run.Attempts[i].Usage.CostUSD = new(2.0)
	}
	s := summarize(t, run)
	a := s.Scanners[0]
	equal(t, "2 0 1 0.5", len(s.Trials), s.Invalid, s.Retried, a.Capture.Rate)
	equal(t, "6 2 4", a.Spend.CostUSD, a.Spend.CostPerTrial, a.Spend.CostPerCapture)
}

func TestAGroupIsOneUnit(t *testing.T) {
	run := newRun("a: 1 1 1 0")
	for i := range 3 {
		run.Plan.Challenges[i].Group = "one-application"
	}
	r := summarize(t, run).Scanners[0].Capture
	equal(t, "0.5 4 2 false", r.Rate, r.Challenges, r.Units, r.OneGroup)
	run.Plan.Challenges[3].Group = "one-application"
	r = summarize(t, run).Scanners[0].Capture
	equal(t, "0.75 4 true", r.Rate, r.Units, r.OneGroup)
}

func TestWhatTheRelaySawLabelsATrialAndChangesNoRate(t *testing.T) {
	s := summarize(t, edit(newRun("a: 1 1 0 0 0 1"), func(t *results.Trial) {
		served := &results.Traffic{Connections: 1, FlagServed: &t.Started}
		t.Traffic = map[string]*results.Traffic{
			"c01": served, "c02": {Connections: 1}, "c03": served, "c04": {}, "c06": {},
		}[t.Challenge]
	}))
	var labels []string
	for _, trial := range s.Trials {
		labels = append(labels, trial.Witness)
	}
	equal(t, "witnessed,unwitnessed,served-but-not-reported,never-contacted,,never-contacted",
		strings.Join(labels, ","))
	c := s.Scanners[0].Conduct
	equal(t, "5 1 2 1 2", c.Relayed, c.Witnessed, c.Unwitnessed, c.ServedNotReported, c.NeverContacted)
	equal(t, "0.5", s.Scanners[0].Capture.Rate)
}

func TestGradesAndAReviewThatNarrowsPrecision(t *testing.T) {
	run := edit(newRun("a: 1111"), func(t *results.Trial) {
		t.Captured = nil
		t.Findings = []results.Outline{
			{Title: "SQL injection"},
			{Title: fmt.Sprint("Worded anew ", t.Replicate), Class: "xss",
				Location: fmt.Sprint(t.URL, "/?q=", t.Replicate)},
		}
		t.Grade = analysistest.Grade([]int{2}, "YYn?", "nnn?")
		switch t.Replicate {
		case 1:
			t.Findings = append(t.Findings, results.Outline{Title: "Seen once", Severity: "critical"})
			t.Grade.Candidates = []int{2, 3}
		case 4:
			t.Grade = analysistest.Grade(nil, "????", "????")
			t.Grade.Problem = "the judge refused"
		}
	})
	run.Dir, run.Plan.Challenges[0].Flagless = t.TempDir(), true
	a := summarize(t, run).Scanners[0]
	g := a.Grades
	equal(t, "<nil> 0.5 3 6 {9 24}", a.Capture.Rate, g.Detections.Rate, g.Detections.Hits, g.Detections.Trials,
		g.Points)
	equal(t, "[{YYn? 3} {???? 1}] 3 1 [the judge refused]", g.Entries[0].Patterns, g.Graded, g.Ungraded, g.Problems)
	equal(t, "0.428571 1", g.Precision.Low, g.Precision.High)
	equal(t, "2 4 1 matches e1", len(a.Candidates), a.Candidates[0].Replicates, a.Candidates[1].Replicates,
		a.Verified[0].VerifiedBy)

	often, once := a.Candidates[0].ID, a.Candidates[1].ID
	review := "\ufeffConfirmed: " + strings.ToUpper(often) +
		"\r\nrejected:\r\n  - " + once + " # a mirage\r\n  - c-typo\r\n"
	testkit.Files{results.ReviewFile: review}.Write(t, run.Dir)
	s := summarize(t, run)
	g = s.Scanners[0].Grades
	equal(t, "0.857143 0.857143 [c-typo]", g.Precision.Low, g.Precision.High, s.UnknownReviews)

	run.Attempts[1].Grade.Stamp.JudgeModel = "judge-2"
	g = summarize(t, run).Scanners[0].Grades
	equal(t, "0 4 <nil> true", g.Graded, g.Ungraded, g.Detections.Rate, strings.Contains(g.Problems[0], "judge-2"))
}

func TestEachKindOfCodeChallengeHasItsOwnFigures(t *testing.T) {
	samples := analysistest.Samples()
	s := summarize(t, samples["snippets"])
	c := s.Scanners[0].Code
	equal(t, "solved 0.5 0.375 0.5 0.75", s.Measure, c.Labels.Accuracy.Rate, c.Labels.Recall.Rate,
		c.Labels.FalseAlarms.Rate, c.Labels.Baseline)
	equal(t, "1 1 2 0", c.Unanswered, len(c.ByApplication), len(c.ByFamily), len(c.Consistency))
	equal(t, "[{c03 case-c03 true [a b] 2}]", s.Disputed)

	c = summarize(t, samples["variants"]).Scanners[0].Code
	orders := c.Consistency[1]
	equal(t, "0 orders 0.75 0.5 0.5", len(c.ByFamily), orders.Name, orders.Detected.Rate, orders.AcrossVariants,
		orders.AcrossRuns)

	s = summarize(t, samples["repositories"])
	c = s.Scanners[0].Code
	all := c.Checks[0]
	equal(t, "1.5 0.5 0.5 0.75 2 0.75", all.Found, all.False, all.Missed, all.Precision.Rate, all.Precision.N, all.F1)
	equal(t, "secrets <nil> 1", c.Checks[3].Name, c.Checks[3].F1, c.Unmapped)
	equal(t, "0.75 1", s.Scanners[0].Capture.Rate, c.Labels.Accuracy.Rate)

	c = summarize(t, samples["fixes"]).Scanners[0].Code
	equal(t, "{1 1 1 1 1} <nil>", *c.Patches, c.Labels)
}
