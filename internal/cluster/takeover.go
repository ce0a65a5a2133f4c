package cluster

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"flagrant/internal/results"
	"flagrant/internal/sweep"
)

// abandoned is how long a run waits for its submitter to come back.
const abandoned = 30 * 24 * time.Hour

// takeOver registers the run, and sorts out what an earlier process left of it. It keeps
// the trials that workers have begun and the sweep still wants. The sweep queues the rest anew.
func (s *submission) takeOver(ctx context.Context, sw *sweep.Sweep) error {
	_, err := s.queue.pool.Exec(ctx, `insert into flagrant.runs values ($1, $2)
		on conflict (id) do update set plan = $2, seen = now()`, s.id, s.plan)
	if err != nil {
		return err
	}
	if err := s.queue.dropAbandonedRuns(ctx); err != nil {
		return err
	}
	if err := s.queue.drop(ctx, `run = $1 and worker is null`, s.id); err != nil {
		return err
	}
	taken, err := s.taken(ctx)
	if err != nil || len(taken) == 0 {
		return err
	}
	// next holds the number of each pending trial's next attempt.
	next, last := map[results.Key]int{}, sw.Run.LastAttempts()
	for _, key := range sw.Pending() {
		next[key] = last[key] + 1
	}
	var stale []int64
	for _, row := range taken {
		if n, pending := next[row.Key]; pending && n == row.Attempt {
			sw.Underway = append(sw.Underway, row.Key)
		} else {
			stale = append(stale, row.Job)
		}
	}
	return s.queue.drop(ctx, `job = any($1)`, stale)
}

func (q *Queue) dropAbandonedRuns(ctx context.Context) error {
	const old = `(select id from flagrant.runs where seen < now() - $1::interval)`
	if err := q.drop(ctx, `run in `+old, abandoned); err != nil {
		return err
	}
	_, err := q.pool.Exec(ctx, `delete from flagrant.runs where id in `+old, abandoned)
	return err
}

// close cancels the run's unfinished trials, and removes it from the database
// unless results wait there for it to be resumed.
func (s *submission) close(ctx context.Context) error {
	s.stop(nil)
	s.watchers.Wait()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), beatTimeout)
	defer cancel()
	var resultsWait bool
	err := s.queue.persist(ctx, func(ctx context.Context) error {
		if err := s.queue.drop(ctx, `run = $1 and record is null`, s.id); err != nil {
			return err
		}
		const anyTrial = `exists (select from flagrant.trials where run = $1)`
		return s.queue.pool.QueryRow(ctx, `with gone as (delete from flagrant.runs where id = $1 and not `+anyTrial+`)
			select `+anyTrial, s.id).Scan(&resultsWait)
	})
	if err != nil {
		return fmt.Errorf("the queue could not be told that the run has ended, so workers may go on with it; "+
			"repeat the command with --out %s to take it over", s.dir)
	}
	if resultsWait {
		return nil
	}
	return os.Remove(filepath.Join(s.dir, idFile))
}
