package artex_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"flagrant/internal/results"
	"flagrant/internal/scanner/artex/artextest"
)

func TestEndings(t *testing.T) {
	type task = artextest.Task
	const short = 400 * time.Millisecond
	for name, c := range map[string]struct {
		work    func(*task)
		timeout time.Duration
		// status is empty for an error. says is in the error, reason or gaps.
		status     results.Status
		says       string
		incomplete bool
		left       string
	}{
		"its own timeout": {func(t *task) { t.Status = "timeout" }, time.Minute, results.TimedOut, "", false, "timeout"},
		"failure":         {func(t *task) { t.Status = "failed" }, time.Minute, results.ScannerFailed, "failed", false, "failed"},
		"overrun":         {func(t *task) { t.Status, t.Busy = "running", true }, short, results.TimedOut, "", false, "paused"},
		"silence":         {func(t *task) { t.Status = "running" }, time.Minute, results.ScannerFailed, "did nothing", false, "paused"},
		"approval":        {func(t *task) { t.Status, t.NeedsApproval = "running", true }, time.Minute, results.ScannerFailed, "approval", true, "paused"},
		"no quota":        {func(t *task) { t.Status, t.Busy, t.Exhausted = "running", true, true }, time.Minute, results.ScannerFailed, "out of quota", true, "paused"},
		"operator":        {func(t *task) { t.Status = "paused" }, time.Minute, results.ScannerFailed, "someone else", true, "paused"},
		"dead model":      {func(t *task) { t.Status, t.Tokens = "timeout", 0 }, time.Minute, results.TimedOut, "model calls", true, "timeout"},
		"revoked token":   {func(t *task) { t.Revoke() }, time.Minute, results.Completed, "", false, "done"},
		"never starts":    {func(t *task) { t.Status = "created" }, time.Minute, "", "never started", false, "paused"},
		"queued for ever": {func(t *task) { t.Status = "queued" }, short, "", "still queued", false, "paused"},
		"deleted":         {func(t *task) { t.Status = "deleted" }, time.Minute, "", "HTTP 404", false, "deleted"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := run(t.Context(), t, artextest.Options{Fork: true, Work: c.work}, c.timeout)
			if got.Status != c.status || (got.err != nil) != (c.status == "") ||
				(got.Incomplete != "") != c.incomplete ||
				!strings.Contains(fmt.Sprint(got.err, got.Reason, got.Incomplete), c.says) {
				t.Errorf("got %+v, %v", got.Outcome, got.err)
			}
			if len(got.tasks) != 1 || got.tasks[0].Status != c.left {
				t.Errorf("left %+v", got.tasks)
			}
		})
	}
}

func running(task *artextest.Task) { task.Status, task.Busy = "running", true }

func creates(r *http.Request) bool { return r.Method == http.MethodPost && r.URL.Path == "/api/tasks" }

func TestCancellingWhileTheTaskIsCreatedPausesIt(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	got := run(ctx, t, artextest.Options{Work: func(task *artextest.Task) { running(task); cancel() }}, time.Minute)
	if !errors.Is(got.err, context.Canceled) || got.tasks[0].Status != "paused" {
		t.Errorf("got %v, left %+v", got.err, got.tasks)
	}
}

func TestATaskLostFromSightIsPaused(t *testing.T) {
	before := func(w http.ResponseWriter, r *http.Request, serve http.Handler) bool {
		return r.Method == http.MethodGet && failing("/api/tasks/")(w, r, serve)
	}
	got := run(t.Context(), t, artextest.Options{Work: running, Before: before}, time.Minute)
	if !strings.Contains(fmt.Sprint(got.err), "lost sight") || got.tasks[0].Status != "paused" {
		t.Errorf("got %v, left %+v", got.err, got.tasks)
	}
}

func TestATaskThatCannotBePausedEstablishesNoMiss(t *testing.T) {
	got := run(t.Context(), t, artextest.Options{Work: running, Before: failing("/api/tasks/2/control")},
		50*time.Millisecond)
	if !strings.Contains(got.Incomplete, "could not be paused") {
		t.Errorf("got %+v, %v", got.Outcome, got.err)
	}
}

func TestARequestThatMayStillBeUnderWayIsNotRepeated(t *testing.T) {
	var requests atomic.Int32
	before := func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool {
		if creates(r) {
			requests.Add(1)
			w.WriteHeader(http.StatusGatewayTimeout)
		}
		return creates(r)
	}
	got := run(t.Context(), t, artextest.Options{Before: before}, time.Minute)
	if got.err == nil || requests.Load() != 1 {
		t.Errorf("got %v after %d requests", got.err, requests.Load())
	}
}

// Whichever requests fail, before or after the server has acted on them, there
// is one task and the same evidence.
func TestRandomFaultsChangeNothing(t *testing.T) {
	for seed := range uint64(30) {
		var mu sync.Mutex
		random, failures := rand.New(rand.NewPCG(seed, 1)), map[string]int{}
		got := run(t.Context(), t, artextest.Options{
			Fork: seed%2 == 0,
			Work: func(task *artextest.Task) { task.Find(artextest.Finding{Name: "Leak", Summary: "s", Report: secret}) },
			Before: func(w http.ResponseWriter, r *http.Request, serve http.Handler) bool {
				mu.Lock()
				defer mu.Unlock()
				fault, call := random.IntN(6), r.Method+r.URL.RequestURI()
				if fault > 2 || failures[call] == 2 {
					return false
				}
				if failures[call]++; fault > 0 {
					serve.ServeHTTP(httptest.NewRecorder(), r)
				}
				if fault == 2 {
					panic(http.ErrAbortHandler)
				}
				w.WriteHeader(http.StatusServiceUnavailable)
				return true
			},
		}, time.Minute)
		list := got.findings(t)
		if len(got.tasks) != 1 || got.Incomplete != "" || len(list) != 1 || list[0].Report != secret {
			t.Errorf("seed %d: got %+v, %d tasks, %+v", seed, got.Outcome, len(got.tasks), list)
		}
	}
}
