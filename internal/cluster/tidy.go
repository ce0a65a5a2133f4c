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

// takeOver keeps the trials that workers have begun and the sweep still wants. It queues the rest anew.
func (s *submission) takeOver(ctx context.Context, sw *sweep.Sweep) error {
	pool := s.queue.pool
	if _, err := pool.Exec(ctx, `insert into flagrant.runs values ($1, $2) on conflict (id) do update set plan = $2, seen = now()`, s.id, s.plan); err != nil {
		return err
	}
	const old = `select id from flagrant.runs where seen < now() - $1::interval`
	for _, statement := range []string{dropping(`run in (` + old + `)`), `delete from flagrant.runs where id in (` + old + `)`} {
		if _, err := pool.Exec(ctx, statement, abandoned); err != nil {
			return err
		}
	}
	if _, err := pool.Exec(ctx, dropping(`run = $1 and worker is null`), s.id); err != nil {
		return err
	}
	taken, err := s.taken(ctx)
	if err != nil || len(taken) == 0 {
		return err
	}
	next := map[results.Key]int{}
	for _, key := range sw.Pending() {
		next[key] = 1
	}
	for _, t := range sw.Run.Attempts {
		if next[t.Key] > 0 {
			next[t.Key] = t.Attempt + 1
		}
	}
	var stale []int64
	for _, row := range taken {
		if n, pending := next[row.Key]; pending && n == row.Attempt {
			sw.Underway = append(sw.Underway, row.Key)
		} else {
			stale = append(stale, row.Job)
		}
	}
	_, err = pool.Exec(ctx, dropping(`job = any($1)`), stale)
	return err
}

// close cancels the run's unfinished trials, and removes it from the database
// unless results wait there for it to be resumed.
func (s *submission) close(ctx context.Context) error {
	s.end(nil)
	s.watchers.Wait()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), brief)
	defer cancel()
	var waiting []byte
	err := s.queue.exec(ctx, dropping(`run = $1 and record is null`), s.id)
	if err == nil {
		waiting, err = s.queue.fetch(ctx, `with gone as (delete from flagrant.runs where id = $1 and not exists (select from flagrant.trials where run = $1))
			select run from flagrant.trials where run = $1 limit 1`, s.id)
	}
	if err != nil {
		return fmt.Errorf("the queue could not be told that the run has ended, so workers may go on with it; repeat the command with --out %s to take it over", s.dir)
	} else if waiting != nil {
		return nil
	}
	return os.Remove(filepath.Join(s.dir, idFile))
}
