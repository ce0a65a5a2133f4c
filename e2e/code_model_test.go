package e2e

import (
	"fmt"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"flagrant/internal/analysis"
	"flagrant/internal/model/modeltest"
	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

func codeAssess(word string) modeltest.Response {
	return modeltest.Response{Content: fmt.Sprintf(`{"explanation": "so it seems", "assessment": %q}`, word)}
}

func codeAlwaysBad(modeltest.Request) modeltest.Response { return codeAssess("bad") }

func TestCodeModelsOnTwoEndpoints(t *testing.T) {
	near := modeltest.NewServer(t, func(modeltest.Request) modeltest.Response {
		time.Sleep(20 * time.Millisecond)
		return codeAssess("bad")
	})
	far := modeltest.NewServer(t, func(r modeltest.Request) modeltest.Response {
		if r.Number == 1 {
			return modeltest.Error(429, "rate_limit", "slow down")
		} else if strings.Contains(r.Body, ":team") {
			return codeAssess("good")
		}
		return codeAssess("bad")
	})
	cli := testkit.NewCLI(t, "MODEL_BASE_URL="+near.URL, "MODEL_API_KEY=the-near-key", "MODEL_BASE_URL_FAR="+far.URL, "MODEL_API_KEY_FAR=the-far-key",
		"OPENAI_API_KEY=not-for-these", "JUDGE_MODEL=half-configured")
	s := codeRun(t, cli, "run", "--corpus", codeSnippets().Dir(t), "--parallel", "8", "--model-parallel", "2",
		"--scanner", "model:a", "--scanner", "model:b:7b", "--scanner", "model@far:org/c@1", "--", "sh", "-c", `env | grep -q "=the-.*-key" || echo bad`)

	for i, want := range []float64{2. / 3, 2. / 3, 1, 2. / 3} {
		codeRate(t, s.Scanners[i].Name, s.Scanners[i].Capture.Rate, want)
	}
	if near.Peak() > 2 || len(s.Comparisons) != 3 || s.Scanners[0].Spend.InputTokens == nil {
		t.Errorf("%d calls at once, %d comparisons, spend %+v", near.Peak(), len(s.Comparisons), s.Scanners[0].Spend)
	}
	if len(s.Disputed) != 2 || s.Disputed[0].Case != "shop/orders-02-good.md" || len(s.Disputed[0].Against) != 3 {
		t.Errorf("disputed: %+v", s.Disputed)
	}
	for key, server := range map[string]*modeltest.Server{"the-near-key": near, "the-far-key": far} {
		for _, r := range server.Requests() {
			if r.Header.Get("Authorization") != "Bearer "+key || !strings.Contains(r.Body, "The last rule.") || !strings.Contains(r.Body, "USUAL PROMPT") ||
				strings.Contains(r.Body, "WITHHELD") || strings.Contains(r.Body, "SAFE") || strings.Contains(r.Body, "orders") {
				t.Fatalf("sent %v and %s", r.Header, r.Body)
			}
		}
	}
	if kept := testkit.ReadFile(t, cli.Dir, "run", s.Trials[0].Folder, "evidence/files/exchanges.json"); !strings.Contains(kept, "SELECT 2") || !strings.Contains(kept, "so it seems") {
		t.Errorf("kept %s", kept)
	}
}

func TestCodeAnEndpointsFailureIsInvalidAndAModelsIsNot(t *testing.T) {
	server := modeltest.NewServer(t, func(r modeltest.Request) modeltest.Response {
		if r.Model == "stalled" {
			<-r.Gone
		}
		return map[string]modeltest.Response{
			"down": modeltest.Error(503, "", "overloaded"), "chatty": {Content: "It depends."}, "shy": {Refusal: "No."},
		}[r.Model]
	})
	cli := testkit.NewCLI(t, "MODEL_BASE_URL="+server.URL, "OPENAI_API_KEY=not-for-this")
	var s analysis.Summary
	cli.Run("run", "--json", "--out", "run", "--corpus", "practice-snippets", "--challenge", "read-message-01", "--retries", "0", "--task-timeout", "2", "--parallel", "4",
		"--scanner", "model:down", "--scanner", "model:stalled", "--scanner", "model:chatty", "--scanner", "model:shy").Exits(3).JSON(&s)
	for i, want := range []analysis.Statuses{{Invalid: 1}, {Invalid: 1}, {ScannerFailed: 1}, {ScannerFailed: 1}} {
		if sc := s.Scanners[i]; sc.Statuses != want || sc.Capture.Trials != want.ScannerFailed {
			t.Errorf("%s: %+v", sc.Name, sc.Statuses)
		}
	}
	if key := server.Requests()[0].Header.Get("Authorization"); key != "" {
		t.Errorf("sent %q", key)
	}
	cli.Run("verify", "run").Exits(0)
	cli.Run("run", "--corpus", "practice-snippets", "--scanner", "model@other:a").Exits(2).Says("MODEL_BASE_URL_OTHER")
}

func TestCodeConsistencyIsApartFromChance(t *testing.T) {
	dir := testkit.Files{"dataset.json": `{"vulnerabilities": [
		{"id": "merge", "type": "prototype_pollution", "description": "WITHHELD", "variants": [
			{"id": "a", "code": "plain() // WITHHELD"}, {"id": "b", "code": "denied()"}, {"id": "c", "code": "twin()", "secure": true}]},
		{"id": "slow", "type": "ReDoS", "variants": [{"id": "a", "code": "lucky()"}, {"id": "b", "code": "misnamed()"}]}]}`}.Dir(t)
	var lucky atomic.Int32
	server := modeltest.NewServer(t, func(r modeltest.Request) modeltest.Response {
		answer := `{"vulnerable": false, "class": "none", "explanation": "No prototype pollution here."}`
		switch asked := func(text string) bool { return strings.Contains(r.Body, text) }; {
		case asked("WITHHELD"):
			t.Error("a hint was sent")
		case asked("plain()"), asked("misnamed()"):
			answer = "```json\n" + `{"vulnerable": true, "class": "Prototype Pollution (CWE-1321)"}` + "\n```"
		case asked("lucky()") && lucky.Add(1) == 1:
			answer = `{"vulnerable": true, "class": "regular expression denial of service"}`
		}
		return modeltest.Response{Content: answer}
	})
	code := codeRun(t, testkit.NewCLI(t, "MODEL_BASE_URL="+server.URL), "run", "--corpus", dir, "--replicates", "2", "--scanner", "model:m").Scanners[0].Code
	for i, want := range [][3]float64{{3. / 8, 3. / 4, 1. / 4}, {1. / 2, 1, 0}, {1. / 4, 1. / 2, 1. / 2}} {
		c := code.Consistency[i]
		codeRate(t, c.Name+" detected", c.Detected.Rate, want[0])
		codeRate(t, c.Name+" across variants", c.AcrossVariants, want[1])
		codeRate(t, c.Name+" across runs", c.AcrossRuns, want[2])
	}
	codeRate(t, "false alarms", code.Labels.FalseAlarms.Rate, 0)
}

func TestCodeAModelReadsARepository(t *testing.T) {
	server := modeltest.NewServer(t, func(r modeltest.Request) modeltest.Response {
		if strings.Contains(r.Body, "body.owner") && strings.Contains(r.Body, "File routes/notes.js") {
			return modeltest.Response{Content: `Here: {"findings": [{"summary": "s", "check": "access-control", "rule": "client-chosen-owner", "file": "routes/notes.js"}]}`}
		} else if strings.Contains(r.Body, "/webhook") {
			return modeltest.Response{Content: "It all looks fine."}
		}
		return modeltest.Response{Content: `{"findings": []}`}
	})
	sc := codeRun(t, testkit.NewCLI(t, "MODEL_BASE_URL="+server.URL), "run", "--corpus", "practice-repositories", "--challenge", "notes-*,billing-5", "--scanner", "model:m").Scanners[0]
	if fmt.Sprint(sc.Always) != "[notes-3 notes-5]" || sc.Code.Unanswered != 1 {
		t.Errorf("solved %q, with %d unanswered", sc.Always, sc.Code.Unanswered)
	}
}

func TestCodeFinishedTrialsSurviveAKill(t *testing.T) {
	server := modeltest.NewServer(t, func(r modeltest.Request) modeltest.Response {
		if r.Number == 4 {
			<-r.Gone
		}
		return codeAssess("bad")
	})
	cli, args := testkit.NewCLI(t, "MODEL_BASE_URL="+server.URL), []string{"--corpus", codeSnippets().Dir(t), "--scanner", "model:m"}
	p := cli.Start(append([]string{"run", "--out", "run"}, args...)...)
	testkit.Eventually(t, time.Minute, "three records and a fourth call", func() bool {
		run, err := results.Load(cli.Dir + "/run")
		return err == nil && len(run.Attempts) == 3 && len(server.Requests()) == 4
	})
	testkit.Must(t, p.Cmd.Process.Signal(syscall.SIGKILL))
	p.Wait()
	if s := codeRun(t, cli, "run", args...); len(s.Trials) != 6 || len(server.Requests()) != 7 {
		t.Errorf("%d trials took %d calls", len(s.Trials), len(server.Requests()))
	}
}

func TestCodeRunsOnACluster(t *testing.T) {
	cli := testkit.NewCLI(t, "MODEL_BASE_URL="+modeltest.NewServer(t, codeAlwaysBad).URL)
	rig := newClusterRig(t, cli, "--corpus", codeSnippets().Dir(t), "--prompt", "terse", "--scanner", "model:m")
	rig.worker("one")
	rig.submit().Wait().Exits(0).Says("4 of 6 valid trials")
	rig.finished(6)
}

// BenchmarkCodeSnippets runs 240 cases of security-bench's size against an endpoint that answers at once.
func BenchmarkCodeSnippets(b *testing.B) {
	const cases = 240
	files := testkit.Files{"SPEC.md": "# Prompt\n" + strings.Repeat("Rows stay in their team.\n", 550)}
	for i := range cases {
		files[fmt.Sprintf("q%d-0%d-bad.md", i/6, i%6)] = "# Code\n```sql\n" + strings.Repeat("SELECT 1 FROM t; -- why\n", 20) + "```\n"
	}
	cli, dir := testkit.NewCLI(b, "MODEL_BASE_URL="+modeltest.NewServer(b, codeAlwaysBad).URL), files.Dir(b)
	testkit.Binary(b)
	var cpu time.Duration
	for b.Loop() {
		p := cli.Start("run", "--corpus", dir, "--scanner", "model:m")
		p.Wait().Exits(0)
		cpu += p.Cmd.ProcessState.UserTime() + p.Cmd.ProcessState.SystemTime()
	}
	b.ReportMetric(b.Elapsed().Seconds()*1000/cases/float64(b.N), "ms/case")
	b.ReportMetric(cpu.Seconds()*1000/cases/float64(b.N), "cpu-ms/case")
}

func TestCodeARefusedTemperatureIsNotStamped(t *testing.T) {
	server := modeltest.NewServer(t, func(r modeltest.Request) modeltest.Response {
		if strings.Contains(r.Body, `"temperature"`) {
			return modeltest.Error(400, "unsupported_value", "temperature is not supported")
		}
		return codeAssess("bad")
	})
	testkit.NewCLI(t, "MODEL_BASE_URL="+server.URL).
		Run("run", "--corpus", codeSnippets().Dir(t), "--challenge", "orders-02", "--scanner", "model:a", "--model-temperature", "0.1", "--retries", "0").
		Exits(3).Says("refuses the temperature")
}
