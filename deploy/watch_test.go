package deploy

import (
	"strings"
	"testing"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/events"

	"flagrant/internal/results"
)

func TestTheCauseOfADeath(t *testing.T) {
	const none, usual = results.Cause("no death"), results.Cause("")
	for _, c := range []struct {
		// events are the engine's, with the exit code standing for "die".
		events                           string
		server, running, keepsRestarting bool
		want                             results.Cause
	}{
		{events: "137", server: true, want: results.TargetKilled},
		{events: "143", server: true, want: results.TargetKilled},
		{events: "137", server: true, running: true, want: results.TargetKilled},
		{events: "137 1 1", server: true, want: results.TargetKilled},
		{events: "1 137", server: true, want: results.TargetBroke},
		{events: "139", server: true, want: results.TargetBroke},
		{events: "0", server: true, want: results.TargetBroke},
		{events: "oom 137", server: true, running: true, want: results.TargetBroke},
		{events: "oom", server: true, running: true, want: results.TargetBroke},
		{events: "kill 137", server: true, want: results.StoppedThroughEngine},
		{events: "pause", server: true, running: true, want: results.StoppedThroughEngine},
		{events: "kill", server: true, running: true, want: none},
		{events: "0", want: none},
		{events: "0 0", running: true, keepsRestarting: true, want: none},
		{events: "1", want: results.TargetBroke},
		{events: "1 1", running: true, keepsRestarting: true, want: usual},
	} {
		l := life{server: c.server, keepsRestarting: c.keepsRestarting}
		l.now.State = &container.State{Running: c.running}
		for word := range strings.FieldsSeq(c.events) {
			event := events.Message{Action: events.Action(word)}
			if word[0] <= '9' {
				event.Action, event.Actor.Attributes = events.ActionDie, map[string]string{"exitCode": word}
				l.ended = true
			}
			l.history = l.with(event)
		}
		got := none
		if death := l.death(); death != nil {
			got = death.Cause
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
