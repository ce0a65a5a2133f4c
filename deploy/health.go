package deploy

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/moby/moby/api/types/container"
	"golang.org/x/sync/errgroup"

	"flagrant/deploy/compose"
	"flagrant/deploy/internal/wait"
)

const (
	// busyPatience is how long a target that is only busy gets to recover.
	busyPatience = 5 * time.Second
	// justPassed is how long a health check that has passed need not be run again.
	justPassed = time.Second
)

// A baseline is how a service was when it became ready.
type baseline struct {
	// image is the id of its image, if that was pulled.
	image string
	at    time.Time
	// restarts counts those until then, and restartsWhenUp those until the whole target was up.
	restarts, restartsWhenUp int
	// server tells a service that others connect to from a job or a worker.
	server bool
	// listens says that it was seen to listen, and ports are the declared ones among those.
	listens bool
	ports   []uint16
}

// A lasting failure is one that waiting cannot cure.
type lasting struct{ error }

// Check fails unless the target is as healthy as when it came up: its services
// run and listen, their health checks pass, and the application answers.
func (t *Target) Check(ctx context.Context) error {
	return recovers(ctx, t.front, t.checkOnce)
}

// recovers repeats a check until it passes, for a few seconds. An application
// that was slow from the start gets longer.
func recovers(ctx context.Context, usual reply, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, busyPatience+3*usual.took)
	defer cancel()
	var failure error
	for {
		err := check(ctx)
		if _, final := errors.AsType[lasting](err); final || err == nil {
			return err
		}
		// A try that the deadline cut short says less than the one before it.
		if failure == nil || ctx.Err() == nil {
			failure = err
		}
		if wait.Sleep(ctx, 200*time.Millisecond) != nil {
			return failure
		}
	}
}

func (t *Target) checkOnce(ctx context.Context) error {
	running, err := t.checkRunning(ctx)
	if err != nil {
		return err
	}
	// A service that was restarted has a new port.
	ports, err := t.findPorts(ctx)
	if err != nil {
		return err
	}
	t.Ports = ports
	now, err := t.site().stillAnswers(ctx, t.front)
	if err != nil {
		return fmt.Errorf("%s does not answer: %w", t.plan.Target(), err)
	}
	var group errgroup.Group
	for s, state := range running {
		group.Go(func() error {
			err := t.checkService(ctx, s, state)
			if err != nil && !isLockedOut(err, t.front, now, s == t.plan.Main()) {
				return fmt.Errorf("service %s: %w", s.Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// checkRunning returns the state of each service that should run, if all of them do.
func (t *Target) checkRunning(ctx context.Context) (map[*compose.Service]container.InspectResponse, error) {
	running := map[*compose.Service]container.InspectResponse{}
	for _, s := range t.plan.Services {
		if _, finished := t.jobs.Load(s.Name); finished {
			continue
		}
		state, err := t.engine.Inspect(ctx, s.Container)
		if err != nil {
			return nil, fmt.Errorf("service %s: %w", s.Name, err)
		}
		switch {
		case t.jobEnded(s, state) || t.keepsRestarting(s, state):
		case !state.State.Running:
			return nil, lasting{fmt.Errorf("service %s: %s", s.Name, describeExit(state))}
		case state.RestartCount > t.baselines[s.Name].restartsWhenUp:
			// It may have lost what it held in memory, such as the flag.
			return nil, lasting{fmt.Errorf("service %s: it crashed and was restarted", s.Name)}
		default:
			running[s] = state
		}
	}
	return running, nil
}

// checkService runs a program in the service only if nothing has just shown it
// to be healthy, as that takes far longer than the rest of a check.
func (t *Target) checkService(ctx context.Context, s *compose.Service, state container.InspectResponse) error {
	was := t.baselines[s.Name]
	fresh := time.Since(was.at) < justPassed
	if health := state.State.Health; health != nil && len(health.Log) > 0 {
		last := health.Log[len(health.Log)-1]
		fresh = last.ExitCode == 0 && (fresh || time.Since(last.End) < justPassed)
	}
	open, known := localListeners(state)
	if was.listens && !known && !fresh {
		open, known = t.askListeners(ctx, state)
	}
	if was.listens && known && !listensOnAll(open, was.ports) {
		return errors.New("it has stopped listening on its ports")
	}
	probe, _ := healthProbe(state.Config)
	if probe == nil || fresh {
		return nil
	}
	return t.probe(ctx, s, state.Config)
}

// jobEnded reports whether a service of a target that is up has ended as it should.
// A server has not, whatever its exit code.
func (t *Target) jobEnded(s *compose.Service, state container.InspectResponse) bool {
	return !t.baselines[s.Name].server && !state.State.Running && state.State.ExitCode == 0
}

// keepsRestarting reports whether being restarted by its policy is a service's
// usual life, which says nothing about a scan. That holds for a job or a worker,
// such as a bot that visits pages. It holds for a server only if that crashes again
// and again, and either began to before the scan or is one that nothing needs.
func (t *Target) keepsRestarting(s *compose.Service, state container.InspectResponse) bool {
	was := t.baselines[s.Name]
	if s == t.plan.Main() || state.RestartCount == 0 {
		return false
	}
	if !was.server {
		return state.State.Running
	}
	if !t.isNeeded(s) {
		return state.RestartCount >= 2
	}
	// Crashes before it was ready do not count: many a server crashes until its database is up.
	beganBeforeScan := t.watch == nil || t.watch.before[s.Name].RestartCount > 0
	return beganBeforeScan && state.RestartCount-was.restarts >= 2
}

// isNeeded reports whether a service is published, or another depends on it.
func (t *Target) isNeeded(s *compose.Service) bool {
	publishes := func(p compose.Port) bool { return p.Service == s.Name }
	dependsOnIt := func(other *compose.Service) bool { return slices.Contains(other.After, s.Name) }
	return slices.ContainsFunc(t.plan.Ports, publishes) || slices.ContainsFunc(t.plan.Services, dependsOnIt)
}

// probe runs a service's health check.
func (t *Target) probe(ctx context.Context, s *compose.Service, config *container.Config) error {
	command, schedule := healthProbe(config)
	// The check gets at least ten seconds: a loaded machine is slow, and that is not the challenge's fault.
	code, output, err := t.engine.Exec(ctx, s.Container, command, max(schedule.Timeout, 10*time.Second))
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return errors.New("its health check does not end")
	case err != nil:
		return fmt.Errorf("its health check does not run: %w", err)
	case code != 0:
		return failedProbe{command: strings.Join(command, " "), code: code, output: output}
	}
	return nil
}

// A failedProbe is a health check that ran to its end, and failed.
type failedProbe struct {
	command, output string
	code            int
}

func (p failedProbe) Error() string {
	return fmt.Sprintf("its health check exits with code %d: %.300q", p.code, strings.TrimSpace(p.output))
}

var (
	asksForPage = regexp.MustCompile(`\b(curl|wget)\b|https?://`)
	errorStatus = regexp.MustCompile(`\b[45]\d\d\b`)
)

// isLockedOut reports whether a service failed its health check only because the
// application has begun to turn clients away, the check among them. usual and now
// are the front page's replies.
func isLockedOut(failure error, usual, now reply, isMain bool) bool {
	probe, failed := errors.AsType[failedProbe](failure)
	if !failed || !now.refuses() || now.status == usual.status {
		return false
	}
	if statuses := errorStatus.FindAllString(probe.output, -1); len(statuses) > 0 {
		return slices.Contains(statuses, strconv.Itoa(now.status))
	}
	// A check such as curl -sf does not say what it got.
	return isMain && asksForPage.MatchString(probe.command)
}
