package cluster

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	// pollInterval is how often a submitter looks at the trials that workers have.
	pollInterval = 100 * time.Millisecond
	// batchSize is how many jobs one transaction inserts.
	batchSize = 500
	// phaseWithdrawn is the last phase of a trial that was removed before its scan.
	phaseWithdrawn = "withdrawn"
)

// progress is how far a worker has got with an attempt.
type progress struct {
	attempt
	Job           int64
	Worker, Phase string
	Finished      bool
}

// watch keeps the database and the sweep in step until ctx ends: it withdraws and
// queues trials, and reports their progress. Its cost does not grow with the length of the queue.
func (s *submission) watch(ctx context.Context) {
	told := map[attempt]progress{}
	step := func(ctx context.Context) error {
		if err := s.withdraw(ctx); err != nil {
			return err
		}
		if err := s.insert(ctx); err != nil {
			return err
		}
		return s.poll(ctx, told)
	}
	for pause(ctx, pollInterval, s.changed) {
		if err := s.queue.try(ctx, exchangeTimeout, step); err != nil {
			pause(ctx, time.Second, nil)
		}
	}
}

// insert queues one batch of the unsent jobs.
func (s *submission) insert(ctx context.Context) error {
	s.mutex.Lock()
	jobs := s.unsent[:min(batchSize, len(s.unsent))]
	s.mutex.Unlock()
	if len(jobs) == 0 {
		return nil
	}
	err := pgx.BeginFunc(ctx, s.queue.pool, func(tx pgx.Tx) error {
		return s.queue.enqueue(ctx, tx, jobs, priorityNew, 0)
	})
	if err == nil {
		s.change(func() { s.unsent = s.unsent[len(jobs):] })
	}
	return err
}

// withdraw removes the unwanted trials whose scans have not begun. If a worker
// is about to scan one, whichever of the two locks its row first wins.
func (s *submission) withdraw(ctx context.Context) error {
	s.mutex.Lock()
	unwanted := slices.Collect(maps.Keys(s.unwanted))
	s.mutex.Unlock()
	if len(unwanted) == 0 {
		return nil
	}
	const listed = `run = $1 and (challenge, scanner, replicate, attempt) in (
		select * from json_to_recordset($2) as a(challenge text, scanner text, replicate int, attempt int))`
	const notScanned = `record is null and phase not in ('scan', 'test', 'store', 'teardown')`
	if err := s.queue.drop(ctx, listed+` and `+notScanned, s.id, unwanted); err != nil {
		return err
	}
	rows, _ := s.queue.pool.Query(ctx,
		`select challenge, scanner, replicate, attempt from flagrant.trials where `+listed, s.id, unwanted)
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
	s.unsent = slices.DeleteFunc(s.unsent, func(job jobArgs) bool { return gone[job.attempt] })
	for a := range gone {
		s.tell(progress{attempt: a, Phase: phaseWithdrawn})
		delete(s.waiting, a)
		delete(s.unwanted, a)
	}
	return nil
}

// taken returns the run's trials that a worker has, or has finished.
func (s *submission) taken(ctx context.Context) ([]progress, error) {
	rows, _ := s.queue.pool.Query(ctx, `select challenge, scanner, replicate, attempt,
		job, worker, phase, record is not null
		from flagrant.trials where run = $1 and worker is not null`, s.id)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[progress])
}

// poll reports each attempt's progress if it differs from that in told, and updates told.
func (s *submission) poll(ctx context.Context, told map[attempt]progress) error {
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
	// What a worker had before, and none has now, is back in the queue.
	for a := range before {
		s.tell(progress{attempt: a, Phase: PhaseQueued})
	}
	return nil
}

// tell passes progress to the call of Run that waits for it, and reports whether
// there is one. The caller holds the mutex.
func (s *submission) tell(row progress) bool {
	news := s.waiting[row.attempt]
	if news != nil {
		replace(news, row)
	}
	return news != nil
}

// replace sends a value in place of any that is still unread. The channel must
// have capacity one, and no other sender.
func replace[T any](c chan T, value T) {
	select {
	case <-c:
	default:
	}
	c <- value
}
