package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
	"golang.org/x/sync/errgroup"

	"flagrant/internal/results"
	"flagrant/internal/sweep"
	"flagrant/internal/testkit"
	"flagrant/internal/testkit/postgres"
)

// A queuedTrial is a run of one attempt, and a stand-in for a worker that fetches its jobs.
type queuedTrial struct {
	*submission
	t       *testing.T
	kind    string
	fetched chan fetch
}

// A fetch is a job, and the context that River gave with it.
type fetch struct {
	*fetchedJob
	context func() context.Context
}

func queueTrial(t *testing.T, q *Queue, kind string) *queuedTrial {
	ctx := t.Context()
	s := &queuedTrial{submission: &submission{queue: q, id: kind}, t: t, kind: kind, fetched: make(chan fetch, maxLost+1)}
	testkit.Must(t, q.exec(ctx, `insert into flagrant.runs values ($1, '{}')`, s.id))
	for range 2 { // as when the answer to a commit is lost
		testkit.Must(t, pgx.BeginFunc(ctx, q.pool, func(tx pgx.Tx) error {
			return q.enqueue(ctx, tx, []jobArgs{{Needs: kind, Run: s.id, attempt: testAttempt}}, priorityNew, 0)
		}))
	}
	if jobs := s.jobs(); len(jobs) != 1 {
		t.Fatalf("one attempt has %d jobs", len(jobs))
	}
	// Like a worker that has died, this one never returns a job to River.
	client, err := q.newConsumer(ctx, []string{kind}, maxLost+1, func(riverCtx context.Context, job *fetchedJob) error {
		s.fetched <- fetch{job, func() context.Context { return context.WithoutCancel(riverCtx) }}
		<-ctx.Done()
		return nil
	})
	testkit.Must(t, err)
	testkit.Must(t, client.Start(ctx))
	t.Cleanup(func() { <-client.Stopped() })
	return s
}

func (s *queuedTrial) jobs() []*rivertype.JobRow {
	list, err := s.queue.jobs.JobList(s.t.Context(), river.NewJobListParams().Kinds(s.kind))
	testkit.Must(s.t, err)
	return list.Jobs
}

func (s *queuedTrial) next() fetch {
	select {
	case job := <-s.fetched:
		return job
	case <-time.After(2 * time.Minute):
		s.t.Fatal("no job was delivered")
		return fetch{}
	}
}

// lease takes a job's lease without renewing it, and reports whether the trial was still wanted.
func (s *queuedTrial) lease(job fetch) bool {
	ctx, lose := context.WithCancelCause(job.context())
	defer lose(nil)
	_, err := s.queue.takeLease(ctx, job.fetchedJob, "w", lose)
	testkit.Must(s.t, err)
	return !errors.Is(context.Cause(ctx), errTakenAway)
}

// take fetches the attempt's next job and takes its lease.
func (s *queuedTrial) take() progress {
	if !s.lease(s.next()) || len(s.jobs()) != 1 {
		s.t.Fatalf("the lease was refused, or these are not one job: %v", s.jobs())
	}
	return s.row()
}

func (s *queuedTrial) row() progress {
	rows, err := s.taken(s.t.Context())
	if err != nil || len(rows) != 1 {
		s.t.Fatal(rows, err)
	}
	return rows[0]
}

// reclaimAfter makes the lease so much older, and reclaims what has lapsed.
func (s *queuedTrial) reclaimAfter(age time.Duration) {
	ctx := s.t.Context()
	const statement = `update flagrant.trials set seen = now() - $2::interval where run = $1`
	testkit.Must(s.t, s.queue.exec(ctx, statement, s.id, age))
	testkit.Must(s.t, s.queue.Reclaim(ctx))
}

func (s *queuedTrial) wantInvalid(reason string) {
	trial, err := s.queue.receive(s.t.Context(), s.row(), testExpected, s.t.TempDir())
	if err != nil || trial.Status != results.Invalid || trial.Worker != "w" || !strings.Contains(trial.Reason, reason) {
		s.t.Fatal(trial, err)
	}
}

func TestQueue(t *testing.T) {
	ctx, db := t.Context(), postgres.Start(t)
	// Eight processes find an empty database at once.
	queues := make([]*Queue, 8)
	var group errgroup.Group
	for i := range queues {
		group.Go(func() (err error) {
			queues[i], err = Open(ctx, db.URL)
			if err == nil {
				t.Cleanup(queues[i].Close)
			}
			return err
		})
	}
	testkit.Must(t, group.Wait())
	q := queues[0]

	t.Run("a trial that loses every worker is invalid", func(t *testing.T) {
		s := queueTrial(t, q, "lost")
		for range maxLost {
			row := s.take()
			s.reclaimAfter(0)
			if row.Finished || s.row() != row {
				t.Fatal("it was given up, or taken away, too soon")
			}
			s.reclaimAfter(leaseTime)
		}
		s.wantInvalid("3 workers were lost")
	})

	t.Run("the late result of a lost worker goes nowhere", func(t *testing.T) {
		s := queueTrial(t, q, "late")
		old := s.take()
		s.reclaimAfter(leaseTime)
		dir := testkit.Files{"evidence/out": "late"}.Dir(t)
		late := results.Trial{Status: results.Completed, Evidence: []results.File{listed("evidence/out", "late")}}
		testkit.Must(t, q.send(ctx, old.Job, dir, late))
		if s.take().Finished || db.Query(`select count(*) from flagrant.pieces`) != "0" {
			t.Fatal("it was stored")
		}
	})

	t.Run("a worker is lost before it takes the lease", func(t *testing.T) {
		s := queueTrial(t, q, "unleased")
		old := s.next()
		testkit.Must(t, q.Reclaim(ctx))
		if jobs := s.jobs(); len(jobs) != 1 || jobs[0].ID != old.ID {
			t.Fatalf("it was taken away too soon: %v", jobs)
		}
		testkit.Must(t, q.reclaim(ctx, 0))
		if next := s.next(); next.ID == old.ID || next.Args != old.Args || next.Priority != priorityAgain {
			t.Fatalf("%+v was followed by %+v", old, next)
		}
		if s.lease(old) || slices.ContainsFunc(s.jobs(), func(job *rivertype.JobRow) bool { return job.ID == old.ID }) {
			t.Fatal("the worker came back, and got the lease or left its job behind")
		}
	})

	t.Run("a trial whose job has vanished is invalid", func(t *testing.T) {
		s := queueTrial(t, q, "vanished")
		_, err := q.jobs.JobDelete(ctx, s.take().Job)
		testkit.Must(t, err)
		s.reclaimAfter(leaseTime)
		s.wantInvalid("no longer in the queue")
	})

	t.Run("a refused result is an invalid trial", func(t *testing.T) {
		s := queueTrial(t, q, "refused")
		withoutEvidence := soundRecord(func(*results.Trial) {})
		testkit.Must(t, q.exec(ctx, `update flagrant.trials set record = $2 where job = $1`, s.take().Job, withoutEvidence))
		s.wantInvalid("refused")
	})

	t.Run("only a trial that has not begun its scan is withdrawn", func(t *testing.T) {
		s := queueTrial(t, q, "withdrawn")
		news := make(chan progress, 1)
		s.waiting, s.unwanted = map[attempt]chan progress{testAttempt: news}, map[attempt]bool{testAttempt: true}
		job := s.next()
		leaseCtx, lose := context.WithCancelCause(job.context())
		defer lose(nil)
		lease, err := q.takeLease(leaseCtx, job.fetchedJob, "w", lose)
		testkit.Must(t, err)
		for _, phase := range []string{
			results.PhaseScan, results.PhaseTest, results.PhaseStore, results.PhaseTeardown, results.PhaseWait,
		} {
			lease.enter(leaseCtx, phase)
			testkit.Eventually(t, time.Minute, "phase "+phase, func() bool { return s.row().Phase == phase })
			testkit.Must(t, s.withdraw(ctx))
			if (len(news) == 1) != (phase == results.PhaseWait) {
				t.Fatalf("in phase %s, withdrawn: %t", phase, len(news) == 1)
			}
		}
		if jobs := s.jobs(); len(jobs) > 0 {
			t.Fatalf("its job is left: %v", jobs)
		}
		lease.enter(leaseCtx, results.PhaseScan)
		testkit.Eventually(t, time.Minute, "its worker to stop", func() bool {
			return errors.Is(context.Cause(leaseCtx), errTakenAway)
		})
	})

	t.Run("resuming drops what is stale or abandoned", func(t *testing.T) {
		s := queueTrial(t, q, "resumed")
		s.take()
		testkit.Must(t, q.exec(ctx, `update flagrant.runs set seen = now() - interval '31 days'`))
		plan := results.Plan{
			Challenges: []results.Challenge{testExpected.challenge}, Scanners: []results.Scanner{testExpected.scanner},
			Replicates: 1,
		}
		for _, c := range []struct {
			stored []results.Trial
			kept   int
		}{{nil, 1}, {[]results.Trial{testAttempt.invalid("")}, 0}} {
			sw := &sweep.Sweep{Run: &results.Run{Plan: plan, Attempts: c.stored}, Retries: 2}
			testkit.Must(t, s.takeOver(ctx, sw))
			rows := db.Query(`select count(*) from flagrant.trials`)
			if len(sw.Underway) != c.kept || rows != fmt.Sprint(c.kept) {
				t.Fatalf("%v are under way and %s in the queue, want %d", sw.Underway, rows, c.kept)
			}
		}
	})
}
