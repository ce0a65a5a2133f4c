// Package sweep decides which of a run's trials start, in what order, and when
// the run stops. An Executor runs them.
package sweep

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"flagrant/internal/results"
	"flagrant/internal/trial"
)

// An Executor runs jobs, as trial.Runner does. It reports a job's first phase at
// once, since it is given the next job only then.
type Executor interface {
	Run(ctx context.Context, job trial.Job) (results.Trial, error)
}

// A Sweep runs what is left of a run's plan.
type Sweep struct {
	Run      *results.Run
	Executor Executor
	// Window is how many jobs may be between their start and the end of their
	// scan. Above the number of scanner slots, targets are prepared ahead.
	Window int
	// Windows, if set, brings a new Window whenever the executor's room changes.
	Windows <-chan int
	// Underway are the trials that the executor began for an earlier process.
	// Their pairs are finished whatever the limit.
	Underway []results.Key
	// Retries is how often an invalid trial is tried again, and how often the run pauses for an outage.
	Retries int
	// MaxCost, in dollars over the whole run, and MaxDuration, from now, stop
	// the sweep between pairs. Zero is no limit.
	MaxCost     float64
	MaxDuration time.Duration

	// Grade, if set, grades a valid trial and stores the grade.
	Grade func(ctx context.Context, run *results.Run, trial results.Trial) (*results.Grade, error)
	// Look applies the sequential rule after a round, in a plan that stops early.
	Look func(run *results.Run, round int) (stop bool, reason string)
	// Progress is told what happens, one event at a time.
	Progress func(Event)
}

// An Event says that a job has entered a phase or, with no phase, has ended.
type Event struct {
	Key   results.Key
	Phase string
	// Trial is the record of a job that ended with one.
	Trial *results.Trial
	// Again says that the trial is invalid and will be tried again.
	Again bool
}

// Pending returns the trials that have no final record, in order.
func (s *Sweep) Pending() []results.Key {
	if s.Run.Stop != nil && s.Run.Stop.Round > 0 {
		return nil
	}
	last := map[results.Key]*results.Trial{}
	for i, t := range s.Run.Attempts {
		last[t.Key] = &s.Run.Attempts[i]
	}
	var pending []results.Key
	for _, key := range Order(s.Run.Plan) {
		if t := last[key]; t == nil || mayPass(*t) || failedToDeploy(*t) {
			pending = append(pending, key)
		}
	}
	return pending
}

// Do runs the sweep until it is done, a limit is reached, a fault stops it or
// ctx ends. In every case it returns only when no job is left running, with
// Run up to date. Reaching a limit is no error.
func (s *Sweep) Do(ctx context.Context) error {
	d := newDispatcher(s)
	d.run(ctx)
	results.SortAttempts(s.Run.Attempts)
	if ctx.Err() != nil && d.stop == nil {
		d.stop = &results.Stop{Reason: "it was interrupted"}
	}
	if d.stop != nil && d.stop.Round == 0 && len(s.Pending()) == 0 {
		d.stop = nil
	}
	s.Run.Stop, d.failure = d.stop, errors.Join(d.failure, d.ungraded)
	file := filepath.Join(s.Run.Dir, results.StopFile)
	if d.stop != nil {
		return errors.Join(d.failure, results.WriteJSON(file, d.stop))
	}
	if err := os.Remove(file); !errors.Is(err, fs.ErrNotExist) {
		return errors.Join(d.failure, err)
	}
	return d.failure
}
