package trial

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"strconv"

	"flagrant/deploy"
	"flagrant/internal/results"
	"flagrant/internal/scanner"
	"flagrant/internal/score"
)

// An existingTarget is an application that someone else has deployed. It is never
// torn down. The scanner gets the application's own URL, which a certificate or a
// virtual host may depend on, so there is no relay.
type existingTarget struct {
	*deploy.Site
	trial *trial
}

func (e *existingTarget) start(ctx context.Context, view *score.Trial) error {
	e.trial.enter(ctx, results.PhaseStart)
	e.trial.record.Isolation.Target = deploy.Open
	view.Target = e
	e.Site = deploy.NewSite(e.trial.challenge.URL)
	if err := e.Ready(ctx); err != nil {
		err = fmt.Errorf("%s does not answer: %w", e.trial.challenge.URL, err)
		return fault(results.PhaseStart, results.ChallengeFailed, err)
	}
	return nil
}

// FindFlag and the three after it find nothing, as the application cannot be looked into.
func (*existingTarget) FindFlag(context.Context) (bool, bool, error) { return false, false, nil }

func (*existingTarget) Unplanted(context.Context) (string, error) { return "", nil }

func (*existingTarget) StaleFlags() []string { return nil }

func (*existingTarget) Images() string { return "" }

func (e *existingTarget) open(_ context.Context, task *scanner.Task) error {
	c := e.trial.challenge.Challenge
	address, err := url.Parse(c.URL)
	if err != nil {
		return err
	}
	port, err := net.LookupPort("tcp", cmp.Or(address.Port(), address.Scheme))
	if err != nil {
		return err
	}
	task.URL = c.URL
	task.Ports = []scanner.Port{
		{Address: net.JoinHostPort(address.Hostname(), strconv.Itoa(port)), Protocol: "tcp", ContainerPort: port},
	}
	task.Goal = score.TargetGoal(c, e.trial.runner.Hints, *task)
	return nil
}

func (*existingTarget) close(context.Context) []results.Fault { return nil }

func (e *existingTarget) check(ctx context.Context) error {
	if err := e.Check(ctx); err != nil {
		return fmt.Errorf("%s does not answer: %w", e.trial.challenge.URL, err)
	}
	return nil
}

func (*existingTarget) keep(context.Context) error { return nil }

func (*existingTarget) remove(context.Context) error { return nil }

// blameEarlierScans takes away the excuse that an existing application is broken, once
// it may have been scanned. It lives on from trial to trial, so a scanner may have broken it.
func (t *trial) blameEarlierScans(err error) error {
	wasScanned := t.challenge.scanned.Load() || t.job.Replicate > 1
	if err == nil || t.challenge.URL == "" || !wasScanned {
		return err
	}
	return fault(results.PhaseScan, results.TargetBroke, fmt.Errorf("after an earlier scan, %w", err))
}
