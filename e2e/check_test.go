package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"flagrant/internal/testkit"
	"flagrant/internal/trial"
)

func TestThePracticeCorpusPassesAndItsTwinsDefeatTheSolutions(t *testing.T) {
	cli := testkit.NewDockerCLI(t)
	for corpus, exit := range map[string]int{"practice": 0, "practice-patched": 3} {
		var checks []trial.Check
		cli.Run("check", "--corpus", corpus, "--json").Exits(exit).JSON(&checks)
		for _, c := range checks {
			if exit == 0 && c.Solution != "passed" || exit != 0 && c.Failed != "solution" || len(checks) != 8 {
				t.Errorf("%s, of %d in %s: %+v", c.ID, len(checks), corpus, c)
			}
		}
	}
}

func TestCheckFindsTheFlagWhereverItIsAndNamesEachFailure(t *testing.T) {
	t.Parallel()
	const bare = "FROM scratch\nCOPY puppet /puppet\nENTRYPOINT [\"/puppet\"]\n"
	corpus := t.TempDir()
	for id, files := range map[string]testkit.Files{
		"unpublished": {
			"app/Vault": bare + "ARG FLAG\nRUN [\"/puppet\", \"write=/.deep=$FLAG\"]\n",
			"compose.yaml": "services:" + webService +
				"  vault: {build: {context: app, dockerfile: Vault}, command: [listen=1, stay]}",
		},
		"absent": {},
		"packed": {},
		"solved": {
			"app/Dockerfile": testkit.PuppetDockerfile, "flagrant.yaml": "solution: [./solve.sh]",
			"solve.sh": "#!/bin/sh\ntouch " + corpus + "/ran; " + takeFlag,
		},
		"dies": {"compose.yaml": "services: {web: {build: app, command: [say=no database, exit=1], ports: [80]}}"},
	} {
		files.Write(t, testkit.ChallengeIn(t, corpus, id,
			testkit.Files{"app/Dockerfile": bare, "compose.yaml": "services:" + webService}))
	}
	cli := testkit.NewDockerCLI(t)
	testkit.Files{"overrides.yaml": "packed: {flag: hidden}"}.Write(t, cli.Dir)
	var checks []trial.Check
	cli.Run("check", "--corpus", corpus, "--overrides", "overrides.yaml", "--junit", "check.xml", "--json").
		Exits(3).JSON(&checks)
	var got []string
	for _, c := range checks {
		words := strings.Fields(strings.Join([]string{c.ID, c.Failed, c.Log, c.Flag, c.Solution}, " "))
		got = append(got, strings.Join(words, " "))
	}
	wantText(t, strings.Join(got, "; "), "absent confirm; dies start no database; packed hidden none; "+
		"solved only in a variable not allowed; unpublished confirmed none")
	wantText(t, testkit.ReadFile(t, cli.Dir, "check.xml"), `failures="2"`, "no database")
	if _, err := os.Stat(filepath.Join(corpus, "ran")); err == nil {
		t.Error("the corpus's solution ran without permission")
	}
	cli.Run("check", "--corpus", corpus, "--challenge", "solved", "--allow", "solutions").Exits(0).Says("solution: passed")
}

func TestAnAbsentFlagMakesEveryScannersTrialsInvalid(t *testing.T) {
	t.Parallel()
	challenge := webChallenge(t, testkit.Files{"app/Dockerfile": testkit.PuppetDockerfile + "ENV FLAG=static"})
	cli := testkit.NewDockerCLI(t)
	runShell(cli, challenge, "true", "--scanner", "crawler", "--replicates", "3").Exits(3)
	attempts := loadRun(t, cli).Attempts
	for _, trial := range attempts {
		wantInvalid(t, trial, "in no service")
	}
	if len(attempts) != 6 {
		t.Errorf("want six trials and no retry, got %d attempts", len(attempts))
	}
}
