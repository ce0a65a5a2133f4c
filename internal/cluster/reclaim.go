package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
	"github.com/rs/zerolog"
)

const (
	// outageGrace is how long live workers get to renew their leases after an outage.
	outageGrace = 2*beatTimeout + beat
	// maxLost is how many workers may be lost with one trial, which may be what brings them down.
	maxLost = 3
)

// heartbeat calls checkIn at every beat until ctx ends. It also calls reclaim,
// but only after outageGrace without a fault, since an outage makes every lease lapse.
func (q *Queue) heartbeat(ctx context.Context, checkIn, reclaim func(context.Context) error) {
	connectedSince, lastBeat := time.Now(), time.Now()
	for ctx.Err() == nil {
		err := q.try(ctx, beatTimeout, checkIn)
		// After a long gap this process was frozen, and may have missed an outage.
		if err != nil || time.Since(lastBeat) > outageGrace {
			connectedSince = time.Now()
		}
		if time.Since(connectedSince) > outageGrace {
			_ = q.try(ctx, beatTimeout, reclaim)
		}
		lastBeat = time.Now()
		pause(ctx, beat, nil)
	}
}

// Reclaim puts the trials whose leases have lapsed at the head of the queue.
// Every worker and submitter calls it at each beat.
func (q *Queue) Reclaim(ctx context.Context) error { return q.reclaim(ctx, leaseTime) }

func (q *Queue) reclaim(ctx context.Context, leaseTime time.Duration) error {
	// A worker may be lost between fetching a job and taking its lease. The
	// job is then left in one of these states, and the lease runs from the fetch.
	params := river.NewJobListParams().States(rivertype.JobStateRunning, rivertype.JobStateDiscarded)
	unleased, err := q.jobs.JobList(ctx, params.First(riverPage))
	if err != nil {
		return err
	}
	var ids []int64
	var fetched []*time.Time
	for _, job := range unleased.Jobs {
		ids = append(ids, job.ID)
		fetched = append(fetched, job.AttemptedAt)
	}
	const lapsed = `(worker is not null and seen < now() - $1::interval) or (worker is null and job = any(array(
		select id from unnest($2::bigint[], $3::timestamptz[]) as jobs(id, fetched) where fetched < now() - $1::interval)))`
	return q.redeliver(ctx, true, lapsed, leaseTime, ids, fetched)
}

// handBack gives an unfinished trial to the next worker.
func (q *Queue) handBack(ctx context.Context, job int64) error {
	return q.persist(ctx, func(ctx context.Context) error { return q.redeliver(ctx, false, `job = $1`, job) })
}

// A delivery is an attempt, and the job that brought it to a worker.
type delivery struct {
	attempt
	Job    int64
	Lost   int
	Worker string
}

// redeliver queues the unfinished trials that meet a condition again. Each gets
// a new job, so whatever its old worker still writes under the old one goes nowhere.
func (q *Queue) redeliver(ctx context.Context, workerLost bool, condition string, args ...any) error {
	return pgx.BeginFunc(ctx, q.pool, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `select challenge, scanner, replicate, attempt, job, lost, coalesce(worker, '')
			from flagrant.trials where record is null and (`+condition+`) order by job for update`, args...)
		deliveries, err := pgx.CollectRows(rows, pgx.RowToStructByPos[delivery])
		if err != nil {
			return err
		}
		for _, d := range deliveries {
			if workerLost {
				d.Lost++
				zerolog.Ctx(ctx).Warn().Msgf("worker %s was lost with %s", d.Worker, d.attempt)
			}
			if err := q.replaceJob(ctx, tx, d); err != nil {
				return err
			}
		}
		return nil
	})
}

func (q *Queue) replaceJob(ctx context.Context, tx pgx.Tx, d delivery) error {
	if d.Lost >= maxLost {
		return d.giveUp(ctx, tx, fmt.Sprintf("%d workers were lost while they ran it", d.Lost))
	}
	job, err := q.jobs.JobGetTx(ctx, tx, d.Job)
	if errors.Is(err, rivertype.ErrNotFound) {
		return d.giveUp(ctx, tx, "its job is no longer in the queue's database")
	}
	if err != nil {
		return err
	}
	var args jobArgs
	if json.Unmarshal(job.EncodedArgs, &args) != nil {
		return d.giveUp(ctx, tx, reasonForeignJob)
	}
	if err := q.dropTx(ctx, tx, `job = $1`, d.Job); err != nil {
		return err
	}
	return q.enqueue(ctx, tx, []jobArgs{args}, priorityAgain, d.Lost)
}

// giveUp finishes the attempt as invalid. It sets the worker even if there was
// none, since the submitter looks only at rows that have one.
func (d delivery) giveUp(ctx context.Context, tx pgx.Tx, reason string) error {
	record, err := json.Marshal(d.invalid(reason))
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `update flagrant.trials set record = $2, worker = $3 where job = $1`, d.Job, record, d.Worker)
	return err
}
