package deploy

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/events"
	"github.com/moby/moby/client"

	"flagrant/deploy/compose"
	"flagrant/deploy/engine"
	"flagrant/deploy/internal/wait"
	"flagrant/internal/results"
)

// A Death is a service that stopped after its target was up.
type Death struct {
	Description string
	// Cause is results.TargetBroke, TargetKilled or StoppedThroughEngine. It is
	// empty for a service that crashes as a matter of course.
	Cause results.Cause
	// At is when it was first seen to fail, by this machine's clock, if it was.
	At time.Time
}

// The exit codes of a process that SIGKILL or SIGTERM ended.
const (
	killedCode     = 137
	terminatedCode = 143
)

// A watch notices services that die.
type watch struct {
	stop context.CancelFunc
	// before is each service's state when the watch began.
	before map[string]container.InspectResponse

	mutex sync.Mutex
	// seen is what the engine's events said of each container, by its id.
	seen map[string]history
	// cutOff is set once the engine has ended its events, as it does when it restarts.
	cutOff atomic.Bool
}

type history struct {
	// signalled and paused say that someone did so through the engine.
	signalled, paused bool
	outOfMemory       bool
	// ends counts its exits. code and at are those of the first that failed, or else of the last.
	ends, code int
	at         time.Time
}

// Watch has the target watched until it is removed. It fails if a service has died already.
func (t *Target) Watch(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	w := &watch{stop: stop, before: map[string]container.InspectResponse{}, seen: map[string]history{}}
	filters := engine.OfTrial(t.plan.ID).Add("type", string(events.ContainerEventType)).Add("event",
		string(events.ActionKill), string(events.ActionPause), string(events.ActionOOM), string(events.ActionDie))
	since := time.Now().Format(time.RFC3339Nano)
	go w.record(t.engine.API().Events(ctx, client.EventsListOptions{Since: since, Filters: filters}))
	for _, s := range t.plan.Services {
		state, err := t.engine.Inspect(ctx, s.Container)
		if err != nil {
			stop()
			return fmt.Errorf("service %s: %w", s.Name, err)
		}
		_, finished := t.jobs.Load(s.Name)
		if !state.State.Running && !finished && !t.jobEnded(s, state) && !t.keepsRestarting(s, state) {
			defer stop()
			return fmt.Errorf("service %s: %s%s", s.Name, describeExit(state), t.lastLines(ctx, s))
		}
		w.before[s.Name] = state
	}
	t.watch = w
	return nil
}

func (w *watch) record(stream client.EventsResult) {
	for {
		select {
		case event := <-stream.Messages:
			w.mutex.Lock()
			w.seen[event.Actor.ID] = w.seen[event.Actor.ID].with(event)
			w.mutex.Unlock()
		case <-stream.Err: //nolint:errcheck // Deaths asks the engine itself
			w.cutOff.Store(true)
			return
		}
	}
}

func (h history) with(event events.Message) history {
	h.signalled = h.signalled || event.Action == events.ActionKill
	h.paused = h.paused || event.Action == events.ActionPause
	h.outOfMemory = h.outOfMemory || event.Action == events.ActionOOM
	if event.Action != events.ActionDie {
		return h
	}
	h.ends++
	if h.code == 0 {
		h.code, _ = strconv.Atoi(event.Actor.Attributes["exitCode"])
		h.at = time.Now()
	}
	return h
}

// historyOf waits a little for the events of a container that has ended, as they come after its state.
func (w *watch) historyOf(ctx context.Context, id string, ended bool) history {
	for deadline := time.Now().Add(2 * time.Second); ; {
		w.mutex.Lock()
		seen := w.seen[id]
		w.mutex.Unlock()
		complete := !ended || seen.ends > 0 || w.cutOff.Load()
		if complete || time.Now().After(deadline) || wait.Sleep(ctx, 5*time.Millisecond) != nil {
			return seen
		}
	}
}

// Deaths returns those since Watch, if that was called.
func (t *Target) Deaths(ctx context.Context) []Death {
	if t.watch == nil {
		return nil
	}
	var deaths []Death
	for _, s := range t.plan.Services {
		if death := t.deathOf(ctx, s); death != nil {
			death.Description = "service " + s.Name + ": " + death.Description
			deaths = append(deaths, *death)
		}
	}
	for i, death := range deaths {
		brokeEarlier := func(other Death) bool { return other.Cause == results.TargetBroke && other.At.Before(death.At) }
		// A supervisor may end its own service once another has failed.
		if death.Cause == results.TargetKilled && slices.ContainsFunc(deaths, brokeEarlier) {
			deaths[i].Cause = results.TargetBroke
		}
	}
	return deaths
}

// deathOf returns nil for a service that ran throughout, and for a job that ended well.
func (t *Target) deathOf(ctx context.Context, s *compose.Service) *Death {
	before := t.watch.before[s.Name]
	if _, finished := t.jobs.Load(s.Name); finished || !before.State.Running {
		return nil
	}
	now, err := t.engine.Inspect(ctx, s.Container)
	if err != nil {
		return &Death{Description: "the engine lost it: " + err.Error(), Cause: results.TargetBroke}
	}
	// A container that waited to be restarted gets a new start time with no new end.
	startedAgain := now.State.StartedAt != before.State.StartedAt && !before.State.Restarting
	ended := !now.State.Running || now.RestartCount > before.RestartCount || startedAgain
	life := life{
		history: t.watch.historyOf(ctx, before.ID, ended), now: now, ended: ended,
		server: t.baselines[s.Name].server, keepsRestarting: t.keepsRestarting(s, now),
	}
	return life.death()
}

// A life is all that is known of a service since the watch began.
type life struct {
	history
	now                            container.InspectResponse
	ended, server, keepsRestarting bool
}

func (l life) death() *Death {
	death := &Death{Description: describeExit(l.now), Cause: results.TargetBroke, At: l.at}
	if l.now.State.Running {
		death.Description = fmt.Sprintf("it exited with code %d, and was restarted", l.code)
	}
	switch {
	case l.paused || l.signalled && l.ended:
		death.Description, death.Cause = "it was stopped through the engine", results.StoppedThroughEngine
	case l.outOfMemory || l.ended && l.now.State.OOMKilled:
		death.Description = "it ran out of memory"
	case !l.ended:
		return nil
	case l.ends == 0 && l.now.State.Running:
		death.Description = "the engine restarted it"
	case l.ends == 0:
		// Without the engine's events, nothing is known of the cause.
	case l.code == 0 && !l.server:
		return nil
	case l.keepsRestarting:
		death.Cause = ""
	case l.code == killedCode || l.code == terminatedCode:
		death.Cause = results.TargetKilled
	}
	return death
}
