package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"flagrant/internal/results"
	"flagrant/internal/score"
)

// PhaseQueued is the phase of a trial that no worker has.
const PhaseQueued = "queued"

// River's priorities. A trial that a worker has had before goes ahead of the new ones.
const (
	priorityAgain = 1
	priorityNew   = 2
)

// riverPage is the most jobs that River lists or deletes in one call.
const riverPage = 10_000

// reasonForeignJob is why a trial is invalid when someone has tampered with its job.
const reasonForeignJob = "its job was not one that Flagrant makes"

// An attempt is one try at a trial. It counts once, however many workers it is delivered to.
type attempt struct {
	results.Key
	Attempt int `json:"attempt"`
}

func (a attempt) String() string {
	return fmt.Sprintf("%s, %s, #%d", a.Challenge, a.Scanner, a.Replicate)
}

// invalid returns the record of an attempt for which the cluster has no usable result.
func (a attempt) invalid(reason string) results.Trial {
	record := results.Trial{Key: a.Key, Attempt: a.Attempt, Started: time.Now().UTC()}
	record.Observed.Faults = []results.Fault{{Phase: results.PhaseStore, Cause: results.MachineFailed, Detail: reason}}
	score.Decide(&record, score.Score{})
	return record
}

// jobArgs are the arguments of a River job. They name what a worker already
// has, and carry no command, path, flag or permission.
type jobArgs struct {
	// Needs is the job's kind; see jobKind.
	Needs string `json:"needs"`
	Run   string `json:"run"`
	attempt
	Hints          string  `json:"hints"`
	TimeoutSeconds float64 `json:"timeout_seconds"`
}

func (a jobArgs) Kind() string { return a.Needs }

// jobKind returns River's kind for a plan's trials of one challenge and scanner.
// A worker is given only the kinds that its own plan yields, so it never gets a
// trial that it would run differently.
func jobKind(plan results.Plan, c results.Challenge, s results.Scanner) string {
	return "trial_" + results.TrialDigest(plan, c, s)
}

// enqueue adds a job and a row of flagrant.trials for each attempt that has
// none yet. lost is how many workers have been lost with the attempts.
func (q *Queue) enqueue(ctx context.Context, tx pgx.Tx, jobs []jobArgs, priority, lost int) error {
	options := &river.InsertOpts{MaxAttempts: 1, Priority: priority}
	params := make([]river.InsertManyParams, len(jobs))
	for i, args := range jobs {
		params[i] = river.InsertManyParams{Args: args, InsertOpts: options}
	}
	inserted, err := q.jobs.InsertManyTx(ctx, tx, params)
	if err != nil {
		return err
	}
	var ids []int64
	var encoded []string
	for _, result := range inserted {
		ids = append(ids, result.Job.ID)
		encoded = append(encoded, string(result.Job.EncodedArgs))
	}
	rows, _ := tx.Query(ctx, `with added as (
			insert into flagrant.trials (job, run, challenge, scanner, replicate, attempt, lost)
			select id, args->>'run', args->>'challenge', args->>'scanner',
				(args->'replicate')::int, (args->'attempt')::int, $3
			from unnest($1::bigint[], $2::jsonb[]) as jobs(id, args)
			on conflict do nothing returning job)
		select unnest($1) except select job from added`, ids, encoded, lost)
	duplicates, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	if err != nil {
		return err
	}
	return q.deleteJobs(ctx, tx, duplicates)
}

// drop removes the rows of flagrant.trials that meet a condition, with their
// jobs and evidence. A worker that has one of them stops it at its next beat.
func (q *Queue) drop(ctx context.Context, condition string, args ...any) error {
	return pgx.BeginFunc(ctx, q.pool, func(tx pgx.Tx) error { return q.dropTx(ctx, tx, condition, args...) })
}

func (q *Queue) dropTx(ctx context.Context, tx pgx.Tx, condition string, args ...any) error {
	rows, _ := tx.Query(ctx, `delete from flagrant.trials where `+condition+` returning job`, args...)
	ids, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	if err != nil {
		return err
	}
	return q.deleteJobs(ctx, tx, ids)
}

func (q *Queue) deleteJobs(ctx context.Context, tx pgx.Tx, ids []int64) error {
	for page := range slices.Chunk(ids, riverPage) {
		result, err := q.jobs.JobDeleteManyTx(ctx, tx, river.NewJobDeleteManyParams().IDs(page...).First(riverPage))
		if err != nil {
			return err
		}
		deleted := map[int64]bool{}
		for _, job := range result.Jobs {
			deleted[job.ID] = true
		}
		// That call passes over jobs that are running, or locked by another transaction.
		for _, id := range page {
			if deleted[id] {
				continue
			}
			if err := q.deleteJob(ctx, tx, id); err != nil {
				return err
			}
		}
	}
	return nil
}

// deleteJob waits for a job's lock, and deletes it. River does not delete a running
// job, so that is cancelled: its worker then deletes it or, if the worker is dead, River's maintenance does.
func (q *Queue) deleteJob(ctx context.Context, tx pgx.Tx, id int64) error {
	_, err := q.jobs.JobDeleteTx(ctx, tx, id)
	if errors.Is(err, rivertype.ErrJobRunning) {
		_, err = q.jobs.JobCancelTx(ctx, tx, id)
	}
	if errors.Is(err, rivertype.ErrNotFound) {
		return nil
	}
	return err
}
