package cluster

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"sync"

	"github.com/google/uuid"

	"flagrant/internal/results"
	"flagrant/internal/sweep"
	"flagrant/internal/trial"
)

const (
	// idFile, in a run's folder, names the run in the queue while it has trials there.
	idFile = ".queue"
	// maxQueued is how many of a run's trials are in the queue at once.
	maxQueued = 10_000
)

// A submission is a run in the queue, and its sweep's executor.
type submission struct {
	queue   *Queue
	id, dir string
	plan    results.Plan
	// kinds maps a challenge and scanner, with no replicate, to the kind of their jobs.
	kinds map[results.Key]string
	// windows tells the sweep how many trials to queue at once. It is nil unless the run has a limit.
	windows chan int

	// alive ends, with its cause, when the run can no longer be watched.
	alive    context.Context
	stop     context.CancelCauseFunc
	watchers sync.WaitGroup
	// receiving limits how many results are read at once, so that a connection stays free for watch.
	receiving chan struct{}
	// changed wakes watch when the fields below change.
	changed chan struct{}

	mutex sync.Mutex
	// waiting holds the channel on which each call of Run waits for its attempt's progress.
	waiting map[attempt]chan progress
	// unsent holds the jobs that are not yet in the database, in the sweep's order.
	unsent []jobArgs
	// unwanted holds the attempts that the sweep has withdrawn.
	unwanted map[attempt]bool
}

// Sweep does a sweep on the queue's workers, and takes over what an earlier
// process left of the run. The plan is as this process would make it.
func (q *Queue) Sweep(ctx context.Context, sw *sweep.Sweep, plan results.Plan) error {
	s, err := q.submit(ctx, sw, plan)
	if err != nil {
		return err
	}
	failure := sw.Do(ctx)
	return errors.Join(failure, s.close(ctx))
}

// submit makes the queue the sweep's executor.
func (q *Queue) submit(ctx context.Context, sw *sweep.Sweep, plan results.Plan) (*submission, error) {
	s := &submission{
		queue: q, dir: sw.Run.Dir, plan: plan, kinds: map[results.Key]string{},
		receiving: make(chan struct{}, connections-1), changed: make(chan struct{}, 1),
		waiting: map[attempt]chan progress{}, unwanted: map[attempt]bool{},
	}
	for _, c := range plan.Challenges {
		for _, scanner := range plan.Scanners {
			s.kinds[results.Key{Challenge: c.ID, Scanner: scanner.Name}] = jobKind(plan, c, scanner)
		}
	}
	file := filepath.Join(s.dir, idFile)
	err := results.ReadJSON(file, &s.id)
	if errors.Is(err, fs.ErrNotExist) {
		s.id = uuid.NewString()
		err = results.WriteJSON(file, s.id)
	}
	if err == nil {
		err = q.persist(ctx, func(ctx context.Context) error { return s.takeOver(ctx, sw) })
	}
	if err != nil {
		return nil, err
	}
	sw.Executor, sw.Window = s, maxQueued
	// Only the sweep enforces a limit. Queue no more than the workers have room
	// for, or they would run past the limit if this process died.
	if sw.MaxCost > 0 || sw.MaxDuration > 0 {
		s.windows = make(chan int, 1)
		sw.Window, sw.Windows = 1, s.windows
	}
	s.alive, s.stop = context.WithCancelCause(ctx)
	s.watchers.Go(func() { s.watch(s.alive) })
	workers := &roster{submission: s}
	s.watchers.Go(func() { q.heartbeat(s.alive, workers.checkIn, q.Reclaim) })
	return s, nil
}

// Run queues a job, and waits for a worker's result.
func (s *submission) Run(ctx context.Context, job trial.Job) (results.Trial, error) {
	a := attempt{job.Key, job.Attempt}
	news := make(chan progress, 1)
	s.change(func() {
		s.waiting[a] = news
		s.unsent = append(s.unsent, jobArgs{
			Needs: s.kinds[results.Key{Challenge: a.Challenge, Scanner: a.Scanner}], Run: s.id, attempt: a,
			Hints: s.plan.Settings.Hints, TimeoutSeconds: s.plan.Settings.TaskTimeoutSeconds,
		})
	})
	defer s.change(func() {
		delete(s.waiting, a)
		delete(s.unwanted, a)
	})
	job.Phase(PhaseQueued)
	withdrawn := job.Withdrawn
	for {
		select {
		case <-withdrawn:
			withdrawn = nil // A nil channel is never ready again.
			s.change(func() { s.unwanted[a] = true })
		case row := <-news:
			if row.Phase == phaseWithdrawn && withdrawn == nil {
				return results.Trial{}, trial.ErrWithdrawn
			}
			if row.Finished {
				job.Phase(results.PhaseStore)
				return s.collect(ctx, row, job.Dir)
			}
			job.Phase(row.Phase)
		case <-s.alive.Done():
			return results.Trial{}, cmp.Or(ctx.Err(), context.Cause(s.alive))
		}
	}
}

// change edits the fields that the mutex guards, and wakes watch.
func (s *submission) change(f func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	f()
	wake(s.changed)
}

// collect removes a result from the database only when it is safe in the run's folder.
func (s *submission) collect(ctx context.Context, row progress, dir string) (results.Trial, error) {
	s.receiving <- struct{}{}
	defer func() { <-s.receiving }()
	if err := sweep.CheckDisk(s.dir); err != nil {
		return results.Trial{}, err
	}
	record, err := s.queue.receive(ctx, row, s.expect(row.attempt), dir)
	if err != nil {
		return record, err
	}
	return record, s.queue.persist(ctx, func(ctx context.Context) error { return s.queue.drop(ctx, `job = $1`, row.Job) })
}

func (s *submission) expect(a attempt) expected {
	want := expected{attempt: a}
	for _, c := range s.plan.Challenges {
		if c.ID == a.Challenge {
			want.challenge = c
		}
	}
	for _, scanner := range s.plan.Scanners {
		if scanner.Name == a.Scanner {
			want.scanner = scanner
		}
	}
	return want
}
