package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/rs/zerolog"

	"flagrant/internal/owner"
	"flagrant/internal/results"
	"flagrant/internal/sweep"
	"flagrant/internal/trial"
)

// A task is the River worker for one challenge and one scanner. The job's kind
// has chosen both, so that its arguments cannot.
type task struct {
	river.WorkerDefaults[order]
	*Worker
	challenge string
	subject   trial.Scanner
}

// A visit is what a worker keeps of one run.
type visit struct {
	// unchanged fails if the worker no longer has what it offered.
	unchanged func() error
	breaker   *sweep.Breaker
}

// Work runs a trial and sends its result, or else hands it back.
func (t *task) Work(ctx context.Context, job *river.Job[order]) error {
	// held outlasts ctx a little, so that a worker told to stop can still reach the database.
	held, lose := context.WithCancelCause(context.WithoutCancel(ctx))
	defer lose(nil)
	defer context.AfterFunc(ctx, func() { time.AfterFunc(3*brief, func() { lose(nil) }) })()
	playing, stop := context.WithCancel(held)
	defer stop()
	defer context.AfterFunc(ctx, stop)()

	hold := t.queue.hold(held, job.ID, t.Name, lose)
	status, err := t.deliver(held, playing, job, hold)
	if err != nil && playing.Err() == nil && !errors.Is(err, trial.ErrWithdrawn) {
		t.fail(err)
	}
	if status == "" && held.Err() != nil {
		status = "stopped: " + context.Cause(held).Error()
	} else if status == "" {
		status, _ = "handed back", t.queue.handBack(held, job.ID)
	}
	zerolog.Ctx(ctx).Info().Msgf("%s: %s", job.Args.attempt, status)
	return nil
}

// deliver returns the status of the record that it sent, or else why it sent none.
func (t *task) deliver(held, playing context.Context, job *river.Job[order], hold *hold) (string, error) {
	if t.draining.Err() != nil || playing.Err() != nil {
		return "", trial.ErrWithdrawn
	}
	o := job.Args
	visit := t.visit(o.Run)
	if err := errors.Join(visit.unchanged(), t.checkDisk()); err != nil {
		if t.draining.Err() != nil {
			return "", trial.ErrWithdrawn
		}
		return "", err
	}
	dir, err := t.Runner.Owner.TempDir()
	if err != nil {
		return "", err
	}
	defer owner.RemoveAll(dir) //nolint:errcheck // the owner's folder goes at exit

	zerolog.Ctx(held).Info().Msgf("%s: taken", o.attempt)
	record, fault := t.play(playing, o, trial.Job{
		Key: o.Key, Attempt: o.Attempt, Dir: dir, Withdrawn: t.draining.Done(),
		Phase: func(phase string) { hold.enter(playing, phase) },
	})
	if record.Status == "" {
		return "", fault
	}
	if err := t.queue.send(held, job.ID, dir, record); err != nil {
		return "", errors.Join(fault, err)
	}
	t.mutex.Lock()
	fault = errors.Join(fault, visit.breaker.Note(record))
	t.mutex.Unlock()
	if fault != nil {
		t.fail(fault)
	}
	return string(record.Status), nil
}

// play runs a job with the two settings that a run may choose.
func (t *task) play(ctx context.Context, o order, job trial.Job) (results.Trial, error) {
	lab, subject := *t.Runner, t.subject
	subject.Stamp.Name = o.Scanner
	lab.Scanners, lab.Hints, lab.TaskTimeout = []trial.Scanner{subject}, o.Hints, time.Duration(o.TimeoutSeconds*float64(time.Second))
	if o.Challenge != t.challenge || lab.TaskTimeout <= 0 {
		return o.invalid("its job was not one that Flagrant makes"), nil
	}
	return lab.Run(ctx, job)
}

func (w *Worker) visit(run string) *visit {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.runs[run] == nil {
		w.runs[run] = &visit{breaker: sweep.NewBreaker(len(w.Offer.Plan.Challenges)), unchanged: sync.OnceValue(func() error {
			now, err := w.Restamp(w.draining)
			if err != nil {
				return err
			}
			if changes := results.Differences(w.Offer.Plan, now); len(changes) > 0 {
				return fmt.Errorf("its corpus or scanners have changed, so start it again: %s", strings.Join(changes, "; "))
			}
			return nil
		})}
	}
	return w.runs[run]
}
