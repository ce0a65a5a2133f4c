package cluster

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	// glance is how often a submitter looks at the trials that workers have.
	glance = 100 * time.Millisecond
	// batch is how many jobs one transaction inserts.
	batch = 500
	// phaseWithdrawn is the last news of a trial that was removed before its scan.
	phaseWithdrawn = "withdrawn"
)

// progress is how far a worker has got with an attempt.
type progress struct {
	attempt
	Job           int64
	Worker, Phase string
	Finished      bool
}

// watch passes the sweep's wishes to the database, and its news back, until ctx ends.
// What it does for each trial does not depend on how many are queued.
func (s *submission) watch(ctx context.Context) {
	told := map[attempt]progress{}
	for pause(ctx, glance, s.changed) {
		if s.queue.try(ctx, patience, func(ctx context.Context) error {
			if err := s.withdraw(ctx); err != nil {
				return err
			}
			if err := s.insert(ctx); err != nil {
				return err
			}
			return s.look(ctx, told)
		}) != nil {
			pause(ctx, time.Second, nil)
		}
	}
}

// insert queues one batch of the unsent orders.
func (s *submission) insert(ctx context.Context) error {
	s.mutex.Lock()
	orders := s.unsent[:min(batch, len(s.unsent))]
	s.mutex.Unlock()
	if len(orders) == 0 {
		return nil
	}
	err := pgx.BeginFunc(ctx, s.queue.pool, func(tx pgx.Tx) error { return s.queue.enqueue(ctx, tx, orders, false, 0) })
	if err == nil {
		s.change(func() { s.unsent = s.unsent[len(orders):] })
	}
	return err
}

// withdraw removes the unwanted trials whose scans have not begun. The row's
// lock decides between this and a worker that is about to scan.
func (s *submission) withdraw(ctx context.Context) error {
	s.mutex.Lock()
	unwanted := slices.Collect(maps.Keys(s.unwanted))
	s.mutex.Unlock()
	if len(unwanted) == 0 {
		return nil
	}
	_, err := s.queue.pool.Exec(ctx, dropping(`run = $1 and record is null and phase not in ('scan', 'test', 'store', 'teardown')
		and (challenge, scanner, replicate, attempt) in (
			select * from json_to_recordset($2) as a(challenge text, scanner text, replicate int, attempt int))`), s.id, unwanted)
	if err != nil {
		return err
	}
	rows, _ := s.queue.pool.Query(ctx, `select challenge, scanner, replicate, attempt from flagrant.trials
		join json_to_recordset($2) as a(challenge text, scanner text, replicate int, attempt int) using (challenge, scanner, replicate, attempt)
		where run = $1`, s.id, unwanted)
	staying, err := pgx.CollectRows(rows, pgx.RowToStructByPos[attempt])
	if err != nil {
		return err
	}
	gone := map[attempt]bool{}
	for _, a := range unwanted {
		gone[a] = true
	}
	for _, a := range staying {
		delete(gone, a)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.unsent = slices.DeleteFunc(s.unsent, func(o order) bool { return gone[o.attempt] })
	for a := range gone {
		s.tell(progress{attempt: a, Phase: phaseWithdrawn})
		delete(s.waiting, a)
		delete(s.unwanted, a)
	}
	return nil
}

// taken returns the run's trials that a worker has, or has finished.
func (s *submission) taken(ctx context.Context) ([]progress, error) {
	rows, _ := s.queue.pool.Query(ctx, `select challenge, scanner, replicate, attempt, job, worker, phase, record is not null
		from flagrant.trials where run = $1 and worker is not null`, s.id)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[progress])
}

// look tells each waiting job what has changed since it was last told.
func (s *submission) look(ctx context.Context, told map[attempt]progress) error {
	taken, err := s.taken(ctx)
	if err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	before := maps.Clone(told)
	clear(told)
	for _, row := range taken {
		if row == before[row.attempt] || s.tell(row) {
			told[row.attempt] = row
		}
		delete(before, row.attempt)
	}
	for a := range before {
		s.tell(progress{attempt: a, Phase: PhaseQueued})
	}
	return nil
}

// tell gives a job its latest news, if it is waiting. The caller holds the mutex.
func (s *submission) tell(row progress) bool {
	news := s.waiting[row.attempt]
	if news != nil {
		replace(news, row)
	}
	return news != nil
}

// replace puts a value in a channel of capacity one that has no other sender.
func replace[T any](c chan T, value T) {
	select {
	case <-c:
	default:
	}
	c <- value
}
