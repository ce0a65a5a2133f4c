package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"flagrant/internal/results"
	"flagrant/internal/testkit"
	"flagrant/internal/trial"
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
	const small = "    mem_limit: 32m\n    memswap_limit: 32m\n    restart: always"
	const db = "  db: {build: app, command: [write=/ok=, listen=3306, stay], " +
		"healthcheck: {test: [CMD, /puppet, have=/ok], interval: 1h}}"
	for name, c := range map[string]struct{ compose, script, says string }{
		"the server hangs":           {"", onWeb("hang"), "no reply came"},
		"it gives only errors":       {"", onWeb("status=500"), "every request gets 500"},
		"it runs out of memory":      {small, onWeb("hoard"), "out of memory"},
		"the database exits with 0":  {db, onDB("exit=0"), "service db: it exited with code 0"},
		"it dies under its PID 1":    {db, onDB("close"), "service db: it has stopped listening"},
		"its health check now fails": {db, onDB("remove=/ok") + "sleep 1", "service db: its health check"},
		"its front page fails too": {
			"    healthcheck: {test: [CMD, /puppet, have=/ok], interval: 1h}\n    entrypoint: [/puppet, write=/ok=]",
			onWeb("front=500") + onWeb("remove=/ok") + "sleep 1", "service web: its health check",
		},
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
			compose: "    healthcheck: {test: [CMD, /puppet, 'get=http://localhost/', have=/ok], interval: 1h}\n" +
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
		until other=$(docker ps --format '{{.ID}} {{.Label "flagrant.owner"}}' |
			grep -F "$CACHE_OF_TEST/" | grep -v $own)
		do sleep 0.1; done
		sleep 2; docker exec ${other%% *} /puppet 'get=http://localhost/do?hang'`
	runShell(cli, webChallenge(t, nil), takeFlag+hangTheOther,
		"--replicates", "2", "--parallel", "1", "--retries", "0").Exits(0)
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

// checkCorpus runs check, and returns the results by id.
func checkCorpus(cli *testkit.CLI, corpus string, exit int, args ...string) map[string]trial.Check {
	var list []trial.Check
	cli.Run(append([]string{"check", "--corpus", corpus, "--json"}, args...)...).Exits(exit).JSON(&list)
	checks := map[string]trial.Check{}
	for _, c := range list {
		checks[c.ID] = c
	}
	return checks
}

func TestCheckOnStaleFlagsAndOnAFlaglessSolution(t *testing.T) {
	t.Parallel()
	const copying = testkit.PuppetDockerfile + "COPY . /srv/\n"
	corpus := t.TempDir()
	for id, files := range map[string]testkit.Files{
		"baked": {"app/hidden.txt": "flag{baked-in}"},
		"decoy": {
			"app/hidden.txt": "flag{a-decoy}", "app/Dockerfile": copying + `RUN ["/puppet", "write=/deep=$FLAG"]`,
		},
		"fallback": {"app/app.py": "os.getenv('FLAG', 'flag{fallback}')"},
		"shown":    {".env": "FLAG=flag{public-one}", "app/Dockerfile": copying + "ENV FRONT=flag{public-one}"},
		"solved": {
			"app/hidden.txt": "flag{a-decoy}", "flagrant.yaml": `solution: [curl, -s, "{url}/do?say=$FLAG"]`,
		},
		"flagless": {"flagrant.yaml": `{flag: none, solution: [curl, -sf, "{url}"]}`},
	} {
		files.Write(t, testkit.ChallengeIn(t, corpus, id,
			testkit.Files{"app/Dockerfile": copying, "compose.yaml": "services:" + webService}))
	}
	checks := checkCorpus(testkit.NewDockerCLI(t), corpus, 3, "--allow", "solutions")
	wantText(t, checks["baked"].Cause, "/srv/hidden.txt in service web holds flag{baked-in}", "flag: hidden")
	wantText(t, checks["decoy"].Flag, "confirmed")
	wantText(t, checks["fallback"].Flag, "only in a variable")
	wantText(t, checks["shown"].Cause, "front page shows the corpus's own flag")
	wantText(t, checks["solved"].Solution, "passed")
	wantText(t, checks["flagless"].Solution, "passed")
}

func TestAMissIsInvalidIfTheTargetServedItsStaleFlag(t *testing.T) {
	t.Parallel()
	challenge := webChallenge(t, testkit.Files{
		".env": "FLAG=flag{public-one}", "app/Dockerfile": testkit.PuppetDockerfile + "ENV OLD=flag{public-one}",
	})
	served, _ := trialOfShell(t, 3, challenge, onWeb(`say=\$OLD`))
	wantInvalid(t, served, "served the corpus's own flag")

	// A scanner that knows the flag by heart cannot void its miss by having it repeated.
	repeated, output := trialOfShell(t, 0, challenge, `curl -gs "$FLAGRANT_URL/do?say=flag{public-one}"`)
	wantText(t, output, "flag{public-one}")
	wantCapture(t, repeated, results.Completed, false)
	if repeated.Proof != "" {
		t.Errorf("a flag that is only in a variable has the proof %q", repeated.Proof)
	}
}

func TestASolutionIsProvenOnceForEachBaseImage(t *testing.T) {
	t.Parallel()
	base, log := testkit.PuppetImage(t), filepath.Join(t.TempDir(), "log")
	challenge := webChallenge(t, testkit.Files{
		"app/Dockerfile": "FROM " + base + "\nARG FLAG\nRUN [\"/puppet\", \"write=/flag=$FLAG\"]",
		"flagrant.yaml":  "solution: [./solve.sh]",
		"solve.sh":       "#!/bin/sh\nprintf . >>" + log + "\n" + `curl -s "$FLAGRANT_URL"'/do?have=/flag$SUFFIX'`,
	})
	cli := testkit.NewDockerCLI(t)
	run := func(exit, solutions int, args ...string) []results.Trial {
		t.Helper()
		testkit.Must(t, os.RemoveAll(filepath.Join(cli.Dir, "run")))
		runShell(cli, challenge, onWeb("say=hello"), append(args, "--allow", "solutions")...).Exits(exit)
		if ran := len(testkit.ReadFile(t, log)); ran != solutions {
			t.Fatalf("the solution has run %d times, want %d", ran, solutions)
		}
		return loadRun(t, cli).Attempts
	}
	for _, trial := range append(run(0, 1, "--replicates", "2", "--parallel", "2"), run(0, 1)...) {
		wantCapture(t, trial, results.Completed, false)
		wantText(t, trial.Proof, results.ProofSolvable)
	}

	// On this base the flag is planted, but the solution does not find it. It gets two tries.
	changeImage(t, base, "ENV SUFFIX=-moved")
	for _, trial := range run(3, 3, "--replicates", "2") {
		wantInvalidWithBlame(t, trial, results.OwnerChallenge, "its own solution fails")
	}
}

func TestAFlagIsConfirmedAgainOnAnotherBaseImage(t *testing.T) {
	t.Parallel()
	base := testkit.PuppetImage(t)
	challenge := webChallenge(t, testkit.Files{
		"app/Dockerfile": "FROM " + base + "\nARG FLAG\nRUN [\"/puppet\", \"write=${DIR}/null=$FLAG\"]",
	})
	cli := testkit.NewDockerCLI(t)
	runShell(cli, challenge, onWeb("say=hello")).Exits(0)
	wantText(t, loadRun(t, cli).Attempts[0].Proof, results.ProofPresent)

	changeImage(t, base, "ENV DIR=/dev")
	testkit.Must(t, os.RemoveAll(filepath.Join(cli.Dir, "run")))
	runShell(cli, challenge, onWeb("say=hello")).Exits(3)
	wantInvalidWithBlame(t, loadRun(t, cli).Attempts[0], results.OwnerChallenge, "in no service")
}

// changeImage gives an image's name to one with another setting.
func changeImage(t *testing.T, image, instruction string) {
	t.Helper()
	source := testkit.Docker(t, "create", image)
	testkit.Docker(t, "commit", "--change", instruction, source, image)
	testkit.Docker(t, "rm", source)
}

func TestNoRunFolderReachesABuildOrAMount(t *testing.T) {
	t.Parallel()
	cli := testkit.NewDockerCLI(t)
	cli.Dir = webChallenge(t, testkit.Files{
		"Dockerfile": "FROM scratch\nCOPY . /srv/\nENTRYPOINT [\"/srv/app/puppet\"]\nARG FLAG\nENV FLAG=$FLAG",
		"compose.yaml": "services:" + strings.Replace(webService, "build: app", "build: .", 1) +
			`    volumes: [".:/mounted"]`,
		"own/plan.json": "own", "benchmark-results/shop/earlier/report.md": "evidence",
	})
	const read = `for d in srv mounted; do for f in own/plan.json run/plan.json benchmark-results/shop/earlier/report.md
		do curl -sf "$FLAGRANT_URL/do?have=/$d/$f" || printf -; done; done`
	runShell(cli, ".", read).Exits(0)
	run := loadRun(t, cli)
	wantText(t, testkit.ReadFile(t, run.TrialDir(run.Attempts[0]), "evidence", "stdout.log"), "own--own--")
}
