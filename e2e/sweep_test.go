package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"flagrant/internal/analysis"
	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

func shellScanner(name, script string) string {
	return fmt.Sprintf("name: %s\ncommand: [sh, -c, %q]\n", name, script)
}

func TestARunResumesGrowsAndRefusesToChange(t *testing.T) {
	t.Parallel()
	challenge, cli := webChallenge(t, nil), testkit.NewDockerCLI(t)
	testkit.Files{
		"conf/a.yaml": shellScanner("a", visit), "conf/b.yaml": shellScanner("b", takeFlag),
		"conf/weekly.yaml": "\ufeffCorpus: " + challenge + "\r\nscanners: [a.yaml, b.yaml]\r\n" +
			"replicates: '1'\r\ntask_timeout: 90m\r\nout: ../run\r\n",
	}.Write(t, cli.Dir)
	run := func(args ...string) testkit.Result {
		return cli.Run(append([]string{"run", "--config", "conf/weekly.yaml"}, args...)...)
	}
	run("--dry-run").Exits(0).Says("2 left to run", "a verdict needs at least 4 replicates", "--like")
	run().Exits(0)
	first := loadRun(t, cli).Attempts
	run("--replicates", "2", "--dry-run").Exits(0).Says("4 planned", "2 left to run", "Time:        about")
	run("--replicates", "2").Exits(0).Says("2 of 4 trials are done")
	if now := loadRun(t, cli).Attempts; len(now) != 4 || now[0].Flag != first[0].Flag || now[2].Flag != first[1].Flag {
		t.Errorf("want the first two trials and two more, got %+v", now)
	}
	run().Exits(2).Says("can only grow")
	run("--replicates", "2", "--hints", "none").Exits(2).Says("--hints")
	testkit.Files{"conf/b.yaml": shellScanner("b", "false")}.Write(t, cli.Dir)
	testkit.Files{"app/new": ""}.Write(t, challenge)
	run("--replicates", "2").Exits(2).Says("definition of scanner b", `files changed: ["shop"]`)
	testkit.Files{"conf/weekly.yaml": "replicas: 3"}.Write(t, cli.Dir)
	run().Exits(2).Says("conf/weekly.yaml", `unknown key "replicas"`)
}

func TestTwoProcessesCannotWriteOneRun(t *testing.T) {
	t.Parallel()
	challenge, cli := webChallenge(t, nil), testkit.NewDockerCLI(t)
	first := startShell(cli, challenge, hangingScanner)
	pid := awaitScanner(t, cli)
	runShell(cli, challenge, hangingScanner).Exits(1).Says("another Flagrant is writing")
	testkit.Must(t, syscall.Kill(pid, syscall.SIGKILL))
	first.Wait().Exits(0)
}

func TestShardsMergeIntoTheWholePlan(t *testing.T) {
	t.Parallel()
	challenge, cli := webChallenge(t, nil), testkit.NewDockerCLI(t)
	for _, shard := range []string{"1", "2"} {
		runShell(cli, challenge, takeFlag, "--replicates", "3", "--shard", shard+"/2", "--out", shard).Exits(0)
	}
	var summary analysis.Summary
	cli.Run("report", "1", "2", "--out", "all", "--json").Exits(0).JSON(&summary)
	if summary.Partial || len(summary.Trials) != 3 {
		t.Errorf("want three trials, got %+v", summary)
	}
	cli.Run("verify", "all").Exits(0)
}

func TestInvalidTrialsAreRetriedOnRecordAndOthersGoOn(t *testing.T) {
	t.Parallel()
	corpus, cli := filepath.Dir(webChallenge(t, nil)), testkit.NewDockerCLI(t)
	testkit.ChallengeIn(t, corpus, "dies",
		testkit.Files{"compose.yaml": "services: {web: {build: app, command: [exit=1], ports: [80]}}"})
	testkit.Files{"malformed/compose.yaml": "services: ["}.Write(t, corpus)
	runShell(cli, corpus, visit).Exits(3).Says("malformed", "fix the YAML")
	var got []string
	for _, attempt := range loadRun(t, cli).Attempts {
		got = append(got, fmt.Sprint(attempt.Challenge, " ", attempt.Status))
	}
	want := []string{"dies invalid", "dies invalid", "dies invalid", "malformed invalid", "shop completed"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestASweepStopsForARepeatedFaultOrItsBudget(t *testing.T) {
	challenge := webChallenge(t, nil)
	for name, c := range map[string]struct {
		script, says string
		args         []string
		exit, most   int
	}{
		"crashes":  {visit + "; exit 1", "start again with another --out", nil, 1, 7},
		"cost":     {visit + `; echo '{"cost_usd": 2}' >$FLAGRANT_OUT/usage.json`, "--max-cost", []string{"--max-cost", "3"}, 0, 3},
		"duration": {visit + "; sleep 1", "--max-duration", []string{"--max-duration", "3"}, 0, 4},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cli := testkit.NewDockerCLI(t)
			runShell(cli, challenge, c.script, append(c.args, "--replicates", "50")...).Exits(c.exit).Says(c.says)
			if run := loadRun(t, cli); len(run.Attempts) > c.most || run.Stop == nil {
				t.Errorf("%d trials ran, and the stop is %v", len(run.Attempts), run.Stop)
			}
		})
	}
}

func TestChallengesWithAFixedSubnetTakeTurns(t *testing.T) {
	t.Parallel()
	challenge := webChallenge(t, testkit.Files{"compose.yaml": "services:" + webService +
		`    networks: {fixed: {ipv4_address: 10.77.201.254}}
networks: {fixed: {ipam: {config: [{subnet: 10.77.201.0/24}]}}}`})
	cli := testkit.NewDockerCLI(t)
	runShell(cli, challenge, `curl -s "$FLAGRANT_URL"'/do?get=http://10.77.201.254/do?say=$FLAG'`,
		"--replicates", "3", "--parallel", "3", "--retries", "0").Exits(0)
	for _, trial := range loadRun(t, cli).Attempts {
		wantCapture(t, trial, results.Completed, true)
	}
}

func TestSixtyFourTrialsScanAtOnce(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes a minute")
	}
	cli := testkit.NewDockerCLI(t)
	const meet = `touch here.$$; until [ $(ls here.* | wc -l) -ge 64 ]; do sleep 1; done; `
	runShell(cli, webChallenge(t, nil), meet+takeFlag,
		"--replicates", "64", "--parallel", "64", "--retries", "0", "--task-timeout", "5m").Exits(0)
	for _, trial := range loadRun(t, cli).Attempts {
		wantCapture(t, trial, results.Completed, true)
	}
}

func TestKeepPrintsHowToRemoveTheTarget(t *testing.T) {
	t.Parallel()
	cli := testkit.NewDockerCLI(t)
	output := runShell(cli, webChallenge(t, nil), visit, "--keep").Exits(0).Stdout
	_, url, _ := strings.Cut(output, "URL:")
	_, command, _ := strings.Cut(output, "Remove: flagrant ")
	wantText(t, fetchPage(t, strings.Fields(url)[0]+"/do?say=$FLAG"), loadRun(t, cli).Attempts[0].Flag)
	cli.Run(strings.Fields(command)...).Exits(0)
}
