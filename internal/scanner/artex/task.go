package artex

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"
)

// pauseTimeout bounds the attempt to pause, which delays the teardown.
const pauseTimeout = 30 * time.Second

type task struct {
	ID             id
	Description    string
	Status         string
	FailoverState  string `json:"llm_failover_state"`
	FailoverReason string `json:"llm_failover_reason"`
	// LastActivity is filled in only in the list of tasks.
	LastActivity int64 `json:"last_activity_unix"`
}

func (t task) terminal() bool {
	return slices.Contains([]string{"done", "timeout", "failed"}, t.Status)
}

var errNoTask = errors.New("ARTEX does not list the task")

// find makes one search of the list of tasks.
func (c *client) find(ctx context.Context, match func(task) bool) (task, error) {
	var reply struct{ Tasks []task }
	if err := c.call(ctx, http.MethodGet, "/api/tasks", nil, &reply); err != nil {
		return task{}, err
	}
	if i := slices.IndexFunc(reply.Tasks, match); i >= 0 {
		return reply.Tasks[i], nil
	}
	return task{}, errNoTask
}

func described(description string) func(task) bool {
	return func(t task) bool { return t.Description == description }
}

// create returns the new task's id. A task starts attacking as soon as it is
// made, and a repeated request would make a second one. So after a failure,
// create looks for the task in the list, and asks again only when the server
// has certainly finished with the first request and made nothing.
func (s *Scanner) create(ctx context.Context, request taskRequest) (string, error) {
	// Even after Ctrl-C, the id of a task that was made is needed in order to pause it.
	detached := context.WithoutCancel(ctx)
	for try := 1; ; try++ {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		var made task
		err := s.api.call(detached, http.MethodPost, "/api/tasks", request, &made)
		if err == nil && made.ID != "" {
			return made.ID.String(), nil
		}
		if err == nil {
			err = errors.New("the reply has no task id")
		}
		if !transient(err) {
			return "", fmt.Errorf("ARTEX refused the task: %w", err)
		}
		settled := neverSent(err) || slices.Contains([]int{
			http.StatusInternalServerError, http.StatusServiceUnavailable, http.StatusTooManyRequests,
		}, statusOf(err))

		found := false
		lookErr := s.api.persist(detached, func() (err error) {
			made, err = s.api.find(detached, described(request.Description))
			found = err == nil
			if settled && errors.Is(err, errNoTask) {
				return nil
			}
			return err
		})
		switch {
		case found:
			return made.ID.String(), nil
		case lookErr != nil:
			return "", fmt.Errorf("create the ARTEX task: %w; if %q appears there later, pause it (%w)",
				err, request.Description, lookErr)
		case try == maxTries:
			return "", fmt.Errorf("create the ARTEX task: %w", err)
		}
		_ = sleep(ctx, time.Duration(try)*s.config.Patience.Retry)
	}
}

func neverSent(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "dial"
}

// pause succeeds once the task is paused, has ended, or is gone.
func (c *client) pause(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(ctx, pauseTimeout)
	defer cancel()
	return c.persist(ctx, func() error {
		err := c.call(ctx, http.MethodPost, "/api/tasks/"+id+"/control", map[string]string{"action": "pause"}, nil)
		if statusOf(err) == http.StatusConflict {
			// A conflict can mean that the task has already stopped, or that the server failed to store the pause.
			var now task
			err = c.call(ctx, http.MethodGet, "/api/tasks/"+id, nil, &now)
			if err == nil && !now.terminal() && now.Status != "paused" {
				return fmt.Errorf("the task is still %s", now.Status)
			}
		}
		if statusOf(err) == http.StatusNotFound {
			return nil
		}
		return err
	})
}
