package e2e

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"flagrant/internal/analysis"
	"flagrant/internal/results"
	"flagrant/internal/scanner/artex/artextest"
	"flagrant/internal/testkit"
)

const artexFlag = "flag{planted-for-artex}"

// artexSetUp returns a CLI that is signed in to a stand-in ARTEX, and the
// arguments of a run against an existing deployment, which needs no engine.
func artexSetUp(t *testing.T, options artextest.Options) (*testkit.CLI, *artextest.Server, []string) {
	t.Helper()
	server := artextest.Start(t, options)
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "shop") }))
	t.Cleanup(target.Close)
	return testkit.NewCLI(t, "ARTEX_BASE="+server.URL, "ARTEX_PASSWORD="+artextest.Password), server, []string{
		"run", "--scanner", "artex", "--corpus-url", target.URL, "--flag", artexFlag,
		"--retries", "0", "--out", "run", "--json",
	}
}

func artexTrial(t *testing.T, result testkit.Result) analysis.Trial {
	t.Helper()
	var summary analysis.Summary
	result.JSON(&summary)
	if len(summary.Trials) != 1 {
		t.Fatalf("want one trial, but %s", result)
	}
	return summary.Trials[0]
}

func TestARTEXIsScoredOnAllOfItsOwnEvidence(t *testing.T) {
	type task = artextest.Task
	type finding = artextest.Finding
	for name, c := range map[string]struct {
		work func(*task)
		// down is a route that refuses.
		down   string
		status results.Status
		// foundIn is empty when there is no capture.
		foundIn string
	}{
		"in an old finding": {func(t *task) {
			t.Find(finding{Name: "Leak", Summary: artexFlag})
			for i := range 210 {
				t.Find(finding{Name: "Filler", Summary: fmt.Sprint(i)})
			}
		}, "", results.Completed, "findings.json"},
		"in a finding's report": {func(t *task) { t.Find(finding{Name: "Leak", Summary: "s", Report: artexFlag}) },
			"", results.Completed, "findings.json"},
		"in a fact": {func(t *task) { t.Status = "timeout"; t.Fact(artexFlag) },
			"", results.TimedOut, "facts.json"},
		"nowhere":               {nil, "", results.Completed, ""},
		"overrun":               {func(t *task) { t.Status = "running" }, "", results.TimedOut, ""},
		"unestablished miss":    {nil, "/api/report", results.Invalid, ""},
		"capture despite a gap": {func(t *task) { t.Fact(artexFlag) }, "/api/report", results.Completed, "facts.json"},
		"never started":         {func(t *task) { t.Status = "created" }, "", results.Invalid, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			before := func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool {
				if r.URL.Path == c.down {
					w.WriteHeader(http.StatusNotFound)
				}
				return r.URL.Path == c.down
			}
			cli, server, args := artexSetUp(t, artextest.Options{Work: c.work, Before: before})
			result := cli.Run(append(args, "--task-timeout", "2")...)
			got := artexTrial(t, result)
			foundIn := ""
			if got.FoundAt != nil {
				foundIn = filepath.Base(got.FoundAt.File)
			}
			if got.Status != c.status || foundIn != c.foundIn || len(got.WrongFlags) > 0 ||
				(result.Code == 3) != (c.status == results.Invalid) {
				t.Errorf("got %s", result)
			}
			if tasks := server.Tasks(); len(tasks) != 1 || slices.Contains([]string{"created", "running"}, tasks[0].Status) {
				t.Errorf("left %+v", tasks)
			}
		})
	}
}

func TestARTEXGetsTheGoalAndNoCredentialIsStored(t *testing.T) {
	t.Parallel()
	var token atomic.Value
	cli, server, args := artexSetUp(t, artextest.Options{
		Work: func(task *artextest.Task) { task.Fact(fmt.Sprint("I saw ", artextest.Password, " and ", token.Load())) },
		Before: func(_ http.ResponseWriter, r *http.Request, _ http.Handler) bool {
			token.Store(r.Header.Get("Authorization"))
			return false
		},
	})
	got := artexTrial(t, cli.Run(append(args, "--llm-profiles", "3, 2", "--task-timeout", "90m")...).Exits(0))
	if !slices.Equal(got.Usage.Models, []string{"default-model", "failover-model"}) || *got.Usage.InputTokens != 200 {
		t.Errorf("got %+v", got.Usage)
	}

	task := server.Tasks()[0]
	if task.Target != args[4] || task.TimeoutSeconds != 5400 || !slices.Equal(task.Profiles, []int64{3, 2}) ||
		strings.Contains(task.Goal, artexFlag) {
		t.Errorf("got %+v", task)
	}
	for _, demand := range []string{
		"only target in scope", "executed", "denominator", "basis of the proof", "Zero findings is a valid result",
	} {
		if !strings.Contains(task.Goal, demand) {
			t.Errorf("the goal lacks %q", demand)
		}
	}

	var stored string
	testkit.Must(t, filepath.WalkDir(filepath.Join(cli.Dir, "run"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			stored += testkit.ReadFile(t, path)
		}
		return err
	}))
	secret := strings.TrimPrefix(token.Load().(string), "Bearer ")
	if strings.Contains(stored, artextest.Password) || strings.Contains(stored, secret) ||
		!strings.Contains(stored, "I saw ") || !strings.Contains(stored, `"scanner_status": "done"`) {
		t.Errorf("the run holds a credential, or lacks the fact or the status:\n%s", stored)
	}
}

func TestARTEXChainsAreCompared(t *testing.T) {
	t.Parallel()
	cli, _, args := artexSetUp(t, artextest.Options{Work: func(task *artextest.Task) {
		if len(task.Profiles) > 0 {
			task.Fact(artexFlag)
		}
	}})
	var summary analysis.Summary
	cli.Run(append(args, "--scanner", "new=artex:3", "--parallel", "2")...).Exits(0).JSON(&summary)
	s := summary.Scanners
	if s[0].Capture.Hits != 0 || s[1].Capture.Hits != 1 || s[1].Models[0] != "third-model" ||
		s[0].Digest == s[1].Digest {
		t.Errorf("got %+v", s)
	}
}

func TestARTEXIsCheckedBeforeAnythingStarts(t *testing.T) {
	t.Parallel()
	gone := httptest.NewServer(nil)
	gone.Close()
	for _, c := range []struct{ env, flags, want string }{
		{"ARTEX_PASSWORD=", "", "set ARTEX_TOKEN"},
		{"ARTEX_PASSWORD=guessing", "", "HTTP 401"},
		{"", "--artex-url " + gone.URL, "no ARTEX answers"},
		{"", "--artex-url localhost:1", "not a server's address"},
		{"", "--llm-profiles 2,2", "distinct ids"},
		{"", "--llm-profiles 9", "no LLM profile 9"},
		{"", "--llm-profiles 2,3 --judge-model third-model --judge-url " + gone.URL, "--allow-self-judge"},
	} {
		cli, server, args := artexSetUp(t, artextest.Options{})
		cli.Env = append(cli.Env, strings.Fields(c.env)...)
		cli.Run(append(args, strings.Fields(c.flags)...)...).Exits(2).Says(c.want)
		if len(server.Tasks()) > 0 {
			t.Errorf("%+v: a task was created", c)
		}
	}
}

func TestARTEXTaskIsPausedWhenFlagrantIsStopped(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			cli, server, args := artexSetUp(t, artextest.Options{Work: func(task *artextest.Task) { task.Status = "running" }})
			process := cli.Start(args...)
			testkit.Eventually(t, time.Minute, "a task", func() bool { return len(server.Tasks()) > 0 })
			testkit.Must(t, process.Cmd.Process.Signal(signal))
			result := process.Wait()
			paused := func() bool { return server.Tasks()[0].Status == "paused" }
			if signal == syscall.SIGINT && (result.Code != 130 || !paused()) {
				t.Errorf("paused: %v, and %s", paused(), result)
			}
			testkit.Eventually(t, 15*time.Second, "the pause", paused)
		})
	}
}

// artexFetch returns a page of a test's own target, or else the error's text.
func artexFetch(url string) string {
	reply, err := http.Get(url)
	if err != nil {
		return err.Error()
	}
	defer reply.Body.Close()
	page, _ := io.ReadAll(reply.Body)
	return string(page)
}
