package e2e

import (
	"encoding/xml"
	"path/filepath"
	"strings"
	"testing"

	"flagrant/internal/analysis"
	"flagrant/internal/findings"
	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

const (
	compareWeak   = "old: 00000 00000 00000 00000 00000 00000 00000 00000"
	compareStrong = "new: 11111 11110 11100 11100 11000 10000 10000 00000"
)

func compareOf(cli *testkit.CLI, args ...string) (c analysis.Comparison) {
	cli.Run(append([]string{"compare", "--json"}, args...)...).Exits(0).JSON(&c)
	return c
}

func TestCompareGivesOneVerdictForOneRunOrTwo(t *testing.T) {
	cli := testkit.NewCLI(t)
	both := newStoredRun(compareWeak, compareStrong)
	both.edit = func(t *results.Trial, _ *[]findings.Finding) {
		t.Usage.CostUSD = new(map[string]float64{"old": 1, "new": 1.5}[t.Scanner])
	}
	both.write(t, cli, "both")
	newStoredRun(compareWeak).write(t, cli, "a")
	newStoredRun(compareStrong).write(t, cli, "b")
	for _, c := range []analysis.Comparison{
		compareOf(cli, "both"), compareOf(cli, "a", "b"), reportOf(cli, "both").Comparisons[0],
	} {
		reportEqual(t, "better 0.475 0.03181 0.72819 0.015625 7", c.Verdict, c.Gap, c.Low, c.High, c.P, len(c.Flipped))
	}
	for _, c := range []analysis.Comparison{compareOf(cli, "b", "a"), compareOf(cli, "both", "--second", "old")} {
		reportEqual(t, "worse -0.475", c.Verdict, c.Gap)
	}
	cli.Run("compare", "both").Says("new is better than old", "+47.5 points", "cost +$0.50",
		"at least 6 of them to differ", "c01")
	cli.Run("compare", "a", "b").Says("cost not measured", "ran apart")
	cli.Run("compare", "a", "a").Exits(0).Says("not resolved")
}

func TestCompareThresholds(t *testing.T) {
	cli := testkit.NewCLI(t)
	newStoredRun(compareWeak, compareStrong).write(t, cli, "up")
	newStoredRun(compareStrong, compareWeak).write(t, cli, "down")
	newStoredRun("a: 1 1 1", "b: 1 0 0").write(t, cli, "unsure")
	newStoredRun("a: 1 1 1", "b: 1 x .").write(t, cli, "holes")
	for args, code := range map[string]int{
		"up --fail-if-worse": 0, "down": 0, "down --fail-if-worse": 4, "unsure --fail-if-worse": 0,
		"holes": 0, "holes --fail-if-worse": 3, "up --fail-under 0.475": 0, "up --fail-under 48%": 4,
		"up --fail-under 48": 2, "up --fail-under NaN": 2, "up --fail-under=": 2,
	} {
		cli.Run(strings.Fields("compare " + args)...).Exits(code)
	}
	cli.Run("compare", "holes").Says("Dropped 2 pairs", "c02, c03", "partial")

	cli.Run("compare", "down", "--fail-if-worse", "--fail-under", "0", "--junit", "out/junit.xml").Exits(4)
	var junit struct {
		Suite struct {
			Tests    int      `xml:"tests,attr"`
			Failures int      `xml:"failures,attr"`
			Messages []string `xml:"testcase>failure"`
		} `xml:"testsuite"`
	}
	testkit.Must(t, xml.Unmarshal([]byte(testkit.ReadFile(t, cli.Dir, "out/junit.xml")), &junit))
	reportEqual(t, "{3 1 [old is worse than new]}", junit.Suite)
}

func TestCompareRefusesDifferentTasks(t *testing.T) {
	cli := testkit.NewCLI(t)
	newStoredRun(compareWeak).write(t, cli, "a")
	cli.Run("compare", "a").Exits(2).Says("one scanner")
	for want, change := range map[string]func(*results.Plan){
		"the method":       func(p *results.Plan) { p.MethodVersion = "other" },
		"--hints":          func(p *results.Plan) { p.Settings.Hints = "description" },
		`changed: ["c02"]`: func(p *results.Plan) { p.Challenges[1].Digest = "sha256:1" },
		`removed: ["c08"]`: func(p *results.Plan) { p.Challenges = p.Challenges[:7] },
	} {
		other := newStoredRun(compareStrong)
		change(&other.plan)
		other.write(t, cli, "b")
		cli.Run("compare", "a", "b").Exits(2).Says(want)
	}
}

func TestCompareSaysWhyItHasNoVerdict(t *testing.T) {
	cli := testkit.NewCLI(t)
	newStoredRun("a: 0", "b: 1", "c: .").write(t, cli, "run")
	cli.Run("compare", "run").Exits(2).Says("--second")
	cli.Run("compare", "run", "--first", "b", "--second", "c").Exits(1).
		Says("no challenge has a measured trial of both")
}

func TestCompareUsesTheLevelOfTheLastLook(t *testing.T) {
	cli := testkit.NewCLI(t)
	run := newStoredRun("a: "+strings.Repeat("0.... ", 20)+strings.Repeat("1.... ", 84),
		"b: 10... "+strings.Repeat("1.... ", 99)+strings.Repeat("0.... ", 4))
	run.outcomes["a"][0] = "01..." // A pair of round 2 was under way at the stop.
	run.plan.Settings.StopEarly, run.plan.Settings.Margin = true, 0.1
	dir := run.write(t, cli, "run")
	storedJSON(t, filepath.Join(dir, results.StopFile), results.Stop{Reason: "b is better than a", Round: 1})
	s := reportOf(cli, "run")
	for _, c := range []analysis.Comparison{compareOf(cli, "run"), s.Comparisons[0]} {
		reportEqual(t, "false better 0.005 0.022338 0.279549 0", s.Partial, c.Verdict, c.Level, c.Low, c.High,
			len(c.Dropped))
	}
	cli.Run("compare", "run", "--fail-if-worse").Exits(0).Says("99.5% interval", "stopped early")
	cli.Run("verify", "run").Exits(0)
}

func TestRetriesPassNoThreshold(t *testing.T) {
	cli := testkit.NewCLI(t)
	newStoredRun("a: 1 1 1 1 1 1 1", "b: r r r r r r 1").write(t, cli, "retried")
	newStoredRun("a: 1 1 1 1 1 1 1", "b: r 1 1 1 1 1 1").write(t, cli, "once")
	cli.Run("compare", "retried").Exits(0).Says("not resolved", "unknown blame")
	cli.Run("compare", "retried", "--fail-if-worse").Exits(3).Says("worse or not")
	cli.Run("compare", "retried", "--fail-under", "50%").Exits(3).Says("14.29%")
	cli.Run("compare", "once", "--fail-if-worse", "--fail-under", "80%").Exits(0)
	cli.Run("compare", "once", "--fail-under", "90%", "--measure", "reported").Exits(3).
		Says("Only flags that are reported")
	cli.Run("compare", "once", "--measure", "luck").Exits(2).Says("--measure")
	cli.Run("report", "retried").Exits(0)
	cli.Run("verify", "retried").Exits(0)
}
