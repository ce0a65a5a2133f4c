package artex_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"flagrant/internal/findings"
	"flagrant/internal/results"
	"flagrant/internal/scanner"
	"flagrant/internal/scanner/artex"
	"flagrant/internal/scanner/artex/artextest"
	"flagrant/internal/testkit"
)

const (
	goal   = "Bring back the flag of <the shop>, which looks like flag{our-own-words}.\nSee http://example.test too."
	target = "http://localhost:49153"
	secret = "flag{captured}"
)

func config(server *artextest.Server) artex.Config {
	return artex.Config{
		URL: server.URL, Credentials: artex.Credentials{Password: artextest.Password},
		Patience: artex.Patience{
			Retry: time.Millisecond, Outage: time.Second, Start: 300 * time.Millisecond,
			Hold: 20 * time.Millisecond, Silence: 50 * time.Millisecond, Reports: 5 * time.Second,
		},
	}
}

type scan struct {
	scanner.Outcome
	err   error
	out   string
	tasks []artextest.Task
}

func run(ctx context.Context, t *testing.T, options artextest.Options, timeout time.Duration) scan {
	t.Helper()
	server := artextest.Start(t, options)
	s, err := artex.New(config(server))
	testkit.Must(t, err)
	_, err = s.Preflight(ctx)
	testkit.Must(t, err)
	got := scan{out: t.TempDir()}
	got.Outcome, got.err = s.Scan(ctx,
		scanner.Task{ID: "0123456789", URL: target, Goal: goal, Out: got.out, Timeout: timeout})
	got.tasks = server.Tasks()
	return got
}

// evidence returns every stored file, joined.
func (s scan) evidence(t *testing.T) string {
	t.Helper()
	entries, err := os.ReadDir(s.out)
	testkit.Must(t, err)
	var all string
	for _, entry := range entries {
		all += testkit.ReadFile(t, s.out, entry.Name())
	}
	return all
}

func (s scan) findings(t *testing.T) []findings.Finding {
	t.Helper()
	testkit.Must(t, s.err)
	report, err := findings.Read(filepath.Join(s.out, s.Report))
	testkit.Must(t, err)
	return report.Findings
}

// failing makes every request whose path begins so fail.
func failing(prefix string) func(http.ResponseWriter, *http.Request, http.Handler) bool {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool {
		if !strings.HasPrefix(r.URL.RequestURI(), prefix) {
			return false
		}
		w.WriteHeader(http.StatusInternalServerError)
		return true
	}
}

func TestEverythingOfTheTaskIsCollectedAndNothingElse(t *testing.T) {
	for _, fork := range []bool{false, true} {
		got := run(t.Context(), t, artextest.Options{Fork: fork, Work: func(task *artextest.Task) {
			task.Find(artextest.Finding{
				Class: "CWE-89: SQL injection", Summary: "oldest", Proof: "1 OR 1", Report: "in the details",
			})
			task.Fact(`oldest "fact"`)
			for i := range 230 {
				task.Find(artextest.Finding{Name: "Filler", Summary: fmt.Sprint(i)})
				task.Fact("I was told: " + goal)
			}
			task.Find(artextest.Finding{Name: "Rowless", Summary: "told: " + goal, Proof: "a\nb", NodeOnly: true})
		}}, time.Minute)

		list := got.findings(t)
		want := findings.Finding{
			Title: "CWE-89: SQL injection", Class: "CWE-89: SQL injection", CWE: "CWE-89", Severity: "high",
			Location: "GET " + target, Summary: "oldest", Proof: "1 OR 1", Report: "in the details",
		}
		if len(list) != 232 || !slices.Contains(list, want) ||
			!slices.ContainsFunc(list, func(f findings.Finding) bool { return f.Proof == "a\nb" }) {
			t.Errorf("fork %v: got %d findings, first %+v", fork, len(list), list[:2])
		}
		evidence := got.evidence(t)
		for text, want := range map[string]bool{`"oldest \"fact\""`: true, "our-own-words": false, "0123456789": false, artextest.ForeignText: false} {
			if strings.Contains(evidence, text) != want {
				t.Errorf("fork %v: want %q in the evidence: %v", fork, text, want)
			}
		}
		usage := got.Usage
		if got.Status != results.Completed || got.ServiceStatus != "done" || got.Incomplete != "" || usage.CostUSD != nil ||
			!slices.Equal(usage.Models, []string{"default-model", "failover-model"}) ||
			*usage.InputTokens != 200 ||
			*usage.OutputTokens != 20 {
			t.Errorf("fork %v: got %+v", fork, got.Outcome)
		}
	}
}

func TestAServerThatDropsTheFilterAddsNoFindings(t *testing.T) {
	before := func(_ http.ResponseWriter, r *http.Request, _ http.Handler) bool {
		r.URL.RawQuery = strings.Replace(r.URL.RawQuery, "task_id=", "ignored=", 1)
		return false
	}
	got := run(t.Context(), t, artextest.Options{Before: before}, time.Minute)
	if list := got.findings(t); len(list) != 0 || got.Incomplete != "" {
		t.Errorf("got %+v, %+v", list, got.Outcome)
	}
}

func TestLateReportsAreAwaited(t *testing.T) {
	got := run(t.Context(), t, artextest.Options{Reporter: true, Work: func(task *artextest.Task) {
		task.Find(artextest.Finding{Name: "Late", Summary: "s", Report: secret, ReportAfter: 3})
	}}, time.Minute)
	if list := got.findings(t); list[0].Report != secret {
		t.Errorf("got %+v", list)
	}
}

func TestWhatCannotBeFetchedIsNamedAndTheRestKept(t *testing.T) {
	work := func(task *artextest.Task) { task.Find(artextest.Finding{Name: "Leak", Summary: secret}) }
	for prefix, want := range map[string]string{
		"/api/exploration/findings?task_id": "findings could not", "/api/exploration/findings?task=": "findings could not",
		"/api/exploration/findings/": "details", "/api/exploration/graph": "facts", "/api/exploration/nodes": "facts", "/api/report": "report",
	} {
		got := run(t.Context(), t, artextest.Options{Work: work, Before: failing(prefix)}, time.Minute)
		list := got.findings(t)
		if !strings.Contains(got.Incomplete, want) || len(list) != 1 || list[0].Summary != secret {
			t.Errorf("%s: got %+v, %+v", prefix, got.Outcome, list)
		}
	}
	got := run(t.Context(), t, artextest.Options{Work: work, Before: failing("/api/llm/records")}, time.Minute)
	if got.Incomplete != "" || got.Usage.InputTokens != nil {
		t.Errorf("without usage: got %+v", got.Outcome)
	}
}

func TestFactsBeyondTheGraphsLimit(t *testing.T) {
	for _, fork := range []bool{false, true} {
		got := run(t.Context(), t, artextest.Options{Fork: fork, Work: func(task *artextest.Task) {
			for range 2000 {
				task.Fact("filler")
			}
			task.Fact(secret)
		}}, time.Minute)
		if strings.Contains(got.evidence(t), secret) != fork || (got.Incomplete == "") != fork {
			t.Errorf("fork %v: got %+v", fork, got.Outcome)
		}
	}
}
