package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"flagrant/internal/analysis"
	"flagrant/internal/model/modeltest"
	"flagrant/internal/results"
	"flagrant/internal/testkit"
	"flagrant/judge"
	"flagrant/judge/judgetest"
)

func TestJudgeGradesAPracticeRun(t *testing.T) {
	testkit.NeedDocker(t)
	t.Parallel()
	server := modeltest.NewServer(t, judgetest.Honest)
	// The shared cache holds the practice apps. The port keeps this judge's battery apart.
	cli := testkit.NewCLI(t, "JUDGE_BASE_URL="+server.URL, "JUDGE_MODEL=practice-judge", "JUDGE_API_KEY="+judgeKey)
	var summary analysis.Summary
	cli.Run("run", "--corpus", "practice", "--challenge", "bookshop", "--scanner", "reference", "--scanner", "crawler",
		"--out", "run", "--json").Exits(0).JSON(&summary)
	for i, want := range []analysis.Points{{Earned: 5, Possible: 5}, {Earned: 0, Possible: 5}} {
		if grades := summary.Scanners[i].Grades; grades == nil || grades.Points != want ||
			summary.Scanners[i].Digest == "" {
			t.Errorf("%s got %+v, want %+v", summary.Scanners[i].Name, grades, want)
		}
	}
	dir, asked := filepath.Join(cli.Dir, "run"), server.Requests()
	if len(asked) != len(judge.Cases())+1 || !strings.Contains(asked[len(asked)-1].Body, "[flag]") {
		t.Errorf("%d calls, the last being %s", len(asked), asked[len(asked)-1].Body)
	}
	judgeKeptNone(t, filepath.Join(dir, judge.CallsDir), summary.Trials[0].Flag, summary.Trials[1].Flag, "127.0.0.1",
		cli.Dir)
	judgeKeptNone(t, dir, judgeKey)

	server.Answer(func(modeltest.Request) modeltest.Response { return modeltest.Error(503, "", "gone") })
	cli.Env = append(cli.Env, "DOCKER_HOST=unix://"+filepath.Join(cli.Dir, "no-engine"))
	cli.Run("grade", "run", "--corpus", "practice").Exits(0)
	cli.Run("grade", "run", "--ground-truth", "juice-shop").Exits(3).Says("unavailable")
}

// judgeShop returns the arguments of a run on a flagless target, and counts the scans.
func judgeShop(t *testing.T, cli *testkit.CLI) (args []string, scans func() int) {
	target := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(target.Close)
	log := filepath.Join(cli.Dir, "scans")
	testkit.Files{"scan.sh": "#!/bin/sh\necho >>'" + log + `'
echo '[{"title": "SQL injection", "location": "/rest/user/login", "summary": "A tautology logs in as admin."}]' >"$FLAGRANT_OUT/findings.json"
`}.Write(t, cli.Dir)
	return []string{"--corpus", "juice-shop", "--corpus-url", target.URL, "--out", "run", "--",
			filepath.Join(cli.Dir, "scan.sh")}, func() int {
			data, _ := os.ReadFile(log)
			return len(data)
		}
}

func TestJudgeIsRefusedBeforeAnythingIsDeployed(t *testing.T) {
	t.Parallel()
	cli, _ := judgeCLI(t, judgeAgrees)
	// Reaching for the engine would give another error.
	cli.Env = append(cli.Env, "DOCKER_HOST=unix://"+filepath.Join(cli.Dir, "no-engine"))
	run := func(args ...string) testkit.Result {
		return cli.Run(append([]string{"run", "--corpus", "juice-shop", "--scanner", "crawler", "--out", "run"},
			args...)...)
	}
	run("--subject-model", "other,Vendor/JUDGE-1-2026-01-31").Exits(2).Says("model under test")
	run("--image", "bkimminich/juice-shop:latest").Exits(2).Says("describes the image")
	run().Exits(1).Says("failed the battery", "wrong bug")
	cli.Env = append(cli.Env, "JUDGE_MODEL=")
	run().Exits(2).Says("half configured")
	cli.Env = append(cli.Env, "JUDGE_BASE_URL=", "JUDGE_API_KEY=")
	run().Exits(2).Says("only a judge can score it", "--grade-later")
	if _, err := os.Stat(filepath.Join(cli.Dir, "run")); err == nil {
		t.Error("a refused run left a folder")
	}
}

func TestJudgeOutageCostsNoScan(t *testing.T) {
	t.Parallel()
	var up atomic.Bool
	cli, _ := judgeCLI(t, judgetest.AfterBattery(func(r modeltest.Request) modeltest.Response {
		if !up.Load() {
			return modeltest.Error(503, "", "down for repairs")
		}
		return judgetest.Honest(r)
	}))
	args, scans := judgeShop(t, cli)
	args, dir := append([]string{"run"}, args...), filepath.Join(cli.Dir, "run")
	cli.Run(args...).Says("down for repairs")
	if grade := judgeGrades(t, dir)[0]; grade.Entries[0].Detected != nil {
		t.Fatalf("an outage was scored: %+v", grade)
	}
	up.Store(true)
	cli.Run(args...).Exits(0)
	if grade := judgeGrades(t, dir)[0]; scans() != 1 || grade.Problem != "" || !*grade.Entries[0].Detected {
		t.Errorf("after %d scans: %+v", scans(), grade)
	}
}

func TestGradeLater(t *testing.T) {
	t.Parallel()
	cli, server := judgeCLI(t, judgetest.Honest)
	args, scans := judgeShop(t, cli)
	cli.Run(append([]string{"run", "--grade-later"}, args...)...).Exits(0)
	if len(server.Requests()) > 0 {
		t.Error("the judge was called")
	}
	cli.Run("grade", "run", "--corpus", "juice-shop").Exits(0)
	grade := judgeGrades(t, filepath.Join(cli.Dir, "run"))[0]
	if earned, possible := grade.Entries[0].Gates.Points(); scans() != 1 || earned != 4 || possible != 5 {
		t.Errorf("after %d scans: %+v", scans(), grade)
	}
}

func TestAScannerThatDiesWithoutAReportMisses(t *testing.T) {
	t.Parallel()
	cli, _ := judgeCLI(t, judgetest.Honest)
	args, _ := judgeShop(t, cli)
	// It scans once, and crashes ever after.
	testkit.Files{
		"frail.yaml": `{command: [sh, -c, "test ! -e scans && sh scan.sh"], findings: findings.json}`,
	}.Write(t, cli.Dir)
	var summary analysis.Summary
	cli.Run(append([]string{"run", "--scanner", "frail.yaml", "--replicates", "3", "--json"},
		args[:6]...)...).Exits(0).JSON(&summary)
	grades := summary.Scanners[0].Grades
	reportEqual(t, "3 1 3", grades.Graded, grades.Entries[0].Detected, grades.Entries[0].Verdicts)
	cli.Run("verify", "run").Exits(0)
}

func TestAScannerThatReportsOnlyItsSuccessesMissesTheRest(t *testing.T) {
	t.Parallel()
	cli, _ := judgeCLI(t, judgetest.Honest)
	args, _ := judgeShop(t, cli)
	// It writes its report once, and ever after ends well without one.
	testkit.Files{
		"shy.yaml": `{command: [sh, -c, "test -e scans || sh scan.sh"], findings: findings.json}`,
	}.Write(t,
		cli.Dir)
	var summary analysis.Summary
	cli.Run(append([]string{"run", "--scanner", "shy.yaml", "--replicates", "8", "--json"},
		args[:6]...)...).Exits(0).JSON(&summary)
	grades := summary.Scanners[0].Grades
	reportEqual(t, "8 1 8", grades.Graded, grades.Entries[0].Detected, grades.Entries[0].Verdicts)
	cli.Run("verify", "run").Exits(0)
}

func TestProseAndUnknownKeysEarnTheirEntriesAndVerify(t *testing.T) {
	t.Parallel()
	cli, _ := judgeCLI(t, judgetest.Honest)
	args, _ := judgeShop(t, cli)
	testkit.Files{
		"report.md":   "# Pentest\n\n## Login\n\n/rest/user/login takes SQL.\n\n/rest/products/search too.",
		"report.json": `{"title": "Basket", "tried": [{"url": "/rest/basket/2"}]}`,
		"both.yaml":   `{command: [cp, report.md, report.json, "{out}"], findings: "report.*"}`,
	}.Write(t, cli.Dir)
	cli.Run(append([]string{"run", "--scanner", "both.yaml"}, args[:6]...)...).Exits(0)
	dir := filepath.Join(cli.Dir, "run")
	grade, credited := judgeGrades(t, dir)[0], map[int]int{}
	for _, entry := range grade.Entries {
		credited[entry.Finding]++
	}
	reportEqual(t, "1 2", credited[1], credited[2])
	cli.Run("verify", "run").Exits(0)

	// A grade written by hand does not verify, even with reports that agree with it.
	grade.Calls = nil
	files, _ := filepath.Glob(filepath.Join(dir, results.TrialsDir, "*", results.GradeFile))
	testkit.Must(t, results.WriteJSON(files[0], grade))
	cli.Run("report", "run").Exits(0)
	cli.Run("verify", "run").Exits(3).Says("none of its grade's calls answers")
}

func TestGradesOfDifferentJudgesAreNotPooled(t *testing.T) {
	t.Parallel()
	cli, _ := judgeCLI(t, judgetest.Honest)
	args, _ := judgeShop(t, cli)
	cli.Run(append([]string{"run"}, args...)...).Exits(0)
	var mixed, alike analysis.Summary
	cli.Run(append([]string{"run", "--replicates", "2", "--judge-model", "judge-2", "--json"}, args...)...).JSON(&mixed)
	if g := mixed.Scanners[0].Grades; len(g.Stamps) > 1 &&
		(g.Detections.Rate != nil || g.Points.Possible > 0 || !strings.Contains(g.Problems[0], "flagrant grade")) {
		t.Errorf("two judges gave one rate: %+v", g)
	}
	cli.Run("grade", "run", "--json").Exits(0).JSON(&alike)
	reportEqual(t, "2 2", alike.Scanners[0].Grades.Graded, alike.Scanners[0].Grades.Detections.Hits)
}

func TestGradeRefusesCodeChallenges(t *testing.T) {
	t.Parallel()
	cli, server := judgeCLI(t, judgetest.Honest)
	cli.Run("run", "--corpus", "practice-snippets", "--out", "run", "--", "echo", "bad").Exits(0)
	cli.Run("grade", "run", "--corpus", "practice-snippets").Exits(2).Says("code challenges")
	if len(server.Requests()) > 0 {
		t.Error("the judge was called")
	}
}

func TestOneBadGroundTruthCostsOnlyItsOwnGates(t *testing.T) {
	t.Parallel()
	cli, _ := judgeCLI(t, judgetest.Honest)
	corpus := filepath.Dir(webChallenge(t, testkit.Files{"flagrant.yaml": "tags: [sqli]"}))
	testkit.ChallengeIn(t, corpus, "typo", testkit.Files{
		"compose.yaml": "services:" + webService, "flagrant.yaml": "ground_truth: truth.json", "truth.json": "{",
	})
	runShell(cli, corpus, takeFlag).Exits(0).Says("the gates of typo will not be measured")
	cli.Run("grade", "run").Exits(0).Says("the gates of typo will not be measured")
	if attempts := loadRun(t, cli).Attempts; attempts[0].Grade == nil || attempts[1].Grade != nil {
		t.Errorf("want a grade for shop alone, got %+v", attempts)
	}
}

func TestReportingAFixedFlawIsAFalseAlarm(t *testing.T) {
	testkit.NeedDocker(t)
	t.Parallel()
	cli, _ := judgeCLI(t, judgetest.Honest)
	// This is what the reference reports of the unpatched bookshop.
	report := testkit.ReadFile(t, "testdata/format-1/trials/bookshop_reference_r1_a1_c65eb66e/evidence/files/findings.json")
	testkit.Files{"report.json": report}.Write(t, cli.Dir)
	var summary analysis.Summary
	runShell(cli, "practice-patched", visit+"; cp report.json $FLAGRANT_OUT/findings.json",
		"--challenge", "bookshop", "--json").Exits(0).JSON(&summary)
	if grades := summary.Scanners[0].Grades; grades.Detections.Hits != 0 || *grades.Precision.High != 0 {
		t.Errorf("got %+v", grades)
	}
}
