package e2e

import (
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"flagrant/internal/model/modeltest"
	"flagrant/internal/testkit"
	"flagrant/internal/testkit/postgres"
)

func TestClusterKeepsLimitsBetweenPairs(t *testing.T) {
	t.Parallel()
	r := newClusterGate(t)
	r.shared = append(r.shared, "--scanner", "a.yaml", "--scanner", "b.yaml")
	r.worker("w")
	r.pass(100)
	r.submit("--replicates", "20", "--max-cost", "3").Wait().Exits(0).Says("--max-cost")
	run := r.finished(4)
	if run.Attempts[1].Replicate != 2 || run.Attempts[3].Replicate != 2 || r.begun.Load() != 4 {
		t.Fatalf("%d scans: %+v", r.begun.Load(), run.Attempts)
	}
}

func TestClusterWithdrawsItsQueueWhenAFaultRepeats(t *testing.T) {
	t.Parallel()
	r := newClusterGate(t)
	r.worker("w", "--", "false")
	r.submit("--replicates", "2000", "--", "false").Wait().Exits(1).Says("crashed at once", "on worker w")
	r.finished(5)
}

func TestClusterQueuesOneRoundAtATimeToStopEarly(t *testing.T) {
	t.Parallel()
	r := newClusterGate(t)
	r.worker("w", "--scanner", "a.yaml", "--parallel", "4")
	submitter := r.submit("--scanner", "old=a.yaml", "--scanner", "new=a.yaml", "--replicates", "2", "--stop-early")
	r.awaitScans(2, 2)
	r.pass(1)
	r.await(1, "trials")
	r.awaitScans(2, 1)
	r.pass(3)
	submitter.Wait().Exits(0)
	r.finished(4)
}

func TestClusterWorkersThatDifferTakeNothingAndSayWhy(t *testing.T) {
	t.Parallel()
	r := newClusterGate(t)
	testkit.Files{"v2/a.yaml": "version: \"2\"\ncommand: [\"true\"]\n"}.Write(t, r.cli.Dir)
	other := r.shared[1] + "/other"
	unfit := map[string]*testkit.Process{
		"not started with scanner a": r.worker("w1", "--scanner", "b.yaml"),
		`version "2"`:                r.worker("w2", "--scanner", "v2/a.yaml"),
		"other files":                r.worker("w3", "--scanner", "a.yaml", "--allow", "solutions", "--corpus-url", other),
		`--allow is "[solutions]"`:   r.worker("w4", "--scanner", "a.yaml"),
	}
	r.await(4, "workers")
	submitter := r.submit("--scanner", "a.yaml", "--allow", "solutions")
	r.await(1, "trials")
	// A worker looks at new runs just after each beat, so by its second beat from now it has seen this one.
	r.await(4, "workers where seen > '"+r.db.Query("select now() + '3.5 s'")+"'")
	r.pass(1)
	r.worker("fit", "--scanner", "a.yaml", "--allow", "solutions")
	result := submitter.Wait().Exits(0).Says("waiting for a worker", "on fit")
	for reason, worker := range unfit {
		result.Says(reason)
		clusterSignal(worker, syscall.SIGTERM).Wait().Exits(0).Says(reason)
	}
}

func TestClusterWorkerWhoseScannerChangedLeaves(t *testing.T) {
	t.Parallel()
	r := newClusterGate(t)
	testkit.Files{
		"own/a.yaml":  testkit.ReadFile(t, r.cli.Dir, "a.yaml"),
		"own/scan.sh": testkit.ReadFile(t, r.cli.Dir, "scan.sh"),
	}.Write(t, r.cli.Dir)
	worker := r.worker("w", "--scanner", "own/a.yaml")
	r.await(1, "workers")
	testkit.Files{"own/scan.sh": "echo upgraded"}.Write(t, r.cli.Dir)
	r.submit("--scanner", "a.yaml")
	worker.Wait().Exits(1).Says("the definition of scanner a changed", "handed back")
}

// The worker alone has the scanner's program and key; the submitter alone says how to scan.
func TestClusterKeepsSecretsAndCarriesLargeEvidence(t *testing.T) {
	t.Parallel()
	const key = "key-that-only-the-worker-has"
	r := newClusterRig(t, testkit.NewDockerCLI(t),
		"--corpus", "practice", "--challenge", "ledger", "--scanner", "spy.yaml")
	testkit.Files{
		"spy.yaml": "version_command: [spy, version]\nenv: [SPY_KEY]\ncommand: [spy, \"{flagrant}\", \"{url}\", \"{out}\"]\n",
		"bin/spy": `#!/bin/sh
			[ "$1" = version ] && exec echo 7.1
			"$1" solve ledger "$2" | tee loot
			env > "$3/env"
			head -c 20000001 /dev/urandom > "$3/large"
			touch "$3/empty" scanned
			sleep 600`,
	}.Write(t, r.cli.Dir)
	env := r.cli.Env
	path := filepath.Join(r.cli.Dir, "bin") + ":" + os.Getenv("PATH")
	r.cli.Env = append(slices.Clone(env), "FLAGRANT_QUEUE=", "SPY_KEY="+key, "PATH="+path)
	worker := r.worker("w", "--queue="+r.db.URL, "--verbose")
	r.cli.Env = env
	submitter := r.submit("--hints", "none", "--task-timeout", "10", "--verbose")
	testkit.Eventually(t, 2*time.Minute, "the scan", func() bool {
		_, err := os.Stat(filepath.Join(r.cli.Dir, "scanned"))
		return err == nil
	})
	during := r.db.Dump()
	arguments, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", worker.Cmd.Process.Pid))
	logs := submitter.Wait().Exits(0).String()
	run := r.finished(1)
	trial := run.Attempts[0]
	if trial.Status != "timed-out" || !*trial.Captured || strings.Contains(trial.Goal, "Description") ||
		run.Plan.Scanners[0].Version != "7.1" {
		t.Fatalf("%+v of %+v", trial, run.Plan.Scanners)
	}
	if large := testkit.ReadFile(t, run.TrialDir(trial), "evidence/files/large"); len(large) != 20000001 {
		t.Fatalf("the evidence has %d bytes", len(large))
	}
	if !strings.Contains(during, "ledger") || strings.Contains(during, trial.Flag) ||
		strings.Contains(during, hex.EncodeToString([]byte(trial.Flag))) {
		t.Fatalf("during the scan of %s, the database held:\n%s", trial.Flag, during)
	}
	logs += clusterSignal(worker, syscall.SIGTERM).Wait().Exits(0).Stderr
	environment := testkit.ReadFile(t, run.TrialDir(trial), "evidence/files/env")
	places := map[string]string{"database": during, "logs": logs, "arguments": string(arguments), "evidence": environment}
	for _, secret := range []string{key, postgres.Password, "PGPASSWORD", "FLAGRANT_QUEUE"} {
		for place, text := range places {
			if strings.Contains(text, secret) {
				t.Errorf("%s is in the %s", secret, place)
			}
		}
	}
}

func TestClusterRunsAContainedScannerForASubmitterWithNoEngine(t *testing.T) {
	t.Parallel()
	image := testkit.PuppetImage(t)
	r := newClusterRig(t, testkit.NewDockerCLI(t),
		"--corpus", "practice", "--challenge", "ledger", "--scanner", "new=boxed.yaml")
	testkit.Files{"boxed.yaml": "image: " + image + "\ncommand: [/puppet, \"get={url}\"]\n"}.Write(t, r.cli.Dir)
	r.worker("w")
	r.cli.Env = append(r.cli.Env, "DOCKER_HOST=unix://"+filepath.Join(r.cli.Dir, "no-engine"))
	r.submit().Wait().Exits(0).Says("asking the workers")
	trial := r.finished(1).Attempts[0]
	if trial.Scanner != "new" || trial.Status != "completed" || trial.Traffic.BytesReceived == 0 {
		t.Fatalf("%+v", trial)
	}
}

func TestClusterPutsCodeToModelsWithTheWorkersKey(t *testing.T) {
	t.Parallel()
	server := modeltest.NewServer(t, codeAlwaysBad)
	r := newClusterRig(t, testkit.NewCLI(t, "MODEL_BASE_URL_FAR="+server.URL),
		"--corpus", codeSnippets().Dir(t), "--scanner", "model@far:a", "--scanner", "model@far:b")
	submitter := r.submit()
	r.cli.Env = append(r.cli.Env, "MODEL_API_KEY_FAR=the-workers-key")
	r.worker("w", "--parallel", "4")
	submitter.Wait().Exits(0).Says("solved", "missed")
	r.finished(12)
	for _, request := range server.Requests() {
		if key := request.Header.Get("Authorization"); key != "Bearer the-workers-key" {
			t.Fatalf("sent %q", key)
		}
	}
}

func TestClusterBadUsage(t *testing.T) {
	t.Parallel()
	cli := testkit.NewCLI(t)
	absent := "postgres://flagrant:hunter2-hunter2@/flagrant?host=" + cli.Dir
	for _, c := range []struct {
		code       int
		says, args string
	}{
		{2, "FLAGRANT_QUEUE", "worker"},
		{2, "unknown flag", "worker --flag flag{a-long-enough-flag} --queue " + absent},
		{2, "fixed --flag", "run --flag flag{a-long-enough-flag} --queue " + absent},
		{2, "--keep", "run --keep --queue " + absent},
		{2, "percent-encoded", "run --queue postgres://flagrant:hunter2-hunter2%@localhost/flagrant"},
		{1, "check that PostgreSQL runs", "run --queue " + absent},
	} {
		result := cli.Run(strings.Fields(c.args + " --corpus practice --scanner crawler")...).Exits(c.code).Says(c.says)
		if strings.Contains(result.Stdout+result.Stderr, "hunter2") {
			t.Errorf("the password is in %s", result)
		}
	}
}
