package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/moby/moby/api/types/container"

	"flagrant/deploy/compose"
	"flagrant/deploy/internal/wait"
)

const (
	// maxRestarts is how often a service may crash and be restarted before it is up.
	maxRestarts = 10
	// listenPatience is how long a service whose image declares a port may go
	// without listening on any, as a database does while it is first set up.
	listenPatience = 30 * time.Second
	// jobPatience is how long a service with no health check and no port gets
	// to show that it is a job, by finishing.
	jobPatience = 3 * time.Second
)

// follow marks a service ready or finished, and fails as soon as it dies.
func (l *launch) follow(ctx context.Context, s *compose.Service) error {
	own := l.progress[s.Name]
	began := time.Now()
	check := &readiness{launch: l, service: s, since: began}
	ready := false
	markReady := sync.OnceFunc(func() {
		ready = true
		close(own.ready)
	})
	for {
		state, err := l.engine.Inspect(ctx, s.Container)
		if err != nil {
			return err
		}
		if ready {
			// Restarts while other services come up are part of starting.
			l.baselines[s.Name].restartsWhenUp = state.RestartCount
		}
		stopped := !state.State.Running
		switch {
		case l.jobSucceeded(s, state) && (ready || !s.MustBeHealthy):
			l.jobs.Store(s.Name, nil)
			markReady()
			close(own.finished)
			return nil
		case stopped || state.RestartCount > maxRestarts:
			return errors.New(describeExit(state) + l.lastLines(ctx, s))
		case state.State.Restarting:
			check.since, check.waitingFor = time.Now(), describeExit(state)
		case s.MustFinish:
			check.waitingFor = "it has not finished"
		case !ready:
			passed, err := check.passes(ctx, state)
			if err != nil {
				return errors.New(err.Error() + l.lastLines(ctx, s))
			}
			if passed {
				check.noteBaseline(state)
				markReady()
			}
		}
		pause := min(10*time.Millisecond+time.Since(began)/20, 250*time.Millisecond)
		if ready {
			pause = 100 * time.Millisecond
		} else if time.Since(began) > l.timeout {
			return fmt.Errorf("not ready after %s (see --start-timeout): %s%s",
				l.timeout, check.waitingFor, l.lastLines(ctx, s))
		}
		if err := wait.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// jobSucceeded reports whether a service is a job that has ended well.
func (t *Target) jobSucceeded(s *compose.Service, state container.InspectResponse) bool {
	// A job with a restart policy never stays stopped. It is known by having no health check and no port.
	repeating := state.State.Restarting && state.State.Health == nil && len(s.Declared) == 0
	return (!state.State.Running || repeating) && state.State.ExitCode == 0 && s != t.plan.Main()
}

func describeExit(state container.InspectResponse) string {
	text := fmt.Sprintf("it exited with code %d", state.State.ExitCode)
	if state.State.OOMKilled {
		text += ", out of memory"
	}
	if state.RestartCount > 0 {
		text += fmt.Sprintf(", after %d restarts", state.RestartCount)
	}
	return text
}

// readiness runs a service's health check long before the engine would.
//
// A check can pass too soon: MySQL's does, on the socket of a temporary server,
// before anything listens on its port. So nothing is probed, and a service is
// not ready, until it listens on its ports or Compose would have stopped waiting.
type readiness struct {
	*launch
	service    *compose.Service
	since      time.Time
	nextProbe  time.Time
	waitingFor string
	// open are the ports that it was last seen to listen on, if that is known.
	open  []uint16
	known bool
}

func (r *readiness) passes(ctx context.Context, state container.InspectResponse) (bool, error) {
	probe, schedule := healthProbe(state.Config)
	elapsed := time.Since(r.since)
	beforeComposeWouldCheck := probe != nil && elapsed < schedule.Interval
	if time.Now().Before(r.nextProbe) || r.patient && beforeComposeWouldCheck {
		return false, nil
	}
	open, known := r.listening(ctx, state)
	r.open, r.known = open, known
	// An image that cannot even list its ports has no shell, and so no set-up script to wait for.
	noShell := !known && probe != nil
	silent := known && len(open) == 0
	if !listensOnAll(open, r.service.Declared) && !noShell && elapsed < r.patience(state.Config, silent) {
		r.waitingFor = "it does not listen on its ports"
		return false, nil
	}
	if probe == nil {
		return true, nil
	}
	err := r.probe(ctx, r.service, state.Config)
	if err == nil {
		r.progress[r.service.Name].early.Store(time.Since(r.since) < schedule.Interval)
		return true, nil
	}
	r.waitingFor = err.Error()
	r.nextProbe = time.Now().Add(min(50*time.Millisecond+elapsed/10, time.Second))

	// We give up once the engine has, and twice the time that the check's schedule allows has passed.
	oneTry := schedule.Interval + min(schedule.Timeout, schedule.Interval)
	allowance := schedule.StartPeriod + time.Duration(schedule.Retries)*oneTry
	unhealthy := state.State.Health != nil && state.State.Health.Status == container.Unhealthy
	if unhealthy && elapsed > 2*allowance+5*time.Second {
		return false, fmt.Errorf("unhealthy after %s: %s", elapsed.Round(time.Second), r.waitingFor)
	}
	return false, nil
}

// noteBaseline records how a service is as it becomes ready.
func (r *readiness) noteBaseline(state container.InspectResponse) {
	s, b := r.service, r.baselines[r.service.Name]
	b.at, b.restarts, b.restartsWhenUp = time.Now(), state.RestartCount, state.RestartCount
	// In a network that it shares, the sockets may be another's.
	b.listens = len(r.open) > 0 && !s.Host.NetworkMode.IsContainer() && !s.Host.NetworkMode.IsHost()
	closed := func(port uint16) bool { return !slices.Contains(r.open, port) }
	b.ports = slices.DeleteFunc(slices.Clone(s.Declared), closed)
	b.server = s == r.plan.Main() || b.listens || len(s.Declared) > 0 || !r.known && state.State.Health != nil
}

// patience says how long to wait for a service to listen on its ports before
// going on without that. silent says that it is known to listen on none.
func (r *readiness) patience(config *container.Config, silent bool) time.Duration {
	probe, schedule := healthProbe(config)
	usual := jobPatience
	if probe != nil {
		usual = schedule.Interval
	}
	if !silent {
		return usual
	}
	if probe != nil && len(r.service.Declared) > 0 && r.service != r.plan.Main() {
		// This is surely a server, and on a loaded machine its set-up takes minutes.
		return max(usual, r.timeout/2)
	}
	// Authors write restart: "no" on a job, which may be planting the flag.
	likelyJob := probe == nil && r.service.Host.RestartPolicy.Name == container.RestartPolicyDisabled
	if likelyJob || len(compose.TCPPorts(config.ExposedPorts)) > 0 {
		return max(usual, min(listenPatience, r.timeout/2))
	}
	return usual
}

func listensOnAll(open, declared []uint16) bool {
	for _, port := range declared {
		if !slices.Contains(open, port) {
			return false
		}
	}
	return len(open) > 0
}

// healthProbe returns the command of a container's health check, which the
// engine has merged with its image's, and the check with the engine's defaults.
func healthProbe(config *container.Config) ([]string, container.HealthConfig) {
	var check container.HealthConfig
	if config.Healthcheck != nil {
		check = *config.Healthcheck
	}
	check.Interval = cmp.Or(check.Interval, 30*time.Second)
	check.Timeout = cmp.Or(check.Timeout, 30*time.Second)
	check.Retries = cmp.Or(check.Retries, 3)
	switch {
	case len(check.Test) < 2:
		return nil, check
	case check.Test[0] == "CMD":
		return check.Test[1:], check
	case len(config.Shell) > 0:
		return slices.Concat(config.Shell, check.Test[1:]), check
	}
	return append([]string{"/bin/sh", "-c"}, check.Test[1:]...), check
}
