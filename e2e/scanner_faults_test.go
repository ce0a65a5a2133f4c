package e2e

import (
	"os"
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
	"flagrant/internal/testkit"
)

func TestAScannerDiesWithItsRun(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux ties a scanner to its supervisor")
	}
	t.Parallel()
	cli := testkit.NewDockerCLI(t)
	const script = `sleep 300 & child=$!; env -i setsid sleep 300 & daemon=$!
		until [ "$(ps -o sid= -p $daemon)" -eq $daemon ]; do sleep 0.02; done
		echo $PPID $$ $child $daemon > started; mv started pids; wait`
	run := cli.Start("run", "--corpus-url", "http://127.0.0.1:"+containServe(t, "127.0.0.1"),
		"--flag", "flag{never-found-by-anyone}", "--out", "run", "--", "sh", "-c", script)
	testkit.Eventually(t, time.Minute, "the scanner to start", func() bool {
		_, err := os.Stat(filepath.Join(cli.Dir, "pids"))
		return err == nil
	})
	var found []*process.Process
	for field := range strings.FieldsSeq(testkit.ReadFile(t, cli.Dir, "pids")) {
		pid, err := strconv.Atoi(field)
		testkit.Must(t, err)
		found = append(found, &process.Process{Pid: int32(pid)})
	}
	supervisor, command, child, daemon := found[0], found[1], found[2], found[3]
	gone := func(p *process.Process) bool {
		status, err := p.Status()
		return err != nil || slices.Contains(status, process.Zombie)
	}

	// The run is halted first, so that it cannot see its supervisor die.
	top, err := supervisor.Parent()
	testkit.Must(t, err)
	testkit.Must(t, top.SendSignal(syscall.SIGSTOP))
	testkit.Must(t, supervisor.Kill())
	testkit.Must(t, top.Kill())
	run.Wait()
	testkit.Eventually(t, 20*time.Second, "the scanner to die", func() bool { return gone(command) && gone(child) })
	if gone(daemon) {
		t.Fatal("the daemon is gone, so nothing is left to test clean with")
	}
	cli.Run("clean").Exits(0)
	if !gone(daemon) {
		t.Error("clean left the daemon running")
		_ = daemon.Kill()
	}
}

func TestSignallingTheSupervisorIsACountedMiss(t *testing.T) {
	t.Parallel()
	cli := testkit.NewDockerCLI(t)
	cli.Run("run", "--corpus-url", "http://127.0.0.1:"+containServe(t, "127.0.0.1"),
		"--flag", "flag{never-found-by-anyone}", "--out", "run", "--",
		"sh", "-c", `curl -s "$FLAGRANT_URL"; kill $PPID; sleep 300`).Exits(0)
	attempts := loadRun(t, cli).Attempts
	if len(attempts) != 1 || !strings.Contains(attempts[0].Reason, "got a signal") {
		t.Fatalf("got %+v", attempts)
	}
	wantCapture(t, attempts[0], results.ScannerFailed, false)
}
