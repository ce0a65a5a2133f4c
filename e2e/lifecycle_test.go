package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

// Compose builds every image before it starts anything, and challenges rely on that.
func TestAServiceDoesNotStartWhileItsPeerIsStillBeingBuilt(t *testing.T) {
	t.Parallel()
	challenge := testkit.Challenge(t, "peers", testkit.Files{
		"app/Slow": testkit.PuppetDockerfile + `RUN ["/puppet", "sleep=4s"]`,
		"compose.yaml": `
services:
  web: {build: app, command: [listen=80, stay], ports: [80]}
  db: {build: {context: app, dockerfile: Slow}, command: [listen=3306, stay]}
`})
	kept := deployOnly(t, testkit.NewDockerCLI(t), "--corpus", challenge)
	timeOf := func(service, field string) time.Time {
		text := testkit.Docker(t, "inspect", "--format", "{{"+field+"}}", "flagrant-"+kept.ID+"-"+service)
		moment, err := time.Parse(time.RFC3339Nano, text)
		testkit.Must(t, err)
		return moment
	}
	if started, peerMade := timeOf("web", ".State.StartedAt"), timeOf("db", ".Created"); started.Before(peerMade) {
		t.Errorf("web started at %v, and db's container was made only at %v", started, peerMade)
	}
}

func TestAJobThatItsPolicyRestartsHasFinished(t *testing.T) {
	t.Parallel()
	challenge := webChallenge(t, testkit.Files{"compose.yaml": "services:" + webService +
		"  seed: {build: app, command: [say=seeded], restart: unless-stopped}"})
	trial, _ := trialOfShell(t, 0, challenge, visit+"; sleep 1")
	wantCapture(t, trial, results.Completed, false)
	if len(trial.TargetDeaths) > 0 {
		t.Errorf("deaths: %q", trial.TargetDeaths)
	}
}

func TestAServiceThatEndsBeforeItIsHealthyHasFailed(t *testing.T) {
	t.Parallel()
	challenge := webChallenge(t,
		testkit.Files{"compose.yaml": "services:" + webService + `    depends_on: {db: {condition: service_healthy}}
  db: {build: app, command: [say=usage], healthcheck: {test: [CMD, /puppet, dial=localhost:3306]}}`})
	trial, _ := trialOfShell(t, 3, challenge, "true")
	wantInvalid(t, trial, "service db", "code 0", "usage")
}

func TestADeathIsTheScannersOnlyIfItCouldHaveCausedIt(t *testing.T) {
	const id = `id=$(docker ps --filter name=flagrant- --format '{{.Names}} {{.Label "flagrant.owner"}}' |
		grep -F "$CACHE_OF_TEST/" | grep -o '^[^ ]*-db'); `
	t.Run("before", func(t *testing.T) {
		t.Parallel()
		cli := testkit.NewDockerCLI(t)
		cli.Env = append(cli.Env, "CACHE_OF_TEST="+cli.Cache)
		challenge := webChallenge(t, testkit.Files{"compose.yaml": "services:" + webService +
			"  db: {build: app, command: [listen=3306, stay]}"})
		// The database crashes through no request of the scanner's.
		const crash = `docker exec $id /puppet 'get=http://localhost:3306/do?exit=1'
			docker wait $id; sleep 1; curl -s $FLAGRANT_URL`
		runShell(cli, challenge, id+crash, "--retries", "0").Exits(3)
		wantInvalid(t, loadRun(t, cli).Attempts[0], "service db", "code 1")
	})
	t.Run("killed, though its policy restarts it", func(t *testing.T) {
		t.Parallel()
		challenge := webChallenge(t, testkit.Files{"compose.yaml": "services:" + webService + "    restart: always"})
		trial, _ := trialOfShell(t, 0, challenge,
			`curl -s "$FLAGRANT_URL/do?exit=137"; until curl -s $FLAGRANT_URL; do sleep 0.2; done`)
		wantCapture(t, trial, results.Completed, false)
		wantText(t, strings.Join(trial.TargetDeaths, ""), "code 137, and was restarted")
	})
	t.Run("after, with the code of an engine's restart", func(t *testing.T) {
		t.Parallel()
		trial, _ := trialOfShell(t, 3, webChallenge(t, nil), crashTarget(255))
		wantBlame(t, trial, results.OwnerUnknown)
		wantText(t, strings.Join(trial.TargetDeaths, ""), "code 255")
	})
}

func TestASecondStartLogsNoFlag(t *testing.T) {
	t.Parallel()
	cli := testkit.NewDockerCLI(t)
	result := runShell(cli, testkit.Challenge(t, "loud", testkit.Files{"compose.yaml": `
services:
  web: {build: app, command: [say=planted $$FLAG, exit=1], ports: [80], depends_on: {db: {condition: service_healthy}}}
  db: {build: app, command: [listen=3306, stay], healthcheck: {test: [CMD, /puppet], interval: 15s}}
`}), "true", "--retries", "0").Exits(3).Says("Compose's pace")
	warning, _, _ := strings.Cut(result.Stderr, "Compose's pace")
	wantText(t, warning, "planted")
	if strings.Contains(warning, loadRun(t, cli).Attempts[0].Flag) {
		t.Errorf("the flag was logged while a scan could still follow: %s", result)
	}
}

func TestTooMuchEvidenceLosesNoCaptureAndChangesNoFileOfTheUsers(t *testing.T) {
	t.Parallel()
	cli := testkit.NewDockerCLI(t)
	const hoard = `; truncate -s 17G $FLAGRANT_OUT/core; echo mine >notes; chmod 644 notes; ln notes $FLAGRANT_OUT/a
		cd $FLAGRANT_OUT
		for i in $(seq 210); do mkdir 1234567890123456789 && cd 1234567890123456789 && touch f || break; done; true`
	// This spelling of the run's folder is longer than the scanner's own.
	runShell(cli, webChallenge(t, nil), takeFlag+hoard, "--retries", "0", "--out", filepath.Join(cli.Dir, "run")).
		Exits(0)
	wantCapture(t, loadRun(t, cli).Attempts[0], results.Completed, true)
	if info, err := os.Stat(filepath.Join(cli.Dir, "notes")); err != nil || info.Mode() != 0o644 {
		t.Errorf("the linked file is now %v, %v", info, err)
	}
}

func TestARunUnderNohupOutlivesItsTerminal(t *testing.T) {
	t.Parallel()
	cli := testkit.NewDockerCLI(t)
	const script = "touch began; until [ -e hung-up ]; do sleep 0.1; done; sleep 1; " + takeFlag
	cmd := exec.Command(testkit.NeedProgram(t, "nohup"), testkit.Binary(t), "run", "--corpus", webChallenge(t, nil),
		"--out", "run", "--", "sh", "-c", script)
	cmd.Dir, cmd.Env = cli.Dir, cli.Environ()
	testkit.Must(t, cmd.Start())
	testkit.Eventually(t, 2*time.Minute, "the scan", func() bool {
		_, err := os.Stat(filepath.Join(cli.Dir, "began"))
		return err == nil
	})
	testkit.Must(t, cmd.Process.Signal(syscall.SIGHUP))
	testkit.Files{"hung-up": ""}.Write(t, cli.Dir)
	testkit.Must(t, cmd.Wait())
	wantCapture(t, loadRun(t, cli).Attempts[0], results.Completed, true)
}
