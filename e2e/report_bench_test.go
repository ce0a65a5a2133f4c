package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"flagrant/internal/findings"
	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

// BenchmarkStoredRun times the commands that read a run, on graded trials with
// about 4 or 40 findings each. The target at 10,000 is under 3 s and 300 MB for
// report, compare and resuming, and no more than ten times the time at 1,000.
func BenchmarkStoredRun(b *testing.B) {
	for _, size := range [][2]int{{1000, 4}, {10000, 4}, {10000, 40}} {
		trials, each := size[0], size[1]
		b.Run(fmt.Sprintf("%dx%d", trials, each), func(b *testing.B) {
			cli := testkit.NewCLI(b)
			run := storedSweep(trials/10, 5)
			run.edit = storedDetail(each)
			run.write(b, cli, "run")
			cli.Run("report", "run").Exits(0)
			for _, command := range []string{"report", "compare"} {
				b.Run(command, func(b *testing.B) { storedMeasure(b, cli, command, "run") })
			}
			// verify refuses made-up grades, so it gets the same run without them.
			detail := run.edit
			run.edit = func(t *results.Trial, found *[]findings.Finding) {
				detail(t, found)
				t.Grade = nil
			}
			run.write(b, cli, "ungraded")
			cli.Run("report", "ungraded").Exits(0)
			b.Run("verify", func(b *testing.B) { storedMeasure(b, cli, "verify", "ungraded") })
			b.Run("resume", func(b *testing.B) { storedMeasure(b, cli, storedResumable(b, cli, trials, each)...) })
		})
	}
}

// storedResumable stores a finished run of two scanners, and returns the command that resumes it.
func storedResumable(b *testing.B, cli *testkit.CLI, trials, each int) []string {
	target := httptest.NewServer(http.NotFoundHandler())
	b.Cleanup(target.Close)
	testkit.Files{"idle.yaml": `command: ["true"]`}.Write(b, cli.Dir)
	args := strings.Fields("run --scanner old=idle.yaml --scanner new=idle.yaml --flag flag{planted-by-hand} " +
		"--out resumed --corpus-url " + target.URL)
	cli.Run(args...).Exits(0)
	run := newStoredRun("old: "+strings.Repeat("01", trials/4), "new: "+strings.Repeat("10", trials/4))
	run.plan, run.edit = results.Plan{}, storedDetail(each)
	testkit.Must(b, results.ReadJSON(filepath.Join(cli.Dir, "resumed", results.PlanFile), &run.plan))
	testkit.Must(b, os.RemoveAll(filepath.Join(cli.Dir, "resumed")))
	run.plan.Replicates = trials / 2
	run.write(b, cli, "resumed")
	return append(args, "--replicates", fmt.Sprint(trials/2))
}

func storedMeasure(b *testing.B, cli *testkit.CLI, args ...string) {
	var cpu, peak float64
	for b.Loop() {
		process := cli.Start(args...)
		process.Wait().Exits(0)
		state := process.Cmd.ProcessState
		cpu += (state.UserTime() + state.SystemTime()).Seconds()
		peak = max(peak, float64(state.SysUsage().(*syscall.Rusage).Maxrss))
	}
	if runtime.GOOS == "linux" {
		peak *= 1024
	}
	b.ReportMetric(cpu/float64(b.N), "cpu-s/op")
	b.ReportMetric(peak/1e6, "peak-MB")
}
