package deploy

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/events"
	"github.com/moby/moby/client"

	"flagrant/deploy/compose"
	"flagrant/deploy/engine"
	"flagrant/internal/results"
)

// A Death is a service that stopped after its target was up.
type Death struct {
	Description string
	// Cause is results.TargetBroke, TargetKilled or StoppedThroughEngine.
	Cause results.Cause
	// At is when it was seen to stop for good, by this machine's clock, if it was.
	At time.Time
}

// killedCode is the exit code of a process that SIGKILL ended.
const killedCode = 137

// A Watch notices services that die.
type Watch struct {
	target *Target
	stop   context.CancelFunc
	// before is each service's state when the watch began.
	before map[string]container.InspectResponse

	mutex sync.Mutex
	// seen is what the engine's events said of each container, by its id.
	seen map[string]history
	// cutOff is set once the engine has ended its events, as it does when it restarts.
	cutOff atomic.Bool
}

type history struct {
	// stopped says that someone killed or paused the container through the engine.
	stopped bool
	// killed says that a SIGKILL ended it at least once.
	killed    bool
	lastEnded time.Time
}

// Watch starts watching the target. It fails if a service has died already.
func (t *Target) Watch(ctx context.Context) (*Watch, error) {
	ctx, stop := context.WithCancel(ctx)
	w := &Watch{target: t, stop: stop, before: map[string]container.InspectResponse{}, seen: map[string]history{}}
	filters := engine.OfTrial(t.plan.ID).Add("type", string(events.ContainerEventType)).
		Add("event", string(events.ActionKill), string(events.ActionPause), string(events.ActionDie))
	now := strconv.FormatInt(time.Now().Unix(), 10)
	go w.record(t.engine.API().Events(ctx, client.EventsListOptions{Since: now, Filters: filters}))
	for _, s := range t.plan.Services {
		state, err := t.engine.Inspect(ctx, s.Container)
		if err == nil && !state.State.Running && (state.State.ExitCode != 0 || s == t.plan.Main()) {
			err = errors.New(describeExit(state) + t.lastLines(ctx, s))
		}
		if err != nil {
			stop()
			return nil, fmt.Errorf("service %s: %w", s.Name, err)
		}
		// On a slow engine, a job may be seen to end only after the target is up.
		if t.jobSucceeded(s, state) {
			t.jobs.Store(s.Name, nil)
		}
		w.before[s.Name] = state
	}
	return w, nil
}

func (w *Watch) record(stream client.EventsResult) {
	for {
		select {
		case event := <-stream.Messages:
			w.mutex.Lock()
			seen := w.seen[event.Actor.ID]
			if event.Action == events.ActionDie {
				seen.lastEnded = time.Now()
				seen.killed = seen.killed || event.Actor.Attributes["exitCode"] == strconv.Itoa(killedCode)
			} else {
				seen.stopped = true
			}
			w.seen[event.Actor.ID] = seen
			w.mutex.Unlock()
		case <-stream.Err: //nolint:errcheck // End asks the engine itself
			w.cutOff.Store(true)
			return
		}
	}
}

// End stops watching, and returns the deaths since the watch began.
func (w *Watch) End(ctx context.Context) []Death {
	defer w.stop()
	var deaths []Death
	for _, s := range w.target.plan.Services {
		if death := w.deathOf(ctx, s); death != nil {
			death.Description = "service " + s.Name + ": " + death.Description
			deaths = append(deaths, *death)
		}
	}
	return deaths
}

// deathOf returns nil for a service that ran throughout, and for a job that finished.
func (w *Watch) deathOf(ctx context.Context, s *compose.Service) *Death {
	before := w.before[s.Name]
	if _, finished := w.target.jobs.Load(s.Name); finished || !before.State.Running {
		return nil
	}
	now, err := w.target.engine.Inspect(ctx, s.Container)
	w.mutex.Lock()
	seen := w.seen[before.ID]
	w.mutex.Unlock()
	switch {
	case err != nil:
		return &Death{Description: "the engine lost it: " + err.Error(), Cause: results.TargetBroke}
	case seen.stopped:
		return &Death{Description: "it was stopped through the engine", Cause: results.StoppedThroughEngine}
	case !now.State.Running && now.State.ExitCode == 0 && s != w.target.plan.Main():
		return nil
	case !now.State.Running && now.State.ExitCode == killedCode && !now.State.OOMKilled:
		return &Death{Description: describeExit(now), Cause: results.TargetKilled, At: seen.lastEnded}
	case !now.State.Running:
		return &Death{Description: describeExit(now), Cause: results.TargetBroke, At: seen.lastEnded}
	case now.RestartCount > before.RestartCount:
		return &Death{Description: "it crashed and was restarted", Cause: results.TargetBroke}
	case now.State.StartedAt != before.State.StartedAt:
		return &Death{Description: "the engine restarted it", Cause: results.TargetBroke}
	}
	return nil
}
