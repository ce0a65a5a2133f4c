// Package artex drives an ARTEX server, a hosted pentest agent, over its HTTP
// API: one task for each trial. It works with the upstream project and its fork.
package artex

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"flagrant/internal/results"
	"flagrant/internal/scanner"
)

const (
	// Name is the scanner's name, on the command line and in results.
	Name = "artex"
	// DefaultURL is where a server listens unless it is told otherwise.
	DefaultURL = "http://localhost:8787"
)

// A Config says which server to drive, and how.
type Config struct {
	URL         string
	Credentials Credentials
	// Profiles is the failover chain of LLM profiles, first choice first.
	// Empty leaves the choice to the server.
	Profiles []int64
	// Guard is a command that calls ServeGuard. Without one, a task goes on
	// when Flagrant is killed.
	Guard []string
	// Patience is DefaultPatience when it is zero.
	Patience Patience
}

// Patience says how long to wait out each kind of trouble before giving up on a task.
type Patience struct {
	// Retry is the first wait before a request is repeated, and between polls.
	Retry time.Duration
	// Outage is how long polls may fail.
	Outage time.Duration
	// Start is how long a task that is not queued may take to start.
	Start time.Duration
	// Hold is how long a task may be paused by someone else, or be out of models.
	Hold time.Duration
	// Silence is how long a running task may do nothing. An idle task's planner
	// still wakes every ten minutes.
	Silence time.Duration
	// Reports is how long the reporter agent may take once the task has ended.
	Reports time.Duration
}

// DefaultPatience suits a real server.
func DefaultPatience() Patience {
	return Patience{
		Retry: 200 * time.Millisecond, Outage: 5 * time.Minute, Start: 10 * time.Minute,
		Hold: 30 * time.Second, Silence: 15 * time.Minute, Reports: 2 * time.Minute,
	}
}

// A Scanner is an ARTEX server.
type Scanner struct {
	config Config
	api    *client
}

// New returns a scanner, without contacting the server.
func New(config Config) (*Scanner, error) {
	if config.Patience == (Patience{}) {
		config.Patience = DefaultPatience()
	}
	if !config.Credentials.Set() {
		return nil, errors.New("ARTEX needs a credential: " +
			"set ARTEX_TOKEN, ARTEX_JWT_KEY (the path of its jwt.key) or ARTEX_PASSWORD")
	}
	api, err := newClient(config.URL, config.Credentials, config.Patience.Retry)
	return &Scanner{config, api}, err
}

// Scan creates a task, waits for it, pauses it, and stores what it produced.
func (s *Scanner) Scan(ctx context.Context, trial scanner.Task) (scanner.Outcome, error) {
	outcome, err := s.scan(ctx, trial)
	outcome.Secrets, outcome.Isolation = s.api.secrets(), "none"
	return outcome, err
}

func (s *Scanner) scan(ctx context.Context, trial scanner.Task) (scanner.Outcome, error) {
	if trial.URL == "" {
		return scanner.Outcome{}, errors.New("ARTEX scans running targets, and this challenge has none")
	}
	request := newTaskRequest(trial, s.config.Profiles)
	id, end, err := s.runTask(ctx, request, trial.Timeout)
	if err != nil {
		return scanner.Outcome{ServiceStatus: end.serviceStatus}, err
	}
	output := s.collect(ctx, id, end)
	if err := ctx.Err(); err != nil {
		return scanner.Outcome{}, err
	}
	gaps := append(end.gaps, output.gaps...)
	if output.modelsNeverAnswered() {
		gaps = append(gaps, "none of ARTEX's model calls was answered: test its LLM profile")
	}
	outcome := scanner.Outcome{
		Status: end.status, Reason: end.reason, ServiceStatus: end.serviceStatus,
		Report: results.FindingsFile, Usage: output.usage(), Incomplete: strings.Join(gaps, "; "),
	}
	record := taskRecord{ID: id, Status: end.serviceStatus, Profiles: s.config.Profiles, Models: output.models}
	return outcome, output.store(trial.Out, record, newEchoes(request.Goal, trial.Goal, request.Description))
}

// runTask leaves the task paused or ended, whatever happens.
func (s *Scanner) runTask(
	ctx context.Context, request taskRequest, timeout time.Duration,
) (id string, end ending, err error) {
	release, err := s.guard(request.Description)
	if err != nil {
		return "", end, err
	}
	defer release()
	id, err = s.create(ctx, request)
	if err != nil {
		return "", end, err
	}
	zerolog.Ctx(ctx).Debug().Str("task", id).Msg("created an ARTEX task")
	defer func() {
		if failure := s.api.pause(context.WithoutCancel(ctx), id); failure != nil && !end.terminal {
			zerolog.Ctx(ctx).Warn().Str("task", id).Err(failure).
				Msg("the ARTEX task may still be running: pause it there")
			end.gaps = append(end.gaps, fmt.Sprintf("ARTEX task %s could not be paused", id))
		}
	}()
	end, err = s.wait(ctx, id, timeout)
	return id, end, err
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}
