package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"flagrant/internal/analysis"
	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

func TestScannersWapitisFindingsAreInTheReport(t *testing.T) {
	testkit.NeedDocker(t)
	testkit.NeedProgram(t, "wapiti")
	t.Parallel()
	cli := testkit.NewCLI(t)
	var summary analysis.Summary
	cli.Run("run", "--corpus", "practice", "--challenge", "manuals", "--scanner", "wapiti", "--out", "run", "--json").
		Exits(0).JSON(&summary)
	if summary.Trials[0].Status != results.Completed || !strings.HasPrefix(summary.Scanners[0].Version, "3.") {
		t.Errorf("got %+v, version %q", summary.Trials[0], summary.Scanners[0].Version)
	}
	text := testkit.ReadFile(t, cli.Dir, "run", "report.md")
	if !strings.Contains(text, "Path Traversal") || !strings.Contains(text, "/download") {
		t.Errorf("the finding is not in the report:\n%s", text)
	}
}

func TestScannersAreCheckedBeforeTheEngineIsNeeded(t *testing.T) {
	t.Parallel()
	cli := testkit.NewCLI(t, "STRIX_LLM=", "DOCKER_HOST=unix://"+filepath.Join(t.TempDir(), "none.sock"))
	corpus := testkit.Files{"compose.yaml": "services: {web: {image: none, ports: [80]}}"}.Dir(t)
	args := []string{"run", "--corpus", corpus}
	cli.Run(append(args, "--scanner", "strix")...).Exits(2).Says("needs STRIX_LLM")
	cli.Run(append(args, "--scanner", "wapity")...).Exits(2).Says("wapiti")
	cli.Run(append(args, "--", "no-such-scanner")...).Exits(2).Says("not on the PATH")
}

func TestScannersDieWithFlagrant(t *testing.T) {
	t.Parallel()
	target := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer target.Close()
	cli := testkit.NewCLI(t)
	process := cli.Start("run", "--corpus-url", target.URL, "--flag", "flag{never-served}", "--",
		"sh", "-c", `(sleep 300 & echo $! $$ > started); mv started pids; exec sleep 300`)
	testkit.Eventually(t, time.Minute, "the scanner to start", func() bool {
		_, err := os.Stat(filepath.Join(cli.Dir, "pids"))
		return err == nil
	})
	testkit.Must(t, process.Cmd.Process.Kill())
	process.Wait()
	for field := range strings.FieldsSeq(testkit.ReadFile(t, cli.Dir, "pids")) {
		pid, err := strconv.Atoi(field)
		testkit.Must(t, err)
		testkit.Eventually(t, 15*time.Second, "process "+field+" to end",
			func() bool { return syscall.Kill(pid, 0) != nil })
	}
}

func TestScannersOwnPathsAreNotStored(t *testing.T) {
	t.Parallel()
	cli := testkit.NewCLI(t)
	elsewhere := testkit.Files{
		"s.yaml": `command: [sh, -c, 'echo "$PWD/scan.py $0" >&2; echo bad', "{flagrant}"]`,
	}.Dir(t)
	summary := codeRun(t, cli, "run", "--corpus", "practice-snippets", "--challenge", "find-patient-01", "--scanner",
		elsewhere+"/s.yaml")
	wantText(t, testkit.ReadFile(t, cli.Dir, "run", summary.Trials[0].Folder, "evidence/stderr.log"),
		"{scanner}/scan.py {flagrant}")
}
