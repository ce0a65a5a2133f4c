package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/rs/zerolog"

	"flagrant/internal/results"
)

// River's rescuer goes by a job's age alone, so it could not free a dead
// worker's trial sooner than the longest scan. A worker therefore holds its
// trial on a lease. All of a lease's times are the database's.
const (
	beat  = 3 * time.Second
	lease = 45 * time.Second
	// brief is how long a beat's exchange may take.
	brief = 10 * time.Second
	// settle is how long, after an outage, live workers get to renew their leases.
	settle = 2*brief + beat
	// maxLost keeps a trial that brings its machine down from visiting them all.
	maxLost = 3
)

var errTakenAway = errors.New("the trial was cancelled, or given to another worker")

// A hold is a worker's lease on one job.
type hold struct {
	phase atomic.Value
	// changed asks for a renewal, and scanning is closed once the database knows of the scan.
	changed, scanning chan struct{}
}

// hold takes a job's lease and renews it until ctx ends. It calls lose if the job is no longer this worker's.
func (q *Queue) hold(ctx context.Context, job int64, worker string, lose context.CancelCauseFunc) *hold {
	h := &hold{changed: make(chan struct{}, 1), scanning: make(chan struct{})}
	h.phase.Store(results.PhasePlan)
	scanning := sync.OnceFunc(func() { close(h.scanning) })
	renew := func(ctx context.Context) error {
		phase := h.phase.Load()
		tag, err := q.pool.Exec(ctx, `update flagrant.trials set worker = $2, phase = $3, seen = now() where job = $1`, job, worker, phase)
		if err == nil && tag.RowsAffected() == 0 {
			lose(errTakenAway)
		} else if err == nil && phase == results.PhaseScan {
			scanning()
		}
		return err
	}
	_ = q.persist(ctx, renew)
	go func() {
		for pause(ctx, beat, h.changed) {
			// To cancel a statement would cost its connection.
			_ = q.try(context.WithoutCancel(ctx), brief, renew)
		}
	}()
	return h
}

// enter reports a phase. A scan waits a moment to learn that it has not just been withdrawn.
func (h *hold) enter(ctx context.Context, phase string) {
	h.phase.Store(phase)
	wake(h.changed)
	if phase == results.PhaseScan {
		pause(ctx, time.Second, h.scanning)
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

func wake(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// handBack gives an unfinished trial to the next worker.
func (q *Queue) handBack(ctx context.Context, job int64) error {
	return q.persist(ctx, func(ctx context.Context) error { return q.redeliver(ctx, false, `t.job = $1`, job) })
}

// redeliver replaces the jobs of the unfinished trials that meet a condition.
// With a new job, whatever the old worker still writes, River's own update of
// the job included, goes nowhere.
func (q *Queue) redeliver(ctx context.Context, lapsed bool, condition string, arg any) error {
	type delivery struct {
		Job    int64
		Order  order
		Lost   int
		Worker string
	}
	return pgx.BeginFunc(ctx, q.pool, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `select t.job, j.args, t.lost, coalesce(t.worker, '')
			from flagrant.trials t join flagrant.river_job j on j.id = t.job
			where t.record is null and `+condition+` order by t.job for update of t`, arg)
		deliveries, err := pgx.CollectRows(rows, pgx.RowToStructByPos[delivery])
		if err != nil {
			return err
		}
		for _, d := range deliveries {
			if lapsed {
				d.Lost++
				zerolog.Ctx(ctx).Warn().Msgf("worker %s was lost with %s", d.Worker, d.Order.attempt)
			}
			if d.Lost >= maxLost {
				record, _ := json.Marshal(d.Order.invalid(fmt.Sprintf("%d workers were lost while they ran it", d.Lost)))
				_, err = tx.Exec(ctx, `update flagrant.trials set record = $2, worker = $3 where job = $1`, d.Job, record, d.Worker)
			} else if _, err = tx.Exec(ctx, dropping(`job = $1`), d.Job); err == nil {
				err = q.enqueue(ctx, tx, []order{d.Order}, true, d.Lost)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// attend does a process's chores at every beat until ctx ends, and frees the trials whose leases have lapsed.
func (q *Queue) attend(ctx context.Context, chores func(context.Context) error) {
	for inTouch, last := time.Now(), time.Now(); ctx.Err() == nil; pause(ctx, beat, nil) {
		// A long gap means that this process was frozen, and may have missed an outage.
		if err := q.try(ctx, brief, chores); err != nil || time.Since(last) > settle {
			inTouch = time.Now()
		} else if time.Since(inTouch) > settle {
			_ = q.try(ctx, brief, func(ctx context.Context) error {
				return q.redeliver(ctx, true, `j.state in ('running', 'completed', 'cancelled', 'discarded')
					and greatest(t.seen, j.attempted_at) < now() - $1::interval`, lease)
			})
		}
		last = time.Now()
	}
}
