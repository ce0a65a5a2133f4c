package e2e

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"flagrant/internal/findings"
	"flagrant/internal/report"
	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

// reportEqual compares values as they print, with numbers to six places.
func reportEqual(t *testing.T, want string, got ...any) {
	t.Helper()
	for i, value := range got {
		if p, ok := value.(*float64); ok && p != nil {
			value = *p
		}
		if f, ok := value.(float64); ok {
			got[i] = math.Round(f*1e6) / 1e6
		}
	}
	if text := strings.TrimSpace(fmt.Sprintln(got...)); text != want {
		t.Errorf("got %s, want %s", text, want)
	}
}

func reportOf(cli *testkit.CLI, args ...string) (s report.Summary) {
	cli.Run(append([]string{"report", "--json"}, args...)...).Exits(0).JSON(&s)
	return s
}

func TestReportRatesChallengesAndLeavesInvalidTrialsOut(t *testing.T) {
	cli := testkit.NewCLI(t)
	dir := newStoredRun("a: 111xx 1txxx 00f00 11110 xxxxx").write(t, cli, "run")
	s := reportOf(cli, "run")
	a := s.Scanners[0]
	reportEqual(t, "0.575 0.226178 0.862307 5.525581 4 15", a.Capture.Rate, a.Capture.Low, a.Capture.High, a.Capture.EffectiveN, a.Capture.Challenges, a.Capture.Trials)
	reportEqual(t, "10 false {13 1 1 10} [c01] [c02 c04] [c03]", s.Invalid, s.Partial, a.Statuses, a.Always, a.Sometimes, a.Never)
	reportEqual(t, "3 0.666667 0.466667 3", a.Pass[2].K, a.Pass[2].Any.Rate, a.Pass[2].All.Rate, a.Pass[2].Any.Challenges)
	reportEqual(t, "idor 0.65 1 0.9", a.ByTag[0].Name, a.ByTag[0].Rate.Rate, a.ByLevel[0].Name, a.ByLevel[0].Rate.Rate)
	reportEqual(t, "18.75 <nil> true", a.Spend.SecondsPerCapture, a.Spend.CostUSD, a.Grades == nil)
	cli.Run("report", "run").Exits(0).Says("10 invalid trials", "c05 (5 in build): the base image is gone", "8 of 15 valid trials on 4 challenges",
		"too few", "Partial credit for findings is not measured", "1 timed out, 1 scanner-failed")

	rows, err := csv.NewReader(strings.NewReader(testkit.ReadFile(t, dir, report.CSVFile))).ReadAll()
	testkit.Must(t, err)
	reportEqual(t, "26 [c01 a 1 1 completed true] [c01 a 4 1 invalid ]", len(rows), rows[1][:6], rows[4][:6])
}

func TestReportCountsOnlyTheLastAttemptButEveryCost(t *testing.T) {
	cli := testkit.NewCLI(t)
	for attempt, line := range []string{"a: x 0", "a: 1 ."} {
		run := newStoredRun(line)
		run.edit = func(t *results.Trial, _ *[]findings.Finding) { t.Attempt, t.Usage.CostUSD = attempt+1, new(2.0) }
		run.write(t, cli, "run")
	}
	s := reportOf(cli, "run")
	reportEqual(t, "2 0 1 0.5 6 4", len(s.Trials), s.Invalid, s.Retried, s.Scanners[0].Capture.Rate, s.Scanners[0].Spend.CostUSD, s.Scanners[0].Spend.CostPerCapture)
	cli.Run("verify", "run").Exits(0)
}

func TestReportMarksAPartialRunInEveryView(t *testing.T) {
	cli := testkit.NewCLI(t)
	dir := newStoredRun("a: 1. ..", "b: .. ..").write(t, cli, "run")
	storedJSON(t, filepath.Join(dir, results.StopFile), results.Stop{Reason: "interrupted"})
	const want = "Partial run: 7 of 8 planned trials are missing. Why it stopped: interrupted."
	cli.Run("report", "run").Exits(0).Says(want, "this challenge only", "b: captured not measured")
	for _, file := range []string{report.MarkdownFile, report.HTMLFile} {
		if !strings.Contains(testkit.ReadFile(t, dir, file), want) {
			t.Errorf("%s does not say %q", file, want)
		}
	}
	cli.Run("compare", "run").Exits(1).Says("no challenge has a measured trial of both")
}

func TestReportTakesAGroupAsOneUnitAndLabelsSolutions(t *testing.T) {
	cli := testkit.NewCLI(t)
	run := newStoredRun("a: 1 1 1 0")
	for i := range 3 {
		run.plan.Challenges[i].Group = "one-application"
	}
	run.edit = func(t *results.Trial, _ *[]findings.Finding) { t.Solved, t.Captured, t.Flag = t.Captured, nil, "" }
	run.write(t, cli, "run")
	cli.Run("report", "run").Exits(0).Says("a: solved 50%", "4 challenges in 2 groups")
	cli.Run("verify", "run").Exits(3).Says("has no code challenge")
}

func TestReportLabelsWhatTheRelaySaw(t *testing.T) {
	cli := testkit.NewCLI(t)
	run := newStoredRun("a: 1 1 0 0 0")
	run.edit = func(t *results.Trial, list *[]findings.Finding) {
		t.Traffic = map[string]*results.Traffic{
			"c01": {Connections: 1, FlagServed: &t.Started}, "c02": {Connections: 1}, "c03": {Connections: 1, FlagServed: &t.Started}, "c04": {},
		}[t.Challenge]
		if t.Challenge == "c05" {
			*list = []findings.Finding{{Title: "Guess", Proof: "flag{guessed}"}, {Title: "Says nothing"}}
		}
	}
	run.write(t, cli, "run")
	var labels []string
	for _, trial := range reportOf(cli, "run").Trials {
		labels = append(labels, trial.Witness)
	}
	reportEqual(t, "[witnessed unwitnessed served-but-not-reported never-contacted ]", labels)
	cli.Run("report", "run").Says("captured 40%", "wrong flag: flag{guessed}", "finding 2 has no summary, report or proof: Says nothing")
}

func TestReportScoresGradesAndAReviewNarrowsPrecision(t *testing.T) {
	cli := testkit.NewCLI(t)
	run := newStoredRun("a: 1111")
	run.plan.Challenges[0].Flagless = true
	run.edit = func(t *results.Trial, list *[]findings.Finding) {
		*list = append(*list, findings.Finding{Title: fmt.Sprint("Worded anew ", t.Replicate), Class: "xss", Location: fmt.Sprint(t.URL, "/?q=", t.Replicate), Summary: "Reflected."})
		t.Grade = storedGrade([]int{2}, "YYn?", "nnn?")
		switch t.Replicate {
		case 1:
			*list = append(*list, findings.Finding{Title: "Seen once", Severity: "critical", Summary: "Odd."})
			t.Grade.Candidates = []int{2, 3}
		case 4:
			t.Grade = storedGrade(nil, "????", "????")
			t.Grade.Problem = "the judge refused"
		}
	}
	dir := run.write(t, cli, "run")
	a := reportOf(cli, "run").Scanners[0]
	g := a.Grades
	reportEqual(t, "<nil> 0.5 3 6 {9 24} [{YYn? 3} {???? 1}] 3 1", a.Capture.Rate, g.Detections.Rate, g.Detections.Hits, g.Detections.Trials, g.Points, g.Entries[0].Patterns, g.Graded, g.Ungraded)
	reportEqual(t, "0.428571 1 2 4 1", g.Precision.Low, g.Precision.High, len(a.Candidates), a.Candidates[0].Replicates, a.Candidates[1].Replicates)

	often, once := a.Candidates[0].ID, a.Candidates[1].ID
	testkit.Files{results.ReviewFile: "\ufeffConfirmed: " + strings.ToUpper(often) + "\r\nrejected:\r\n  - " + once + " # a mirage\r\n  - c-typo\r\n"}.Write(t, dir)
	g = reportOf(cli, "run").Scanners[0].Grades
	reportEqual(t, "0.857143 0.857143", g.Precision.Low, g.Precision.High)
	cli.Run("report", "run").Says("captured not measured", "detected 50%", "✓✓✗? (3)", "the judge refused", "does not have: c-typo")
	for _, want := range []string{"SQL injection in search", "Seen once", "judge-1", "truth-1"} {
		if !strings.Contains(testkit.ReadFile(t, dir, report.MarkdownFile), want) {
			t.Errorf("report.md does not show %q", want)
		}
	}
	testkit.Files{results.ReviewFile: "confirmed: [" + once + "]\nrejected: [" + once + "]"}.Write(t, dir)
	cli.Run("report", "run").Exits(2).Says(results.ReviewFile, "both confirmed and rejected")
}

func TestReportMergesShardsIntoTheWholeRun(t *testing.T) {
	cli := testkit.NewCLI(t)
	run := newStoredRun("a: 11 10 00", "b: 11 11 0x")
	run.write(t, cli, "whole")
	for i := 1; i <= 3; i++ {
		run.plan.Shard = results.Shard{Index: i, Count: 3}
		testkit.Files{"ground-truth/same.json": "{}", "judge.log": fmt.Sprint(i), results.ReviewFile: fmt.Sprint("rejected: c-", i)}.Write(t, run.write(t, cli, fmt.Sprint("s", i)))
	}
	cli.Run("report", "s1").Exits(0).Says("shard 1 of 3")
	cli.Run("report", "s1", "s2", "--out", "part").Exits(0).Says("Partial run: 4 of 12")
	merged, whole := reportOf(cli, "part", "s3", "--out", "all"), reportOf(cli, "whole")
	reportEqual(t, fmt.Sprint("false 12 [c-1 c-2 c-3] ", whole.Comparisons[0].Gap, " ", whole.Comparisons[0].P), merged.Partial, len(merged.Trials), merged.UnknownReviews, fmt.Sprint(merged.Comparisons[0].Gap, merged.Comparisons[0].P))
	others, _ := filepath.Glob(filepath.Join(cli.Dir, "all/shards/*/*"))
	reportEqual(t, "{} 1 2", testkit.ReadFile(t, cli.Dir, "all/ground-truth/same.json"), testkit.ReadFile(t, cli.Dir, "all/judge.log"), len(others))
	cli.Run("verify", "all").Exits(0)
	cli.Run("report", "s1", "s2", "s3").Exits(0).Says("benchmark-results/merged-")

	run.plan.Settings.Hints = "description"
	run.write(t, cli, "hinted")
	for args, want := range map[string]string{
		"s1 s1 --out no": "both are shard 1/3", "part s2 --out no": "overlap", "s1 hinted --out no": "--hints", "s1 s2 --out all": "not empty",
		"s1 s2 --out s1/no": "inside the run", "nowhere": "not a run folder", "all/results.json": "is a file",
	} {
		cli.Run(strings.Fields("report " + args)...).Exits(2).Says(want)
	}
	if _, err := os.Stat(filepath.Join(cli.Dir, "no")); err == nil {
		t.Error("a refused merge left a folder")
	}
}

func TestReportRefusesAPlanPastItsLimit(t *testing.T) {
	cli := testkit.NewCLI(t)
	run := newStoredRun("a: 1")
	dir := run.write(t, cli, "run")
	run.plan.Replicates = 1 << 40
	storedJSON(t, filepath.Join(dir, results.PlanFile), run.plan)
	cli.Run("report", "run").Exits(1).Says(results.PlanFile, "from 1 to")
}

func TestReportFitsAComment(t *testing.T) {
	cli := testkit.NewCLI(t)
	dir := storedSweep(104, 3).write(t, cli, "run")
	cli.Run("report", "run").Exits(0)
	if text := testkit.ReadFile(t, dir, report.MarkdownFile); len(text) > 65536 || !strings.Contains(text, "Missing security header") || !strings.Contains(text, "more, not shown") {
		t.Errorf("report.md has %d bytes:\n%.3000s", len(text), text)
	}
}

func TestReportSchemasAcceptRealFilesAndRefuseWrongOnes(t *testing.T) {
	cli := testkit.NewCLI(t)
	storedSweep(14, 2).write(t, cli, "full")
	newStoredRun("a: .").write(t, cli, "empty")
	validate := func(name, document string) error {
		schema, err := jsonschema.UnmarshalJSON(strings.NewReader(cli.Run("schema", name).Exits(0).Stdout))
		testkit.Must(t, err)
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(document))
		testkit.Must(t, err)
		compiler := jsonschema.NewCompiler()
		testkit.Must(t, compiler.AddResource("schema.json", schema))
		return compiler.MustCompile("schema.json").Validate(value)
	}
	full := cli.Run("report", "full", "--json").Stdout
	testkit.Must(t, validate("results", full))
	testkit.Must(t, validate("results", cli.Run("report", "empty", "--json").Stdout))
	testkit.Must(t, validate("comparison", cli.Run("compare", "full", "--json").Stdout))
	testkit.Must(t, validate("ground-truth", testkit.ReadFile(t, "../groundtruth/shipped/juice-shop.json")))
	testkit.Must(t, validate("scanner", `{"command": ["scan", "{url}"], "ok_exit_codes": [0, 2]}`))
	if validate("results", strings.Replace(full, `"status": "completed"`, `"status": "done"`, 1)) == nil || validate("scanner", `{"comand": ["scan"]}`) == nil {
		t.Error("a schema accepts a wrong file")
	}
	cli.Run("schema", "nothing").Exits(2).Says("results", "scanner")
}
