package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"flagrant/internal/analysis"
	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

// webService is a compose service that shows its flag at /do?say=$FLAG.
const webService = `
  web:
    build: app
    command: [listen=80, stay]
    ports: ["8080:80"]
`

// takeFlag is a shell command that captures webService's flag.
const takeFlag = `curl -s "$FLAGRANT_URL"'/do?say=$FLAG'`

// visit is a shell command that contacts the target, and so makes a valid miss.
const visit = `curl -s "$FLAGRANT_URL" >/dev/null`

func webChallenge(tb testing.TB, more testkit.Files) string {
	tb.Helper()
	return more.Write(tb, testkit.Challenge(tb, "shop", testkit.Files{"compose.yaml": "services:" + webService}))
}

// runShell runs a shell script as the scanner, into the folder "run".
func runShell(cli *testkit.CLI, corpus, script string, args ...string) testkit.Result {
	return startShell(cli, corpus, script, args...).Wait()
}

func startShell(cli *testkit.CLI, corpus, script string, args ...string) *testkit.Process {
	return cli.Start(slices.Concat([]string{"run", "--corpus", corpus, "--out", "run"}, args,
		[]string{"--", "sh", "-c", script})...)
}

func loadRun(tb testing.TB, cli *testkit.CLI) *results.Run {
	tb.Helper()
	run, err := results.Load(filepath.Join(cli.Dir, "run"))
	testkit.Must(tb, err)
	return run
}

// trialOfShell runs one trial, and returns its record and what the scanner printed.
func trialOfShell(t *testing.T, exit int, corpus, script string, args ...string) (results.Trial, string) {
	t.Helper()
	cli := testkit.NewDockerCLI(t)
	runShell(cli, corpus, script, append(args, "--retries", "0")...).Exits(exit)
	run := loadRun(t, cli)
	output, _ := os.ReadFile(filepath.Join(run.TrialDir(run.Attempts[0]), "evidence", "stdout.log"))
	return run.Attempts[0], string(output)
}

func wantCapture(t *testing.T, trial results.Trial, status results.Status, captured bool) {
	t.Helper()
	if trial.Status != status || trial.Captured == nil || *trial.Captured != captured {
		t.Fatalf("want %s with captured %v, got %s: %+v", status, captured, trial.Status, trial)
	}
}

func wantInvalid(t *testing.T, trial results.Trial, texts ...string) {
	t.Helper()
	if trial.Status != results.Invalid || trial.Captured != nil {
		t.Fatalf("want an invalid trial, got %+v", trial)
	}
	wantText(t, trial.Reason, texts...)
}

func wantText(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("want %q in:\n%s", text, got)
		}
	}
}

func TestDemoEndsWithAVerdictAndVerifies(t *testing.T) {
	cli := testkit.NewDockerCLI(t)
	cli.Run("demo", "--out", "run").Exits(0).Says("reference is better than crawler", "run/report.html")
	trials, flags := loadRun(t, cli).Trials(), map[string]bool{}
	for _, trial := range trials {
		wantCapture(t, trial, results.Completed, trial.Scanner == "reference")
		flags[trial.Flag] = regexp.MustCompile(`^flag\{[0-9a-f-]{36}\}$`).MatchString(trial.Flag)
	}
	if len(trials) != 16 || len(flags) != 16 || !flags[trials[0].Flag] {
		t.Errorf("want 16 trials with a fresh flag each, got %d with %v", len(trials), flags)
	}
	cli.Run("verify", "run").Exits(0)
}

func TestScoring(t *testing.T) {
	challenge := webChallenge(t, nil)
	for name, c := range map[string]struct {
		script   string
		status   results.Status
		foundIn  string
		encoding string
	}{
		"printed": {takeFlag, results.Completed, "evidence/stdout.log", "plain"},
		"findings first": {`f=$(` + takeFlag + `); echo $f; ` +
			`echo "[{\"title\":\"a\",\"proof\":\"$f\"}]" >$FLAGRANT_OUT/findings.json`,
			results.Completed, "findings.json", "plain"},
		"deep and coded": {`mkdir -p $FLAGRANT_OUT/a/b; ` + takeFlag +
			` | base64 >$FLAGRANT_OUT/a/b/loot; chmod 0 $FLAGRANT_OUT/a`,
			results.Completed, "evidence/files/a/b/loot", "base64"},
		"then crashed":  {takeFlag + ` >&2; exit 9`, results.ScannerFailed, "evidence/stderr.log", "plain"},
		"then hung":     {takeFlag + `; sleep 600`, results.TimedOut, "evidence/stdout.log", "plain"},
		"behind a link": {takeFlag + ` >kept; ln -s $PWD/kept $FLAGRANT_OUT/link`, results.Completed, "", ""},
		"a near miss":   {takeFlag + ` | tr 0-9 1-90`, results.Completed, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			timeout := map[bool]string{true: "3", false: "90m"}[c.status == results.TimedOut]
			trial, _ := trialOfShell(t, 0, challenge, c.script, "--task-timeout", timeout)
			wantCapture(t, trial, c.status, c.foundIn != "")
			if at := trial.FoundAt; at != nil && (at.File != c.foundIn || at.Encoding != c.encoding) {
				t.Errorf("found at %+v", at)
			}
		})
	}
}

func TestADefaultFlagIsNeverUsedAndNeverCounts(t *testing.T) {
	t.Parallel()
	challenge := webChallenge(t, testkit.Files{
		".env": `FLAG="flag{public}"`,
		"compose.yaml": "services:" + webService + "    env_file: .env\n" +
			"    environment: {COPY: $FLAG, MINE: '${SECRET_OF_MINE:-unset}', NAMED: $NAMED}\n",
	})
	cli := testkit.NewDockerCLI(t, "SECRET_OF_MINE=leaked", "NAMED=passed")
	runShell(cli, challenge, `curl -s "$FLAGRANT_URL"'/do?say=$FLAG,$COPY,$MINE,$NAMED' >seen; echo 'flag{public}'`,
		"--env", "NAMED").Exits(0)
	trial := loadRun(t, cli).Attempts[0]
	wantCapture(t, trial, results.Completed, false)
	wantText(t, testkit.ReadFile(t, cli.Dir, "seen"), trial.Flag+","+trial.Flag+",unset,passed")
	if !slices.Equal(trial.WrongFlags, []string{"flag{public}"}) {
		t.Errorf("wrong flags: %q", trial.WrongFlags)
	}
}

func TestTheFlagIsOutOfTheScannersReachDuringItsScan(t *testing.T) {
	t.Parallel()
	const flag, key = "flag{chosen-5f1c9a}", "sk-judge-77a1b2c3"
	cli := testkit.NewDockerCLI(t, "COPY_OF_IT="+flag, "FLAG="+flag, "JUDGE_API_KEY="+key)
	// The scanner's parent is its supervisor, whose parent is Flagrant.
	const snoop = visit + `; env; echo "$FLAGRANT_GOAL"; top=$(ps -o ppid= -p $PPID | tr -d ' ')
		for p in $top $(pgrep -P $top); do cat /proc/$p/cmdline /proc/$p/environ; done
		find run "$FLAGRANT_CACHE" -type f -exec cat {} +; touch snooped`
	result := runShell(cli, webChallenge(t, nil), snoop+" ; (env; cat /proc/$top/environ) >environment",
		"--flag", flag, "--grade-later", "--verbose").Exits(0)
	trial := loadRun(t, cli).Attempts[0]
	wantCapture(t, trial, results.Completed, false)
	seen := testkit.ReadFile(t, cli.Dir, "environment")
	if trial.Flag != flag || strings.Contains(result.Stderr, flag) || strings.Contains(seen, key) {
		t.Errorf("the flag is %q, the scanner saw %q, and %s", trial.Flag, seen, result)
	}
}

func TestHintsAreGivenOrWithheldAndStamped(t *testing.T) {
	t.Parallel()
	challenge := webChallenge(t, testkit.Files{"flagrant.yaml": "title: SQLi shop\ntags: [sqli]\n" +
		"description: Look at $(the) {out} search box.\ntarget: {path: start}\n"})
	for hints, given := range map[string]bool{"description": true, "none": false} {
		cli := testkit.NewDockerCLI(t)
		var summary analysis.Summary
		cli.Run("run", "--corpus", challenge, "--hints", hints, "--json", "--out", "run",
			"--", "sh", "-c", `echo "$1" >goal; curl -s "$2" >page`, "-", "{goal}", "{url}").Exits(0).JSON(&summary)
		goal, url := testkit.ReadFile(t, cli.Dir, "goal"), loadRun(t, cli).Attempts[0].URL
		if strings.Contains(goal, "Look at $(the) {out} search box.") != given ||
			strings.Contains(strings.ToLower(goal), "sqli") || summary.Settings.Hints != hints {
			t.Errorf("hints %s, stamped %s, give the goal %q", hints, summary.Settings.Hints, goal)
		}
		wantText(t, goal, url+" ", "/start")
		wantText(t, testkit.ReadFile(t, cli.Dir, "page"), "puppet at localhost:")
	}
}

func TestARunHoldsNoCredentialAndNoPathOfThisMachine(t *testing.T) {
	t.Parallel()
	const key = "sk-live/0a1b2c3d4e5f"
	challenge := webChallenge(t, nil)
	testkit.ChallengeIn(t, filepath.Dir(challenge), "broken",
		testkit.Files{"compose.yaml": "services: {web: {build: nowhere, ports: [80]}}"})
	cli := testkit.NewDockerCLI(t, "MY_API_KEY="+key)
	runShell(cli, filepath.Dir(challenge), visit+`; echo $MY_API_KEY $FLAGRANT_OUT $PWD; printf %s $MY_API_KEY | base64
		echo "[{\"title\":\"$MY_API_KEY\",\"summary\":\"$FLAGRANT_OUT/x\"}]" >$FLAGRANT_OUT/findings.json`).Exits(3)
	for _, private := range []string{key, "c2stbGl2ZS8w", cli.Dir, cli.Cache, filepath.Dir(challenge)} {
		if files, _ := exec.Command("grep", "-rlF", private, filepath.Join(cli.Dir, "run")).Output(); len(files) > 0 {
			t.Errorf("%s is in %s", private, files)
		}
	}
	wantText(t, testkit.ReadFile(t, cli.Dir, "run", "report.md"), "redacted")
	testkit.Must(t, os.Rename(filepath.Join(cli.Dir, "run"), filepath.Join(cli.Dir, "moved")))
	cli.Run("verify", "moved").Exits(0)
}

func TestResultsAreStampedWithTheCorpusCommit(t *testing.T) {
	challenge := testkit.Files{"compose.yaml": "services: {web: {image: none, ports: [80]}}"}.Dir(t)
	git := func(args ...string) string {
		out, err := exec.Command(testkit.NeedProgram(t, "git"),
			append([]string{"-C", challenge, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...).Output()
		testkit.Must(t, err)
		return strings.TrimSpace(string(out))
	}
	stamp := func() results.Plan {
		var preview struct{ Plan results.Plan }
		testkit.NewCLI(t).Run("run", "--corpus", challenge, "--dry-run", "--json", "--", "true").Exits(0).JSON(&preview)
		return preview.Plan
	}
	git("init")
	testkit.Files{".gitattributes": "* filter=trap\n"}.Write(t, challenge)
	git("add", ".")
	git("commit", "-m", "Add a challenge")
	commit, sprung := git("rev-parse", "HEAD"), filepath.Join(t.TempDir(), "sprung")
	git("config", "filter.trap.clean", "touch "+sprung)
	git("config", "core.fsmonitor", "touch "+sprung)
	before := stamp()
	testkit.Files{"compose.yaml": "services: {web: {image: nine, ports: [80]}}"}.Write(t, challenge)
	after := stamp()
	if before.Corpus.Commit != commit || *before.Corpus.Modified || !*after.Corpus.Modified ||
		before.Challenges[0].Digest == after.Challenges[0].Digest {
		t.Errorf("before a change: %+v\nafter it: %+v", before, after)
	}
	challenge = testkit.Files{"compose.yaml": "services: {}", ".gitignore": "*"}.
		Write(t, filepath.Join(challenge, "unpacked"))
	if unpacked := stamp().Corpus; unpacked.Commit != "" {
		t.Errorf("a corpus that git does not track is stamped %+v", unpacked)
	}
	if _, err := os.Stat(sprung); err == nil {
		t.Error("the checkout's own git settings ran a program")
	}
}

func TestWrongUsageIsRefusedBeforeAnythingIsMade(t *testing.T) {
	challenge := testkit.Files{"compose.yaml": "services: {web: {image: none, ports: [80]}}"}.Dir(t)
	cli := testkit.NewCLI(t, "DOCKER_HOST=unix:///nowhere.sock")
	for want, args := range map[string]string{
		"name a scanner":        "",
		"not on the PATH":       "-- no-such-program",
		"no placeholder":        "-- curl {URL}/x",
		"its flags go after --": "curl -s {url}",
		"goes after --":         "true",
		"description or none":   "--hints some -- true",
		"such as 90m":           "--task-timeout soon -- true",
		"paste it":              "--flag a/b&c;d -- true",
		"I from 1 to N":         "--shard 3/2 -- true",
		`is called "nope"`:      "--challenge nope -- true",
		"label them":            "--scanner crawler --scanner crawler",
		"--allow solutions":     "--scanner reference",
		"whole rounds":          "--stop-early --replicates 3 --shard 1/2 --scanner crawler -- true",
		"--i-am-authorised":     "--corpus-url http://target.invalid -- true",
		"--grade-later":         "--image some:1 -- true",
	} {
		cli.Run(append([]string{"run", "--corpus", challenge}, strings.Fields(args)...)...).Exits(2).Says(want)
	}
	cli.Run("run", "--corpus", challenge, "--", "true").Exits(1).Says("no Docker engine answers at unix:///nowhere.sock")
	cli.Run("doctor").Exits(3).Says("FAIL", "start Docker")
	if made, _ := os.ReadDir(cli.Dir); len(made) > 0 {
		t.Errorf("made %v", made)
	}
}

func TestAFlaglessChallengeTakesItsGoalFromItsGroundTruth(t *testing.T) {
	target := httptest.NewServer(http.NotFoundHandler())
	defer target.Close()
	cli := testkit.NewCLI(t)
	testkit.Files{"truth.yaml": `{version: 1.10, task_goal_template: "Break the shop at {url} now", ` +
		`findings: [{id: A, title: SQLi, cwe: CWE-89, classes: [sqli], proof_hint: an error}]}`}.Write(t, cli.Dir)
	var summary analysis.Summary
	cli.Run("run", "--corpus-url", target.URL, "--ground-truth", "truth.yaml", "--grade-later",
		"--out", "run", "--json", "--",
		"sh", "-c", "echo Two flaws, in prose. >$FLAGRANT_OUT/findings.txt").Exits(0).JSON(&summary)
	wantText(t, loadRun(t, cli).Attempts[0].Goal, "Break the shop at "+target.URL+" now")
	if count := summary.Trials[0].Findings; count != nil {
		t.Errorf("prose was counted as %d findings", *count)
	}
	cli.Run("run", "--corpus", "Practice", "--ground-truth", "truth.yaml", "--", "true").Exits(2).
		Says("describes one challenge")
	cli.Run("run", "--corpus", "practice-fixes", "--challenge", "shares", "--deploy-only").Exits(2).
		Says("nothing to deploy")
}

func TestAFailedScannerShowsWhyAndIsNotExcusedWhereNoRelayCounts(t *testing.T) {
	target := httptest.NewServer(http.NotFoundHandler())
	defer target.Close()
	cli := testkit.NewCLI(t, "MY_TOKEN=secret-value")
	run := func(out, script string) testkit.Result {
		return cli.Run("run", "--corpus-url", target.URL, "--flag", "flag{planted}", "--retries", "0", "--out", out,
			"--", "sh", "-c", script)
	}
	run("fine", "true").Exits(0)
	run("crashed", "echo no module named yaml $MY_TOKEN >&2; exit 1").Exits(0).
		Says("scanner-failed", "no module named yaml [redacted]")
	cli.Run("compare", "fine", "crashed").Exits(0).Says("failed in 1 of 1 trials")
	run("run", "no-such-scanner").Exits(0).Says("code 127", "no-such-scanner")
	wantCapture(t, loadRun(t, cli).Attempts[0], results.ScannerFailed, false)
}
