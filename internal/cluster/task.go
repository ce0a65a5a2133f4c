package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"flagrant/internal/owner"
	"flagrant/internal/results"
	"flagrant/internal/sweep"
	"flagrant/internal/trial"
)

// stopGrace is how long a worker that is told to stop may still use the database for a trial.
const stopGrace = 3 * beatTimeout

// A runState is what a worker keeps for each run that it has served.
type runState struct {
	// checkOffer fails if the worker no longer has what it offered. It looks only once.
	checkOffer func() error
	// outages counts the trials in a row that the breaker took for an outage.
	outages int
	breaker *sweep.Breaker
}

// work runs a job's trial and sends its result, or else hands it back.
func (w *Worker) work(ctx context.Context, job *fetchedJob) error {
	// leaseCtx ends when the lease is lost, or stopGrace after ctx.
	leaseCtx, lose := context.WithCancelCause(context.WithoutCancel(ctx))
	defer lose(nil)
	forgetGrace := context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, func() { lose(nil) }) })
	defer forgetGrace()
	// trialCtx ends as soon as either of the two does.
	trialCtx, stopTrial := context.WithCancel(leaseCtx)
	defer stopTrial()
	forgetStop := context.AfterFunc(ctx, stopTrial)
	defer forgetStop()

	lease, err := w.queue.takeLease(leaseCtx, job, w.Name, lose)
	if err != nil {
		return err // River discards the job, and Reclaim finds it.
	}
	status, err := w.runAndSend(leaseCtx, trialCtx, job, lease)
	if err != nil && trialCtx.Err() == nil && !errors.Is(err, trial.ErrWithdrawn) {
		w.fail(err)
	}
	log := zerolog.Ctx(ctx)
	switch {
	case status != "":
		log.Info().Msgf("%s: %s", job.Args.attempt, status)
	case leaseCtx.Err() != nil:
		log.Info().Msgf("%s: stopped: %v", job.Args.attempt, context.Cause(leaseCtx))
	default:
		_ = w.queue.handBack(leaseCtx, job.ID) // If this fails, the lease lapses.
		log.Info().Msgf("%s: handed back", job.Args.attempt)
	}
	return nil
}

// runAndSend returns the status of the record that it sent, or else why it sent none.
func (w *Worker) runAndSend(leaseCtx, trialCtx context.Context, job *fetchedJob, lease *lease) (results.Status, error) {
	if w.draining.Err() != nil || trialCtx.Err() != nil {
		return "", trial.ErrWithdrawn
	}
	run := w.stateOf(job.Args.Run)
	if err := errors.Join(run.checkOffer(), w.checkDisk()); err != nil {
		if w.draining.Err() != nil { // Draining interrupts the check, which is no fault.
			return "", trial.ErrWithdrawn
		}
		return "", err
	}
	dir, err := w.Runner.Owner.TempDir()
	if err != nil {
		return "", err
	}
	defer owner.RemoveAll(dir) //nolint:errcheck // the owner's folder is removed at exit

	zerolog.Ctx(leaseCtx).Info().Msgf("%s: taken", job.Args.attempt)
	record, fault := w.runTrial(trialCtx, job, dir, lease)
	if record.Status == "" {
		return "", fault
	}
	if err := w.queue.send(leaseCtx, job.ID, dir, record); err != nil {
		return "", errors.Join(fault, err)
	}
	w.mutex.Lock()
	fault = errors.Join(fault, run.note(record))
	w.mutex.Unlock()
	if fault != nil {
		w.fail(fault)
	}
	return record.Status, nil
}

// runTrial lets the job's kind choose the challenge and the scanner. Its
// arguments choose only the scanner's label, the hints and the timeout.
func (w *Worker) runTrial(ctx context.Context, job *fetchedJob, dir string, lease *lease) (results.Trial, error) {
	args := job.Args
	timeout := time.Duration(args.TimeoutSeconds * float64(time.Second))
	offered, ok := w.kinds[job.Kind]
	if !ok || args.Challenge != offered.challenge || timeout <= 0 {
		return args.invalid(reasonForeignJob), nil
	}
	scanner := w.Runner.Scanners[offered.scanner]
	scanner.Stamp.Name = args.Scanner
	return w.Runner.With(scanner, args.Hints, timeout).Run(ctx, trial.Job{
		Key: args.Key, Attempt: args.Attempt, Dir: dir, Withdrawn: w.draining.Done(),
		Phase: func(phase string) { lease.enter(ctx, phase) },
	})
}

func (w *Worker) stateOf(run string) *runState {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.runs[run] == nil {
		w.runs[run] = &runState{
			checkOffer: sync.OnceValue(w.checkOffer),
			breaker:    sweep.NewBreaker(len(w.Offer.Plan.Challenges)),
		}
	}
	return w.runs[run]
}

func (w *Worker) checkOffer() error {
	now, err := w.Restamp(w.draining)
	if err != nil {
		return err
	}
	if changes := results.Resuming.Differences(w.Offer.Plan, now); len(changes) > 0 {
		return fmt.Errorf("its corpus or scanners have changed, so start it again: %s", strings.Join(changes, "; "))
	}
	return nil
}

// maxOutages lets a worker outlast the pauses of a run whose provider is down. If
// its scans are still invalid then, the fault is likely to be its own.
const maxOutages = 10

// note returns the fault for which the worker must stop, if there is one.
func (r *runState) note(record results.Trial) error {
	fault := r.breaker.Note(record)
	if !errors.Is(fault, sweep.ErrOutage) {
		r.outages = 0
		return fault
	}
	r.outages++
	if r.outages < maxOutages {
		return nil
	}
	return fault
}
