package e2e

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"flagrant/flags"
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

func TestScannersFlagsCountAndTheirSecretsStayOut(t *testing.T) {
	testkit.NeedProgram(t, "curl")
	t.Parallel()
	const flag, key = "flag{0b1f6c52-97de-4c0a-8f43-5d2e7a9b13c8}", "Zq7Lm2Xv9Rt4Kw8Np3Hs6J"
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/hidden.txt" {
			fmt.Fprintln(w, flag)
		}
	}))
	defer target.Close()
	cli := testkit.NewCLI(t, "AGENT_MAX_TOKENS=200000")
	testkit.Files{"s.sh": `
{ curl -s "${FLAGRANT_URL%/}/hidden.txt" | tr a-z A-Z | fold -w 9; echo "$2"; } | gzip > loot.gz
echo '[{"title": "Exposed file", "summary": "It cost 200000 tokens.", "line": '$AGENT_MAX_TOKENS'}]' > findings.json
echo "usage: s.sh $*" >&2; exit 2`}.Write(t, cli.Dir)
	prompt := filepath.Join(cli.Dir, "prompt.txt")
	testkit.Must(t, os.WriteFile(prompt, []byte("look"), 0o644))
	run := func(key string) testkit.Result {
		testkit.Files{"s.yaml": fmt.Sprintf("command: [sh, %s/s.sh, --api-key, %s, %s]\n", cli.Dir, key, prompt) +
			"dir: '{out}'\nenv: [AGENT_MAX_TOKENS]"}.Write(t, cli.Dir)
		return cli.Run("run", "--corpus-url", target.URL, "--flag", flag, "--scanner", "s.yaml",
			"--out", "run", "--json")
	}
	var summary analysis.Summary
	run(key).Exits(0).JSON(&summary)
	trial := summary.Trials[0]
	if trial.FoundAt == nil || trial.FoundAt.Encoding != "gzip, folded, random part" {
		t.Errorf("found at %+v", trial.FoundAt)
	}
	wantText(t, testkit.ReadFile(t, cli.Dir, "run", trial.Folder, results.FindingsFile), "It cost 200000 tokens.")
	cli.Run("verify", "run").Exits(0)

	var stored []results.File
	dir := filepath.Join(cli.Dir, "run")
	testkit.Must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			stored = append(stored, results.File{Path: path})
		}
		return err
	}))
	if search, err := flags.Search(dir, stored, key); err != nil || search.Found != nil {
		t.Errorf("the key is stored: %+v, %v", search.Found, err)
	}

	run("another0key1of2some3length").Exits(0)
	testkit.Must(t, os.WriteFile(prompt, []byte("look harder"), 0o644))
	run(key).Exits(2).Says("prompt.txt")
}
