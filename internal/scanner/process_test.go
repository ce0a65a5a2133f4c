package scanner_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"flagrant/internal/results"
	"flagrant/internal/scanner"
	"flagrant/internal/testkit"
)

// escapes starts three processes that ignore SIGTERM and each leave the tree
// in another way, and lists them in the file pids.
const escapes = `cd "$FLAGRANT_OUT"; : > started
stay='trap "" TERM; echo $$ >> started; exec sleep 300'
sh -c "$stay" &
(sh -c "$stay" &)
(setsid sh -c "$stay" &)
until [ "$(wc -l < started)" -eq 3 ]; do sleep 0.02; done; mv started pids
`

// runs is false for a process that has ended, even if nobody has collected its exit code.
func runs(pid int) bool {
	status, err := (&process.Process{Pid: int32(pid)}).Status()
	return err == nil && !slices.Contains(status, process.Zombie)
}

func wantGone(t *testing.T, out string) {
	t.Helper()
	for field := range strings.FieldsSeq(testkit.ReadFile(t, out, "pids")) {
		pid, err := strconv.Atoi(field)
		testkit.Must(t, err)
		if runs(pid) {
			t.Errorf("process %d outlived the scan", pid)
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

func TestNoProcessOutlivesAScan(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lets a supervisor adopt daemons")
	}
	t.Run("that ends by itself", func(t *testing.T) {
		t.Parallel()
		got := runScan(t, shell(escapes), scanner.Task{})
		if got.Status != results.Completed {
			t.Errorf("got %+v", got)
		}
		wantGone(t, got.out)
	})
	t.Run("that times out", func(t *testing.T) {
		t.Parallel()
		got := runScan(t, shell(escapes+"sleep 300"), scanner.Task{Timeout: 2 * time.Second})
		if got.Status != results.TimedOut || got.ExitCode != nil {
			t.Errorf("got %+v", got)
		}
		wantGone(t, got.out)
	})
	t.Run("that is cancelled", func(t *testing.T) {
		t.Parallel()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		out, ended := t.TempDir(), make(chan error)
		go func() {
			_, err := scanner.NewCommand(shell(escapes+"sleep 300")).
				Scan(ctx, scanner.Task{Out: out, Timeout: time.Minute})
			ended <- err
		}()
		testkit.Eventually(t, 20*time.Second, "the scanner to start", func() bool {
			_, err := os.Stat(filepath.Join(out, "pids"))
			return err == nil
		})
		cancel()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		wantGone(t, out)
	})
}

func TestAStoppedScannerMayWriteItsReport(t *testing.T) {
	for _, signal := range []string{"TERM", "INT"} {
		t.Run(signal, func(t *testing.T) {
			t.Parallel()
			// The outer shell is a wrapper that dies at once.
			got := runScan(t, load(t, testkit.Files{
				"scanner.yaml": "command: [sh, -c, './scan; true']\nstop_signal: " + signal,
				"scan":         "#!/bin/sh\ntrap 'sleep 0.3; echo [] > $FLAGRANT_OUT/findings.json; exit' " + signal + "\nsleep 300",
			}), scanner.Task{Timeout: time.Second})
			if got.Status != results.TimedOut || got.Report != "findings.json" {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestAProgramThatNeverStartsIsAnError(t *testing.T) {
	file := load(t, testkit.Files{"scanner.yaml": "command: ./scan", "scan": "#!/bin/sh\r\necho\r\n"})
	_, err := scanner.NewCommand(file).Scan(t.Context(), scanner.Task{Out: t.TempDir(), Timeout: time.Minute})
	if err == nil || !strings.Contains(err.Error(), "never started") || !strings.Contains(err.Error(), "line endings") {
		t.Errorf("got %v", err)
	}
}

// BenchmarkSupervision runs a command that does nothing, directly and under a supervisor.
func BenchmarkSupervision(b *testing.B) {
	var direct, supervised time.Duration
	command, task := scanner.NewCommand(scanner.FromCommand([]string{"true"})), scanner.Task{Out: b.TempDir()}
	for b.Loop() {
		start := time.Now()
		testkit.Must(b, exec.Command("true").Run())
		middle := time.Now()
		_, err := command.Scan(b.Context(), task)
		testkit.Must(b, err)
		direct, supervised = direct+middle.Sub(start), supervised+time.Since(middle)
	}
	b.ReportMetric(float64(supervised)/float64(direct), "x-direct")
	b.ReportMetric((supervised-direct).Seconds()*1000/float64(b.N), "ms-added")
}
