package scanner_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"flagrant/internal/results"
	"flagrant/internal/scanner"
	"flagrant/internal/testkit"
)

func TestSignallingTheSupervisorIsTheScannersFailure(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has marks")
	}
	// The last of these has lost its parent, its session and its variables.
	bare := strings.Replace(escapes, "(setsid sh", "(env -i setsid sh", 1)
	for _, signal := range []string{"TERM", "INT", "KILL", "STOP"} {
		t.Run(signal, func(t *testing.T) {
			t.Parallel()
			got := runScan(t, shell(bare+"kill -"+signal+" $PPID; sleep 300"), scanner.Task{})
			if got.Status != results.ScannerFailed || !strings.Contains(got.Reason, "got a signal") {
				t.Errorf("got %+v", got)
			}
			wantGone(t, got.out)
		})
	}
	if got := runScan(t, shell("kill -KILL $PPID"), scanner.Task{}); got.Status != results.ScannerFailed {
		t.Errorf("a signal at the very start gave %+v", got)
	}
}

func TestRemovingTheWorkFolderIsNoError(t *testing.T) {
	task := scanner.Task{Out: filepath.Join(t.TempDir(), "work", "out")}
	testkit.Must(t, os.MkdirAll(task.Out, 0o755))
	got, err := scanner.NewCommand(shell(`rm -r "${FLAGRANT_OUT%/out}"`)).Scan(t.Context(), task)
	if err != nil || got.Status != results.Completed || got.Incomplete != "" {
		t.Errorf("got %+v and %v", got, err)
	}
}

func TestRetryExitCodes(t *testing.T) {
	for _, c := range []struct {
		settings string
		code     int
		status   results.Status
		retry    bool
	}{
		{"", 75, results.ScannerFailed, true},
		{"", 137, results.ScannerFailed, false},
		{"retry_exit_codes: []", 75, results.ScannerFailed, false},
		{"retry_exit_codes: [3]", 75, results.ScannerFailed, false},
		{"retry_exit_codes: [3]", 3, results.ScannerFailed, true},
		{"ok_exit_codes: [0, 75]", 75, results.Completed, false},
	} {
		file := load(t, testkit.Files{"scanner.yaml": "command: env\nanswer: '{out}/a.txt'\n" + c.settings})
		got := file.Outcome(t.Context(), scanner.Exit{Code: c.code}, t.TempDir())
		if got.Status != c.status || got.AskedForRetry != c.retry || got.Answer != "a.txt" {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestBadRetryCodesAndAnswersAreRefused(t *testing.T) {
	for settings, want := range map[string]string{
		"ok_exit_codes: [0, 75]\nretry_exit_codes: [75]": "in both",
		"retry_exit_codes: [0]":                          "in both",
		"retry_exit_codes: [256]":                        "cannot occur",
		"answer: ../a.txt":                               "not one file",
		"answer: '{out}'":                                "not one file",
		"answer: '*.txt'":                                "not one file",
	} {
		dir := testkit.Files{"s.yaml": "command: env\n" + settings}.Dir(t)
		if _, err := scanner.Load(filepath.Join(dir, "s.yaml")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", settings, err)
		}
	}
}

func TestOnlyKeysThatAreWrittenEnterTheDigest(t *testing.T) {
	digest := func(settings string) string {
		return preflight(t, load(t, testkit.Files{"scanner.yaml": "command: env\n" + settings})).Stamp.Digest
	}
	plain, err := scanner.Digest(struct {
		Name    string   `json:"name"`
		Command []string `json:"command"`
	}{"scanner", []string{"env"}})
	testkit.Must(t, err)
	if digest("") != plain {
		t.Error("a key that the file leaves out is in its digest")
	}
	for _, settings := range []string{"retry_exit_codes: []", "tty: true", "answer: a"} {
		if digest(settings) == plain {
			t.Errorf("%s is not in the digest", settings)
		}
	}
}

func TestBuiltinsThatCallNoModelSaySo(t *testing.T) {
	for _, name := range scanner.Builtins() {
		if got := builtin(t, name).CallsNoModel(); got != (name != "strix") {
			t.Errorf("%s: got %v", name, got)
		}
	}
	namesake := load(t, testkit.Files{"scanner.yaml": "name: crawler\ncommand: env"})
	if !preflight(t, builtin(t, "crawler")).Stamp.NoModel || preflight(t, namesake).Stamp.NoModel {
		t.Error("the stamps are wrong")
	}
}

func TestWhatAStoppedScannerPrintedIsKept(t *testing.T) {
	t.Setenv("PYTHONUNBUFFERED", "")
	testkit.Must(t, os.Unsetenv("PYTHONUNBUFFERED"))
	for program, script := range map[string]string{
		"python3": `python3 -c 'import time; print("shown"); open("ready", "w"); time.sleep(300)'`,
		"perl":    `perl -e 'print "shown\n"; open(F, ">ready"); sleep 300'`,
		"grep":    `(echo shown; sleep 0.2; touch ready; sleep 300) | grep shown | cut -c1-9`,
	} {
		t.Run(program, func(t *testing.T) {
			if program == "grep" && runtime.GOOS != "linux" {
				t.Skip("only Linux shows who reads a pipe")
			}
			testkit.NeedProgram(t, program)
			// It is stopped as at a timeout, but only once it has printed.
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			var stdout strings.Builder
			task, ended := scanner.Task{Out: t.TempDir(), Stdout: &stdout}, make(chan struct{})
			go func() {
				defer close(ended)
				_, _ = scanner.NewCommand(shell(`cd "$FLAGRANT_OUT"; `+script)).Scan(ctx, task)
			}()
			testkit.Eventually(t, time.Minute, "the scanner to print", func() bool {
				_, err := os.Stat(filepath.Join(task.Out, "ready"))
				return err == nil
			})
			stop()
			<-ended
			if stdout.String() != "shown\n" {
				t.Errorf("got %q", &stdout)
			}
		})
	}
	file := load(t, testkit.Files{"scanner.yaml": "command: [printenv, PERL5OPT]\nset_env: {PERL5OPT: -w}"})
	if got := runScan(t, file, scanner.Task{}).stdout; got != "-w\n" {
		t.Errorf("the file's own value became %q", got)
	}
}

func TestATerminal(t *testing.T) {
	got := runScan(t, load(t, testkit.Files{
		"scanner.yaml": "command: [sh, scan]\ntty: true",
		"scan":         "test -t 1 && stty size </dev/tty; echo $TERM >&2; seq 20000; exit 3",
	}), scanner.Task{})
	start := fmt.Sprintf("%d %d\r\nxterm\r\n1\r\n", scanner.TerminalRows, scanner.TerminalColumns)
	if !strings.HasPrefix(got.stdout, start) || !strings.HasSuffix(got.stdout, "\n20000\r\n") || *got.ExitCode != 3 {
		t.Errorf("got %+v and %.80q", got.Outcome, got.stdout)
	}
}

func TestWorkLeftRunningIsNoted(t *testing.T) {
	left := runScan(t, shell("sleep 300 & echo started"), scanner.Task{})
	if left.Status != results.Completed || len(left.Notes) != 1 || !strings.Contains(left.Notes[0], "`wait`") {
		t.Errorf("got %+v", left)
	}
	if waited := runScan(t, shell("sleep 0.1 & wait"), scanner.Task{}); len(waited.Notes) != 0 {
		t.Errorf("got %+v", waited)
	}
}
