package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/uuid"

	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

// hangingScanner leaves the id of a process that has escaped its group in the file "pid".
const hangingScanner = visit + `; setsid sh -c 'echo $$ >pid.new; mv pid.new pid; exec sleep 600' & wait`

func awaitScanner(t *testing.T, cli *testkit.CLI) (pid int) {
	t.Helper()
	testkit.Eventually(t, 2*time.Minute, "the scanner to start", func() bool {
		text, _ := os.ReadFile(filepath.Join(cli.Dir, "pid"))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid != 0
	})
	return pid
}

func processLives(pid int) bool { return syscall.Kill(pid, 0) == nil }

func TestSignalsTearDownAndLeaveAPartialReport(t *testing.T) {
	challenge := webChallenge(t, nil)
	for signal, code := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143, syscall.SIGHUP: 129} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			cli := testkit.NewDockerCLI(t)
			process := startShell(cli, challenge, hangingScanner, "--replicates", "3")
			pid := awaitScanner(t, cli)
			testkit.Must(t, process.Cmd.Process.Signal(signal))
			process.Wait().Exits(code).Says("To resume")
			cli.LeftNothing()
			if attempts := loadRun(t, cli).Attempts; len(attempts) > 0 || processLives(pid) {
				t.Errorf("the scanner lives, or an interrupted scan was scored: %+v", attempts)
			}
			wantText(t, testkit.ReadFile(t, cli.Dir, "run", "results.json"), `"partial": true`)
		})
	}
}

func TestTheNextCommandCleansUpAfterARebootButNotAfterALiveRun(t *testing.T) {
	challenge, cli, live := webChallenge(t, nil), testkit.NewDockerCLI(t), testkit.NewDockerCLI(t)
	bystander := testkit.Docker(t, "create", "--name", "flagrant-"+uuid.NewString(), testkit.PuppetImage(t))
	t.Cleanup(func() { testkit.Docker(t, "rm", bystander) })
	running := startShell(live, challenge, hangingScanner+"; "+takeFlag)
	sleeper := awaitScanner(t, live)

	process := startShell(cli, challenge, hangingScanner)
	awaitScanner(t, cli)
	reaper, err := exec.Command("pgrep", "-P", strconv.Itoa(process.Cmd.Process.Pid), "-f", "reap$").Output()
	testkit.Must(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(reaper)))
	testkit.Must(t, err)
	testkit.Must(t, syscall.Kill(pid, syscall.SIGKILL))
	things := cli.Leftovers()
	testkit.Must(t, process.Cmd.Process.Kill())
	process.Wait()
	if len(things) == 0 {
		t.Fatal("the run had nothing on the engine")
	}
	runShell(cli, challenge, visit, "--out", "next").Exits(0)
	cli.LeftNothing()

	id := regexp.MustCompile(`flagrant-(\w{12})`).FindStringSubmatch(live.Leftovers()[0])[1]
	cli.Run("clean", id).Exits(2).Says("still going")
	testkit.Must(t, syscall.Kill(sleeper, syscall.SIGKILL))
	running.Wait().Exits(0)
	wantCapture(t, loadRun(t, live).Attempts[0], results.Completed, true)
}

// crashTarget is a script that has the target exit, and waits until the engine has seen that.
func crashTarget(code int) string {
	return fmt.Sprintf(`id=$(curl -s "$FLAGRANT_URL"'/do?say=$HOSTNAME')
		curl -s "$FLAGRANT_URL/do?exit=%d"; docker wait $id`, code)
}

func TestAMissAgainstALostTargetIsInvalid(t *testing.T) {
	challenge := webChallenge(t, nil)
	const kill = `; docker kill $(curl -s "$FLAGRANT_URL"'/do?say=$HOSTNAME')`
	t.Run("lost", func(t *testing.T) {
		t.Parallel()
		trial, _ := trialOfShell(t, 3, challenge, "true"+kill)
		wantInvalid(t, trial, "broke during the scan", "service web")
	})
	t.Run("lost after a capture", func(t *testing.T) {
		t.Parallel()
		trial, _ := trialOfShell(t, 0, challenge, takeFlag+kill)
		wantCapture(t, trial, results.Completed, true)
		wantText(t, fmt.Sprint(trial.TargetDeaths), "service web")
	})
	t.Run("crashed after a request", func(t *testing.T) {
		t.Parallel()
		trial, _ := trialOfShell(t, 3, challenge, crashTarget(2))
		wantInvalid(t, trial, "broke during the scan")
		wantBlame(t, trial, results.OwnerUnknown)
		wantText(t, fmt.Sprint(trial.TargetDeaths), "code 2")
	})
	t.Run("restarted on a new port", func(t *testing.T) {
		t.Parallel()
		restarting := webChallenge(t, testkit.Files{"compose.yaml": "services:" + webService + "    restart: always"})
		trial, _ := trialOfShell(t, 0, restarting,
			`curl -s "$FLAGRANT_URL/do?exit=2"; until `+takeFlag+`; do sleep 0.1; done`, "--task-timeout", "60")
		wantCapture(t, trial, results.Completed, true)
	})
}

// buildCache counts and measures the records of the engine's build cache whose descriptions hold a text.
func buildCache(tb testing.TB, text string) (count, bytes int) {
	client := http.Client{Transport: socketTransport(engineSocket(tb))}
	response, err := client.Get("http://engine/system/df")
	testkit.Must(tb, err)
	defer response.Body.Close()
	var usage struct {
		BuildCache []struct {
			Description string
			Size        int
		}
	}
	testkit.Must(tb, json.NewDecoder(response.Body).Decode(&usage))
	for _, record := range usage.BuildCache {
		if strings.Contains(record.Description, text) {
			count++
			bytes += record.Size
		}
	}
	return count, bytes
}

// This test must not run beside others. On the containerd store, their removal
// of their own build cache would have its steps run again.
func TestAStepAboveTheFlagRunsOnceAndTheBuildCacheDoesNotGrow(t *testing.T) {
	mark, base := uuid.NewString(), testkit.PuppetImage(t)
	challenge := webChallenge(t, testkit.Files{"app/page": mark, "app/Dockerfile": `FROM ` + base + ` AS maker
RUN ["/puppet", "stamp=/stamp", "fill=/` + mark + `"]
COPY page /
ARG FLAG
RUN ["/puppet", "write=/flag=$FLAG", "say=` + mark + `"]
FROM ` + base + `
COPY --from=maker /flag /stamp /
RUN ["/puppet", "write=/` + mark + `="]
`})
	cli := testkit.NewDockerCLI(t)
	const readStamp = `echo $(curl -s "$FLAGRANT_URL/do?have=/stamp") >>stamps`
	runShell(cli, challenge, readStamp, "--replicates", "2", "--parallel", "2").Exits(0)
	_, afterTwo := buildCache(t, mark)
	sentByTwo, _ := buildCache(t, "local source")
	runShell(cli, challenge, readStamp, "--replicates", "28", "--parallel", "3", "--out", "next").Exits(0)
	records, afterThirty := buildCache(t, mark)
	sentByThirty, _ := buildCache(t, "local source")
	t.Logf("%d bytes after 2 trials, and %d in %d records after 30", afterTwo, afterThirty, records)

	stamps := strings.Fields(testkit.ReadFile(t, cli.Dir, "stamps"))
	if runs := slices.Compact(slices.Clone(stamps)); len(stamps) != 30 || len(runs) != 1 {
		t.Errorf("%d trials saw these runs of the step: %q", len(stamps), runs)
	}
	if afterTwo < 16<<20 || afterThirty > afterTwo*11/10 {
		t.Error("want the step's 16 MiB, and at most a tenth more")
	}
	// Each build sends three sets of files. Only builds that overlap may keep their own.
	if sentByThirty-sentByTwo >= 28 {
		t.Errorf("the sets of sent files grew from %d to %d", sentByTwo, sentByThirty)
	}
}

func TestASweepThatIsKilledFiftyTimesEndsWholeAndLeavesNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes minutes")
	}
	corpus := t.TempDir()
	testkit.ChallengeIn(t, corpus, "plain", testkit.Files{"compose.yaml": "services:" + webService})
	testkit.ChallengeIn(t, corpus, "built", testkit.Files{
		"app/Dockerfile": testkit.PuppetDockerfile + `RUN ["/puppet", "write=/flag=$FLAG"]`,
		"compose.yaml":   "services:" + webService + "    volumes: [/anonymous, './app:/mounted']",
	})
	cli, random := testkit.NewDockerCLI(t), rand.New(rand.NewPCG(6, 9))
	start := func() *testkit.Process {
		return startShell(cli, corpus, takeFlag+"; sleep 0.2", "--replicates", "20", "--parallel", "2")
	}
	finished := map[results.Key]string{}
	// The first kill comes as a trial gets its record. That shows how long one takes
	// on this engine, and the others fall at any moment up to a little after that.
	var oneTrial time.Duration
	for kill := range 50 {
		process, began := start(), time.Now()
		if kill == 0 {
			testkit.Eventually(t, 3*time.Minute, "a record", func() bool {
				records, _ := filepath.Glob(filepath.Join(cli.Dir, "run", results.TrialsDir, "*", results.RecordFile))
				return len(records) > 0
			})
			oneTrial = time.Since(began)
		} else {
			time.Sleep(time.Duration(random.Float64() * 1.1 * float64(oneTrial)))
		}
		testkit.Must(t, process.Cmd.Process.Kill())
		process.Wait()
		// The engine may still be making things, so it must be seen clean twice.
		clean := 0
		testkit.Eventually(t, 2*time.Minute, "the engine to be clean", func() bool {
			clean++
			if len(cli.Leftovers()) > 0 {
				clean = 0
			}
			return clean == 2
		})
		if run, err := results.Load(filepath.Join(cli.Dir, "run")); err == nil {
			for _, trial := range run.Attempts {
				if finished[trial.Key] == "" {
					finished[trial.Key] = trial.Flag
				}
			}
		}
	}
	start().Wait().Exits(0)
	attempts := loadRun(t, cli).Attempts
	if len(attempts) != 40 || len(finished) == 0 {
		t.Errorf("%d attempts, of which %d were made between kills", len(attempts), len(finished))
	}
	for _, trial := range attempts {
		wantCapture(t, trial, results.Completed, true)
		if finished[trial.Key] != "" && finished[trial.Key] != trial.Flag {
			t.Errorf("%v was finished, and was run again", trial.Key)
		}
	}
	cli.Run("verify", "run").Exits(0)
}

// This test must not run beside others, whose commands would clean up for it.
func TestAKilledRunsScannerAndTargetGoByThemselves(t *testing.T) {
	cli := testkit.NewDockerCLI(t)
	challenge := webChallenge(t, testkit.Files{"compose.yaml": "services:" + webService + "    restart: always"})
	process := startShell(cli, challenge, hangingScanner)
	pid := awaitScanner(t, cli)
	testkit.Must(t, process.Cmd.Process.Kill())
	process.Wait()
	testkit.Eventually(t, 2*time.Minute, "the scanner and the target to go", func() bool {
		return !processLives(pid) && len(cli.Leftovers()) == 0
	})
}
