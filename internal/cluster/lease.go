package cluster

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"

	"flagrant/internal/results"
)

// River knows a dead worker only by its job's age, so it could not free a trial
// sooner than the longest scan. River's job therefore only delivers a trial. The
// worker then holds the trial on a lease, which is timed by the database's clock.
const (
	// beat is how often a process renews its leases and checks in.
	beat = 3 * time.Second
	// leaseTime is how long a lease lasts without renewal.
	leaseTime = 45 * time.Second
	// beatTimeout is how long a beat's exchange with the database may take.
	beatTimeout = 10 * time.Second
)

var errTakenAway = errors.New("the trial was cancelled, or given to another worker")

// A lease is a worker's hold on one trial.
type lease struct {
	queue  *Queue
	job    int64
	worker string
	// lose is called when the trial is no longer this worker's.
	lose context.CancelCauseFunc

	phase atomic.Value
	// phaseChanged asks for a renewal before the next beat.
	phaseChanged chan struct{}
	// scanRecorded is closed once the database knows that the scan has begun.
	scanRecorded chan struct{}
}

// takeLease takes the lease on a job's trial, and renews it until ctx ends. ctx must
// descend from the one that River gave with the job. It fails only when ctx ends.
func (q *Queue) takeLease(
	ctx context.Context, job *fetchedJob, worker string, lose context.CancelCauseFunc,
) (*lease, error) {
	l := &lease{
		queue: q, job: job.ID, worker: worker, lose: lose,
		phaseChanged: make(chan struct{}, 1), scanRecorded: make(chan struct{}),
	}
	l.phase.Store(results.PhasePlan)
	var held bool
	err := q.persist(ctx, func(ctx context.Context) error {
		return pgx.BeginFunc(ctx, q.pool, func(tx pgx.Tx) (err error) {
			held, err = l.begin(ctx, tx, job)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	if held {
		go l.keep(ctx)
	} else {
		lose(errTakenAway)
	}
	return l, nil
}

const renewLease = `update flagrant.trials set worker = $2, phase = $3, seen = now() where job = $1`

// begin reports whether the trial is still wanted. It also completes the job:
// River lets no one delete a running job, and this worker may die at any time.
func (l *lease) begin(ctx context.Context, tx pgx.Tx, job *fetchedJob) (held bool, err error) {
	tag, err := tx.Exec(ctx, renewLease, l.job, l.worker, results.PhasePlan)
	if err != nil {
		return false, err
	}
	_, err = river.JobCompleteTx[*riverpgxv5.Driver](ctx, tx, job)
	if err != nil && !errors.Is(err, rivertype.ErrNotFound) {
		return false, err
	}
	if tag.RowsAffected() == 0 {
		return false, l.queue.deleteJob(ctx, tx, l.job)
	}
	return true, nil
}

// keep renews the lease at every beat and every change of phase, until ctx ends.
func (l *lease) keep(ctx context.Context) {
	recordScan := sync.OnceFunc(func() { close(l.scanRecorded) })
	renew := func(ctx context.Context) error {
		phase := l.phase.Load()
		tag, err := l.queue.pool.Exec(ctx, renewLease, l.job, l.worker, phase)
		switch {
		case err != nil:
			return err
		case tag.RowsAffected() == 0:
			l.lose(errTakenAway)
		case phase == results.PhaseScan:
			recordScan()
		}
		return nil
	}
	for pause(ctx, beat, l.phaseChanged) {
		// A renewal is left to finish, since pgx closes the connection of a cancelled statement.
		_ = l.queue.try(context.WithoutCancel(ctx), beatTimeout, renew)
	}
}

// enter reports the trial's phase. Before a scan it waits up to a second for the
// renewal, so that a trial which has just been withdrawn does not start its scanner.
func (l *lease) enter(ctx context.Context, phase string) {
	l.phase.Store(phase)
	wake(l.phaseChanged)
	if phase == results.PhaseScan {
		pause(ctx, time.Second, l.scanRecorded)
	}
}

// pause waits for a time or a signal, and reports whether ctx is still alive.
func pause(ctx context.Context, d time.Duration, signal <-chan struct{}) bool {
	select {
	case <-time.After(d):
	case <-signal:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// wake sends a signal unless one is already waiting.
func wake(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
