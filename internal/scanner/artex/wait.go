package artex

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"flagrant/internal/results"
)

const (
	maxPollInterval = 5 * time.Second
	// maxOverrun covers the server's own wind-down after its deadline: 90 s for
	// the workers, then a last round of planning, which has no limit.
	maxOverrun = 3 * time.Minute
)

// An ending is how the wait for a task ended.
type ending struct {
	status        results.Status
	reason        string
	serviceStatus string
	// terminal says that the task ended by itself.
	terminal bool
	// gaps name what kept ARTEX from working. With any, a miss is not counted against it.
	gaps []string
}

// A watch follows one task from poll to poll.
type watch struct {
	patience Patience
	// limit is the task's timeout and the overrun that it is allowed.
	limit time.Duration
	// started is when the task was first seen running; the server's clock starts then too.
	created, started time.Time
	// lastQueued and lastFree are when it was last queued, and last not on hold.
	lastQueued, lastFree time.Time
}

// wait polls until the task ends, overruns or stalls. An error means that it
// never started, or was lost from sight.
func (s *Scanner) wait(ctx context.Context, id string, timeout time.Duration) (ending, error) {
	now, patience := time.Now(), s.config.Patience
	limit := timeout + min(timeout/2, maxOverrun)
	w := watch{patience: patience, limit: limit, created: now, lastQueued: now, lastFree: now}
	lastReply := now
	pulse := pulse{checked: now, activity: -1}
	for {
		var current task
		err := s.api.call(ctx, http.MethodGet, "/api/tasks/"+id, nil, &current)
		switch {
		case ctx.Err() != nil:
			return ending{}, ctx.Err()
		case err == nil:
			lastReply = time.Now()
			end, err := w.observe(current, lastReply)
			if err == nil && end.status == "" && current.Status == "running" && s.silent(ctx, current, &pulse) {
				reason := fmt.Sprintf("the ARTEX task stalled: it did nothing for %s", patience.Silence)
				end = ending{status: results.ScannerFailed, reason: reason}
			}
			if end.status != "" && !current.terminal() && s.awaitsApproval(ctx, current) {
				end.gaps = append(end.gaps,
					"the ARTEX task was waiting for a person's approval: change its intercept rules")
			}
			if end.status != "" || err != nil {
				end.serviceStatus, end.terminal = current.Status, current.terminal()
				return end, err
			}
		case !transient(err) || time.Since(lastReply) > min(patience.Outage, w.limit):
			return ending{}, fmt.Errorf("lost sight of ARTEX task %s: %w", id, err)
		}
		if err := sleep(ctx, min(max(time.Since(w.created)/20, patience.Retry), maxPollInterval)); err != nil {
			return ending{}, err
		}
	}
}

// observe returns an ending with no status while the wait should go on.
func (w *watch) observe(t task, now time.Time) (ending, error) {
	hold := t.hold()
	if hold == "" {
		w.lastFree = now
	}
	if t.Status == "queued" {
		w.lastQueued = now
	}
	if w.started.IsZero() && !slices.Contains([]string{"created", "queued"}, t.Status) {
		w.started = now
	}
	overdue := now.Sub(cmp.Or(w.started, w.created)) > w.limit

	var end ending
	switch {
	case t.Status == "done":
		return ending{status: results.Completed}, nil
	case t.Status == "failed":
		end = ending{status: results.ScannerFailed, reason: "ARTEX says that the task failed"}
	case t.Status == "timeout":
		end = ending{status: results.TimedOut}
	case w.started.IsZero() && (overdue || now.Sub(w.lastQueued) > w.patience.Start):
		return end, fmt.Errorf("ARTEX task %s never started, and is still %s: "+
			"check its model, and keep --parallel within its limit on tasks", t.ID, t.Status)
	case hold != "" && (overdue || now.Sub(w.lastFree) > w.patience.Hold):
		end = ending{status: results.ScannerFailed, reason: hold}
	case overdue:
		end = ending{status: results.TimedOut}
	default:
		return end, nil
	}
	if hold != "" {
		end.gaps = []string{hold}
	}
	return end, nil
}

// hold says what keeps a task from making progress, if anything does.
func (t task) hold() string {
	switch {
	case t.FailoverState == "chain_exhausted":
		return fmt.Sprintf("the ARTEX task stalled: its chain of LLM profiles is exhausted (%.200s)",
			t.FailoverReason)
	case t.Status == "paused":
		return "the ARTEX task stalled: someone else paused it"
	}
	return ""
}

// A pulse is a task's last activity, on the server's clock, and when that was read.
type pulse struct {
	checked  time.Time
	activity int64
}

// silent reports whether the task did nothing between two checks.
func (s *Scanner) silent(ctx context.Context, t task, last *pulse) bool {
	if time.Since(last.checked) < s.config.Patience.Silence {
		return false
	}
	listed, err := s.api.find(ctx, func(other task) bool { return other.ID == t.ID })
	if err != nil {
		return false
	}
	same := listed.LastActivity == last.activity
	*last = pulse{time.Now(), listed.LastActivity}
	return same
}

func (s *Scanner) awaitsApproval(ctx context.Context, t task) bool {
	type approval struct {
		Task string `json:"task_id"`
	}
	var reply struct{ Pending []approval }
	err := s.api.call(ctx, http.MethodGet, "/api/intercept/pending", nil, &reply)
	return err == nil && slices.Contains(reply.Pending, approval{t.ID.String()})
}
