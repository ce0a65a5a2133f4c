package e2e

import (
	"fmt"
	"strings"
	"testing"

	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

// Scripts that have the web service, or the database behind it, do a step.
func onWeb(step string) string { return `curl -s "$FLAGRANT_URL/do?` + step + `"; ` }
func onDB(step string) string  { return onWeb("get=http://db:3306/do?" + step) }

func webChallengeWith(t *testing.T, more string) string {
	t.Helper()
	return webChallenge(t, testkit.Files{"compose.yaml": "services:" + webService + more})
}

func wantInvalidWithBlame(t *testing.T, trial results.Trial, blame results.Owner, texts ...string) {
	t.Helper()
	wantBlame(t, trial, blame)
	wantInvalid(t, trial, texts...)
}

func TestAMissOnATargetThatBrokeIsInvalid(t *testing.T) {
	t.Parallel()
	const db = "  db: {build: app, command: [write=/ok=, listen=3306, stay], " +
		"healthcheck: {test: [CMD, /puppet, have=/ok], interval: 1h}}"
	for name, c := range map[string]struct{ compose, script, says string }{
		"the server hangs":           {"", onWeb("hang"), "no reply came"},
		"it gives only errors":       {"", onWeb("status=500"), "every request gets 500"},
		"it runs out of memory":      {"    mem_limit: 32m\n    memswap_limit: 32m\n    restart: always", onWeb("hoard"), "out of memory"},
		"the database exits with 0":  {db, onDB("exit=0"), "service db: it exited with code 0"},
		"it dies under its PID 1":    {db, onDB("close"), "service db: it has stopped listening"},
		"its health check now fails": {db, onDB("remove=/ok") + "sleep 1", "service db: its health check"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			trial, _ := trialOfShell(t, 3, webChallengeWith(t, c.compose), c.script)
			wantInvalidWithBlame(t, trial, results.OwnerUnknown, c.says)
			wantText(t, fmt.Sprint(trial.TargetDeaths), c.says)
		})
	}
}

func TestAMissCountsOnATargetThatTheScannerUpsetOrKilled(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ compose, script, death, note string }{
		"a rate limit that fails the health check": {
			compose: "    healthcheck: {test: [CMD, /puppet, have=/ok], interval: 1h}\n" +
				"    entrypoint: [/puppet, write=/ok=]",
			script: onWeb("remove=/ok") + onWeb("status=429") + "sleep 1",
		},
		"killed, and restarted": {compose: "    restart: always", script: onWeb("exit=143"), death: "code 143"},
		"a side service that keeps crashing": {
			compose: "  bot: {build: app, command: [listen=1, sleep=1s, exit=1], restart: always}",
			script: `web=$(docker inspect -f {{.Name}} $(curl -s "$FLAGRANT_URL"'/do?say=$HOSTNAME'))
				restarts() { docker inspect -f {{.RestartCount}} ${web%web}bot; }; before=$(restarts)
				while now=$(restarts) && [ $now -lt 2 -o $now = $before ]; do sleep 0.2; done`,
			note: "service bot",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			trial, _ := trialOfShell(t, 0, webChallengeWith(t, c.compose), c.script+"\ntrue")
			wantCapture(t, trial, results.Completed, false)
			wantText(t, fmt.Sprint(trial.TargetDeaths), c.death)
			wantText(t, fmt.Sprint(trial.Notes), c.note)
		})
	}
}

func TestATargetThatBreaksWhileItWaitsIsStartedAgain(t *testing.T) {
	t.Parallel()
	cli := testkit.NewDockerCLI(t)
	cli.Env = append(cli.Env, "CACHE_OF_TEST="+cli.Cache)
	// The first scan hangs the target that waits for the second, once that has been ready for a while.
	const hangTheOther = `
		[ -e hung ] && exit; touch hung
		own=$(curl -s "$FLAGRANT_URL"'/do?say=$HOSTNAME')
		until other=$(docker ps --format '{{.ID}} {{.Label "flagrant.owner"}}' | grep -F "$CACHE_OF_TEST/" | grep -v $own)
		do sleep 0.1; done
		sleep 2; docker exec ${other%% *} /puppet 'get=http://localhost/do?hang'`
	runShell(cli, webChallenge(t, nil), takeFlag+hangTheOther, "--replicates", "2", "--parallel", "1", "--retries", "0").Exits(0)
	var notes []string
	for _, trial := range loadRun(t, cli).Attempts {
		wantCapture(t, trial, results.Completed, true)
		notes = append(notes, trial.Notes...)
	}
	wantText(t, strings.Join(notes, "\n"), "started again", "no reply came")
}

func TestATargetThatGivesOnlyErrorsIsNotScanned(t *testing.T) {
	t.Parallel()
	trial, _ := trialOfShell(t, 3, webChallengeWith(t, "    entrypoint: [/puppet, status=400]"), takeFlag)
	wantInvalidWithBlame(t, trial, results.OwnerChallenge, "every request gets 400", "host name", "target.path")
}
