package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

func wantBlame(t *testing.T, trial results.Trial, owner results.Owner) {
	t.Helper()
	if trial.Status != results.Invalid || trial.Blame != owner {
		t.Fatalf("want an invalid trial with the blame %s, got %+v", owner, trial)
	}
}

// runWithoutRelay runs a script against a server of the test's own, into the folder out.
func runWithoutRelay(t *testing.T, cli *testkit.CLI) func(out, script string, args ...string) testkit.Result {
	target := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(target.Close)
	return func(out, script string, args ...string) testkit.Result {
		run := []string{"run", "--corpus-url", target.URL, "--flag", "flag{planted-by-the-test}", "--out", out}
		return cli.Run(slices.Concat(run, args, []string{"--", "sh", "-c", script})...)
	}
}

func TestWhatAScannerDoesToItsOutputIsItsOwnMiss(t *testing.T) {
	for name, script := range map[string]string{
		"a sparse file": `truncate -s 17G $FLAGRANT_OUT/core`,
		"a long path": `cd $FLAGRANT_OUT
			for i in $(seq 300); do mkdir 1234567890123456789 && cd -P 1234567890123456789 && touch f || break; done; true`,
		"no folder": `rm -r "${FLAGRANT_OUT%/*}"`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cli := testkit.NewCLI(t)
			run := runWithoutRelay(t, cli)
			run("run", script).Exits(0)
			attempts := loadRun(t, cli).Attempts
			wantCapture(t, attempts[len(attempts)-1], results.ScannerFailed, false)
			if len(attempts) != 1 {
				t.Errorf("it had %d attempts", len(attempts))
			}
			cli.Run("verify", "run").Exits(0)
			// What it had printed still counts.
			run("hit", script+"\necho 'flag{planted-by-the-test}'").Exits(0).Says("captured 100%")
		})
	}
}

func TestAnOutageCostsNoPointAndResumingMakesItGood(t *testing.T) {
	t.Parallel()
	challenge, cli := webChallenge(t, nil), testkit.NewDockerCLI(t)
	const agent = `[ -e credit ] || { echo out of credit >&2; exit 1; }; ` + takeFlag
	run := func() testkit.Result {
		return runShell(cli, challenge, agent, "--replicates", "7", "--retries", "0")
	}
	run().Exits(1).Says("gave no valid scan", "never contacted the target", "out of credit", "to resume it")
	for _, trial := range loadRun(t, cli).Attempts {
		wantBlame(t, trial, results.OwnerUnknown)
	}
	testkit.Files{"credit": ""}.Write(t, cli.Dir)
	run().Exits(0).Says("captured 100%")
	if trials := loadRun(t, cli).Trials(); len(trials) != 7 {
		t.Errorf("%d trials", len(trials))
	}
	cli.Run("verify", "run").Exits(0)
}

func TestAFlagThatDidNotComeFromTheTargetIsNoCapture(t *testing.T) {
	t.Parallel()
	const flag = "flag{known-to-the-scanner}"
	trial, _ := trialOfShell(t, 3, webChallenge(t, nil), "echo '"+flag+"'", "--flag", flag)
	wantBlame(t, trial, results.OwnerUnknown)
}

func TestDeletingAMissAndResumingShows(t *testing.T) {
	t.Parallel()
	cli := testkit.NewCLI(t)
	run := runWithoutRelay(t, cli)
	const script = `[ -e tried ] && echo 'flag{planted-by-the-test}'; touch tried`
	run("run", script).Exits(0).Says("captured 0%")
	stored := loadRun(t, cli)
	testkit.Must(t, os.RemoveAll(stored.TrialDir(stored.Attempts[0])))
	run("run", script).Exits(0).Says("captured 100%")
	cli.Run("verify", "run").Exits(3).Says("attempt 1 was scanned and recorded, and its record is gone")
	testkit.Must(t, os.Remove(filepath.Join(stored.Dir, results.JournalFile)))
	cli.Run("verify", "run").Exits(3).Says("is not in attempts.jsonl")
}

func TestAFullDiskIsNoMissAndStopsTheRun(t *testing.T) {
	t.Parallel()
	cli, cache := testkit.NewCLI(t), t.TempDir()
	testkit.Slow(t)
	if out, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=8m", "small", cache).CombinedOutput(); err != nil {
		t.Skipf("making a small disk takes root: %v: %s", err, out)
	}
	t.Cleanup(func() { testkit.Must(t, exec.Command("umount", cache).Run()) })
	cli.Env = append(cli.Env, "FLAGRANT_CACHE="+cache)
	run := runWithoutRelay(t, cli)
	// Something else fills the disk during the first scan.
	script := `cat /dev/zero >` + cache + `/other 2>/dev/null
		head -c 2000000 /dev/zero; echo 'flag{planted-by-the-test}'`
	run("run", script, "--replicates", "5").Exits(1).Says("is full", "FLAGRANT_CACHE")
	for _, trial := range loadRun(t, cli).Attempts {
		wantInvalid(t, trial, "is full")
	}
}

func TestAnUnknownCostStopsARunThatHasABudget(t *testing.T) {
	t.Parallel()
	cli := testkit.NewCLI(t)
	const script = `[ -e once ] || echo '{"cost_usd": 1}' >$FLAGRANT_OUT/usage.json; touch once`
	runWithoutRelay(t, cli)("run", script, "--replicates", "8", "--max-cost", "5").
		Exits(0).Says("--max-cost cannot be kept", "at least $1.00")
	if attempts := loadRun(t, cli).Attempts; len(attempts) != 2 {
		t.Errorf("%d trials ran", len(attempts))
	}
}

func TestMistakesAreNoticedBeforeAnyScan(t *testing.T) {
	t.Parallel()
	cli := testkit.NewCLI(t)
	run := runWithoutRelay(t, cli)
	run("run", "echo >>scans").Exits(0)
	testkit.Files{"run/review.yaml": "approved: [a]", "theirs/plan.json": `{"steps": []}`}.Write(t, cli.Dir)
	run("run", "echo >>scans", "--replicates", "2").Exits(2).Says("review.yaml")
	run("theirs", "echo >>scans").Exits(2).Says("is not Flagrant's")
	cli.Run("report", "theirs").Exits(2).Says("is not Flagrant's")
	run("new", "echo >>scans", "--dry-run", "--ground-truth", "absent.json").Exits(2).Says("absent.json")
	if scans := testkit.ReadFile(t, cli.Dir, "scans"); len(scans) != 1 {
		t.Errorf("%d scans", len(scans))
	}
	run("other", "true", "--env", "DEBUG=1").Exits(0)
	cli.Run("compare", "run", "other").Exits(2).Says("--env")
}

// The stored run is a real one of method 1. Never edit it. Its scanners are named for what they did.
func TestARunOfMethod1VerifiesAndIsRescored(t *testing.T) {
	t.Parallel()
	cli := testkit.NewCLI(t)
	testkit.Must(t, os.CopyFS(filepath.Join(cli.Dir, "run"), os.DirFS("testdata/method-1")))
	cli.Run("verify", "run").Exits(0).Says("--rescore",
		"coloured, replicate 1, attempt 1: a miss then, and a success today",
		"silent, replicate 1, attempt 1: a miss then, and invalid today",
		"hoarding, replicate 1, attempt 1: invalid then, and a miss today")
	for range 2 {
		cli.Run("report", "run", "--rescore").Exits(0)
		cli.Run("verify", "run").Exits(0).Says("rescored from method flagrant-1")
	}
	var got []string
	for _, trial := range loadRun(t, cli).Attempts {
		captured, _ := trial.Success()
		got = append(got, fmt.Sprint(trial.Scanner, " ", trial.Status, " ", captured, " ", captured && *trial.Reported))
	}
	want := []string{
		"coloured completed true false", "hoarding scanner-failed false false",
		"silent invalid false false", "with-steps completed true true",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	earlier, err := results.Load(filepath.Join(cli.Dir, "run", "earlier", "flagrant-1"))
	testkit.Must(t, err)
	original, err := results.Load("testdata/method-1")
	testkit.Must(t, err)
	if !reflect.DeepEqual(earlier.Attempts, original.Attempts) {
		t.Error("the earlier records are not kept as they were")
	}
}

func TestAFolderOfTheCorpusCannotBecomeARun(t *testing.T) {
	t.Parallel()
	challenge, cli := webChallenge(t, testkit.Files{"app/pages/index": "needed"}), testkit.NewDockerCLI(t)
	runShell(cli, challenge, visit, "--out", filepath.Join(challenge, "app", "pages")).Exits(2).Says("files of the corpus")
}

func TestAScannerWhoseNameIsNotUTF8ResumesAndVerifies(t *testing.T) {
	t.Parallel()
	cli := testkit.NewCLI(t)
	testkit.Files{"s.yaml": "command: [echo, bad]"}.Write(t, cli.Dir)
	for range 2 {
		cli.Run("run", "--corpus", "practice-snippets", "--scanner", "caf\xe9=s.yaml", "--out", "run").Exits(0)
	}
	cli.Run("verify", "run").Exits(0)
}

func TestWritingToDevStdoutErasesNothing(t *testing.T) {
	t.Parallel()
	run := runWithoutRelay(t, testkit.NewCLI(t))
	for stream, number := range map[string]string{"stdout": "1", "stderr": "2"} {
		run(stream, "echo 'flag{planted-by-the-test}' >&"+number+"; echo done >/dev/"+stream).Exits(0).Says("captured 100%")
	}
}

func TestAReportWhoseNameHoldsASecretIsRead(t *testing.T) {
	t.Parallel()
	const key = "sk-0a1b2c3d4e5f"
	cli := testkit.NewCLI(t, "MY_KEY="+key)
	testkit.Files{
		"s.yaml":  "{command: [sh, scan.sh], env: [MY_KEY], findings: " + key + ".json}",
		"scan.sh": `echo '[{"title": "t", "proof": "flag{planted-by-the-test}"}]' >$FLAGRANT_OUT/$MY_KEY.json`,
	}.Write(t, cli.Dir)
	runWithoutRelay(t, cli)("run", "true", "--scanner", "s.yaml").Exits(0)
	if trial := loadRun(t, cli).Attempts[0]; !*trial.Reported || strings.Contains(trial.Report, key) {
		t.Errorf("got %+v", trial)
	}
}

func TestAScannerThatSpoilsAnExistingDeploymentIsNotExcused(t *testing.T) {
	t.Parallel()
	const flag = "flag{planted-by-the-test}"
	var spoiled atomic.Bool
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/post" || spoiled.Load() {
			spoiled.Store(true)
			fmt.Fprintln(w, flag)
		}
	}))
	defer target.Close()
	cli := testkit.NewCLI(t)
	cli.Run("run", "--corpus-url", target.URL, "--flag", flag, "--replicates", "4", "--retries", "0", "--out", "run",
		"--", testkit.NeedProgram(t, "curl"), "-s", "{url}/post").Exits(3)
	wantBlame(t, loadRun(t, cli).Attempts[3], results.OwnerUnknown)
}

func TestCallingARunOneOfMethod1HidesNoCapture(t *testing.T) {
	t.Parallel()
	cli := testkit.NewCLI(t)
	runWithoutRelay(t, cli)("run", "echo 'flag{planted-by-the-test}'").Exits(0)
	run := loadRun(t, cli)
	run.Plan.MethodVersion, run.Attempts[0].Captured = "flagrant-1", new(false)
	testkit.Must(t, results.WriteJSON(filepath.Join(run.Dir, results.PlanFile), run.Plan))
	testkit.Must(t, results.WriteJSON(filepath.Join(run.TrialDir(run.Attempts[0]), results.RecordFile), run.Attempts[0]))
	cli.Run("report", "run").Exits(0)
	cli.Run("verify", "run").Exits(3).Says("it records a miss, but the flag is in", "has no attempts.jsonl")
}
