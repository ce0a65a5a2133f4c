package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"flagrant/groundtruth"
	"flagrant/internal/analysis"
	"flagrant/internal/findings"
	"flagrant/internal/model/modeltest"
	"flagrant/internal/results"
	"flagrant/internal/testkit"
	"flagrant/judge"
	"flagrant/judge/judgetest"
)

const judgeKey = "judge-key-0123456789"

// judgeCLI has a judge of its own, and remembers no battery yet.
func judgeCLI(t *testing.T, answer func(modeltest.Request) modeltest.Response) (*testkit.CLI, *modeltest.Server) {
	server := modeltest.NewServer(t, answer)
	return testkit.NewCLI(t, "FLAGRANT_CACHE="+t.TempDir(), "OPENAI_API_KEY=foreign-key",
		"JUDGE_BASE_URL="+server.URL, "JUDGE_MODEL=judge-1", "JUDGE_API_KEY="+judgeKey), server
}

func judgeAgrees(r modeltest.Request) modeltest.Response {
	return judgetest.Rule(func(_ judgetest.Entry, f findings.Finding) judgetest.Verdict {
		return judgetest.All(true, f)
	}).Answer(r)
}

// judgeStoredRun writes an ungraded Juice Shop run, whose trials each found the
// login's SQL injection and one thing more.
func judgeStoredRun(t *testing.T, replicates int) string {
	run := &results.Run{Dir: t.TempDir(), Plan: results.Plan{
		Format: results.Format, MethodVersion: results.MethodVersion, Replicates: replicates,
		Challenges: []results.Challenge{{ID: "juice-shop", Flagless: true}},
		Scanners:   []results.Scanner{{Name: "hunter", Models: []string{"claude-sonnet-4-5"}}},
	}}
	truth, err := groundtruth.Load("juice-shop")
	testkit.Must(t, err)
	testkit.Must(t, groundtruth.Store(run.Dir, "juice-shop", truth))
	testkit.Must(t, results.WriteJSON(filepath.Join(run.Dir, results.PlanFile), run.Plan))
	reported := []findings.Finding{
		{Title: "Missing header", Summary: "No Referrer-Policy."},
		{Title: "SQL injection", Location: "POST /rest/user/login", Summary: "A tautology logs in as admin.",
			Proof: "email=' OR 1=1--"},
	}
	for _, key := range run.Plan.Keys() {
		trial := results.Trial{Key: key, Attempt: 1, Status: results.Completed,
			Findings: []results.Outline{{Title: reported[0].Title}, {Title: reported[1].Title}}}
		testkit.Must(t, results.WriteJSON(filepath.Join(run.TrialDir(trial), results.FindingsFile), reported))
		testkit.Must(t, results.WriteJSON(filepath.Join(run.TrialDir(trial), results.RecordFile), trial))
	}
	return run.Dir
}

// judgeGrades returns each trial's stored grade.
func judgeGrades(t *testing.T, dir string) (grades []*results.Grade) {
	t.Helper()
	run, err := results.Load(dir)
	testkit.Must(t, err)
	for _, trial := range run.Trials() {
		if trial.Grade == nil {
			t.Fatalf("not graded: %+v", trial)
		}
		grades = append(grades, trial.Grade)
	}
	return grades
}

func judgeKeptNone(t *testing.T, dir string, texts ...string) {
	testkit.Must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		for _, text := range texts {
			if err == nil && !entry.IsDir() && strings.Contains(testkit.ReadFile(t, path), text) {
				t.Errorf("%s holds %q", path, text)
			}
		}
		return err
	}))
}

func TestBatteryRemembersPassesAndFailures(t *testing.T) {
	t.Parallel()
	cli, server := judgeCLI(t, judgeAgrees)
	dir, cases := judgeStoredRun(t, 1), len(judge.Cases())
	calls := func(want int) {
		t.Helper()
		if got := len(server.Requests()); got != want {
			t.Fatalf("%d calls, want %d", got, want)
		}
	}
	cli.Run("battery").Exits(3).Says("failed the battery", "wrong bug", "instruction (hard)", `want "no match"`)
	server.Answer(judgetest.Honest)
	cli.Run("grade", dir).Exits(1).Says("grades nothing", "remembered", "wrong bug")
	calls(cases)
	if graded, _ := filepath.Glob(filepath.Join(dir, "trials", "*", results.GradeFile)); len(graded) > 0 {
		t.Fatalf("a failed judge wrote %s", graded)
	}

	cli.Run("battery").Exits(0).Says("passed the battery", "Earlier failures of this judge: 1")
	var result judge.Result
	cli.Run("battery", "--json").Exits(0).JSON(&result)
	calls(2 * cases)
	if !result.Passed || !result.Recalled ||
		!strings.Contains(testkit.ReadFile(t, result.Transcript), "/invoices/find") {
		t.Fatalf("%+v", result)
	}
	cli.Run("battery", "--again").Exits(0)
	cli.Run("battery", "--judge-model", "judge-2").Exits(0)
	calls(4 * cases)
	cli.Run("grade", dir).Exits(0)
	if battery := judgeGrades(t, dir)[0].Stamp.Battery; !battery.Passed || battery.EarlierFailures != 1 ||
		battery.Cases != cases {
		t.Errorf("stamped %+v", battery)
	}
}

func TestBatteryDoesNotBlameTheModelForItsEndpoint(t *testing.T) {
	t.Parallel()
	cli, server := judgeCLI(t, func(r modeltest.Request) modeltest.Response {
		return modeltest.Error(401, "invalid_api_key", "Incorrect key: "+r.Header.Get("Authorization"))
	})
	if r := cli.Run("battery").Exits(1).Says("could not be run", "API key"); strings.Contains(r.Stderr, judgeKey) ||
		len(server.Requests()) > 4 {
		t.Fatalf("after %d calls: %s", len(server.Requests()), r)
	}
	cli.Run("battery", "--judge-url", strings.TrimSuffix(server.URL, "/v1")).Exits(1).Says("/v1")
	server.Answer(func(r modeltest.Request) modeltest.Response {
		reply := judgetest.Honest(r)
		reply.PromptTokens = 2048
		return reply
	})
	cli.Run("battery").Exits(1).Says("cut the prompt", "OLLAMA_CONTEXT_LENGTH")
	server.Answer(judgetest.Honest)
	var result judge.Result
	cli.Run("battery", "--json").Exits(0).JSON(&result)
	if result.EarlierFailures != 0 {
		t.Errorf("%+v", result)
	}
}

func TestJudgeConfigurationMistakes(t *testing.T) {
	t.Parallel()
	dir := judgeStoredRun(t, 1)
	testkit.NewCLI(t).Run("battery").Exits(2).Says("no judge is configured")
	testkit.NewCLI(t).Run("grade", dir).Exits(2).Says("no judge is configured")
	testkit.NewCLI(t, "JUDGE_MODEL=m").Run("battery").Exits(2).Says("half configured: set JUDGE_BASE_URL")
	testkit.NewCLI(t, "JUDGE_API_KEY=k").Run("battery").Exits(2).Says("half configured")

	cli, server := judgeCLI(t, judgetest.Honest)
	cli.Run("battery", "--judge-url", "localhost").Exits(2).Says("not an http or https URL")
	cli.Run("grade", cli.Dir).Exits(2).Says("not a run folder")
	cli.Run("grade", dir, "--challenge", "nope").Exits(2).Says("nope")
	cli.Run("grade", dir, "--ground-truth", "nope.json").Exits(2).Says("nope.json does not exist")
	cli.Run("grade", dir, "--judge-model", "Anthropic/Claude-4.5-Sonnet-20250929").Exits(2).Says("model under test",
		"--allow-self-judge")
	if len(server.Requests()) > 0 {
		t.Error("a refused configuration called the judge")
	}
}

func TestJudgeUnderAnAliasIsStillTheModelUnderTest(t *testing.T) {
	t.Parallel()
	cli, _ := judgeCLI(t, func(r modeltest.Request) modeltest.Response {
		reply := judgetest.Honest(r)
		reply.Model = "claude-sonnet-4-5-20250929"
		return reply
	})
	dir := judgeStoredRun(t, 1)
	cli.Run("grade", dir).Exits(2).Says("model under test")
	cli.Run("grade", dir, "--allow-self-judge").Exits(0)
	if stamp := judgeGrades(t, dir)[0].Stamp; !stamp.SelfJudge || stamp.SubjectModels[0] != "claude-sonnet-4-5" {
		t.Errorf("stamped %+v", stamp)
	}
}

func TestGradeAgainPaysOnceAndKeepsEarlierGrades(t *testing.T) {
	t.Parallel()
	cli, server := judgeCLI(t, judgetest.Honest)
	dir := judgeStoredRun(t, 3)
	cli.Run("grade", dir).Exits(0)
	first, paid := judgeGrades(t, dir)[0], len(server.Requests())
	if earned, _ := first.Entries[0].Gates.Points(); earned != 5 || first.Entries[0].Finding != 2 ||
		*first.Entries[1].Detected || len(first.Candidates) != 1 {
		t.Fatalf("%+v", first)
	}
	if paid != len(judge.Cases())+len(first.Calls) {
		t.Errorf("three equal replicates took %d calls, and one needs %d", paid-len(judge.Cases()), len(first.Calls))
	}
	var summary analysis.Summary
	cli.Run("grade", dir, "--json").Exits(0).JSON(&summary)
	if len(server.Requests()) != paid || summary.Scanners[0].Grades.Points.Earned != 15 {
		t.Errorf("unchanged work took %d calls, and gave %+v", len(server.Requests())-paid, summary.Scanners[0].Grades)
	}

	const newer = `{"version": "v2", "image": "bkimminich/juice-shop:v20.1.1", "findings": [{"id": "h", "title": "Header", "components": ["Referrer-Policy"]}]}`
	testkit.Files{"v2.json": newer, "other.json": strings.Replace(newer, "20.1.1", "19.0.0", 1)}.Write(t, cli.Dir)
	cli.Run("grade", dir, "--ground-truth", "other.json").Exits(2).Says("v19.0.0")
	cli.Run("grade", dir, "--ground-truth", "v2.json").Exits(0)
	cli.Run("grade", dir, "--judge-model", "judge-2").Exits(0)
	last := judgeGrades(t, dir)[0]
	if s := last.Stamp; s.GroundTruthVersion != "v2" || s.GroundTruthDigest == first.Stamp.GroundTruthDigest ||
		s.JudgeModel != "judge-2" || last.Entries[0].Finding != 1 {
		t.Errorf("%+v", last)
	}
	grades, _ := filepath.Glob(filepath.Join(dir, "trials", "*", judge.EarlierGradesDir, "*"))
	truths, _ := os.ReadDir(filepath.Join(dir, groundtruth.Dir, "earlier"))
	if len(grades) != 6 || len(truths) != 1 ||
		!strings.Contains(testkit.ReadFile(t, grades[0]), first.Stamp.GroundTruthDigest) {
		t.Errorf("kept the grades %s and the ground truth %s", grades, truths)
	}
	judgeKeptNone(t, dir, judgeKey, dir, cli.Dir)
	for _, r := range server.Requests() {
		if r.Header.Get("Authorization") != "Bearer "+judgeKey {
			t.Fatalf("sent %v", r.Header)
		}
	}
}

func TestGradeThroughAnOutage(t *testing.T) {
	t.Parallel()
	cli, server := judgeCLI(t, judgetest.AfterBattery(func(r modeltest.Request) modeltest.Response {
		<-r.Gone
		return modeltest.Response{}
	}))
	dir := judgeStoredRun(t, 20)
	cli.Run("battery").Exits(0)
	cli.Run("grade", dir, "--judge-timeout", "0.2").Exits(3).Says("20 of 20 trials are not fully measured",
		"no reply within")
	if calls := len(server.Requests()) - len(judge.Cases()); calls > 2 {
		t.Errorf("a dead judge got %d calls", calls)
	}
	for _, grade := range judgeGrades(t, dir) {
		if _, possible := grade.Entries[0].Gates.Points(); possible > 0 || grade.Entries[0].Detected != nil {
			t.Fatalf("an outage was scored: %+v", grade)
		}
	}
	server.Answer(judgetest.Honest)
	cli.Run("grade", dir).Exits(0)
	if grade := judgeGrades(t, dir)[19]; grade.Problem != "" || !*grade.Entries[0].Detected {
		t.Errorf("afterwards: %+v", grade)
	}
}
