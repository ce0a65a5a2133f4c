package cluster

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"flagrant/internal/results"
	"flagrant/internal/sweep"
	"flagrant/internal/testkit"
	"flagrant/internal/testkit/postgres"
)

func TestQueue(t *testing.T) {
	ctx, db := t.Context(), postgres.Start(t)
	// Eight processes find an empty database at once.
	queues := make([]*Queue, 8)
	var group errgroup.Group
	for i := range queues {
		group.Go(func() (err error) {
			if queues[i], err = Open(ctx, db.URL); err == nil {
				t.Cleanup(queues[i].Close)
			}
			return err
		})
	}
	testkit.Must(t, group.Wait())
	q := queues[0]

	// taken queues the test's attempt in a new run, and lets a worker hold it.
	taken := func(t *testing.T) (*submission, func() progress) {
		s := &submission{queue: q, id: t.Name()}
		testkit.Must(t, q.exec(ctx, `insert into flagrant.runs values ($1, '{}')`, s.id))
		for range 2 { // as when the answer to a commit is lost
			testkit.Must(t, pgx.BeginFunc(ctx, q.pool, func(tx pgx.Tx) error {
				return q.enqueue(ctx, tx, []order{{Needs: "trial_x", Run: s.id, attempt: testAttempt}}, false, 0)
			}))
		}
		return s, func() progress {
			testkit.Must(t, q.exec(ctx, `update flagrant.trials set worker = 'w' where run = $1`, s.id))
			rows, err := s.taken(ctx)
			if jobs := db.Query(`select count(*) from flagrant.river_job where args->>'run' = '` + s.id + `'`); err != nil || len(rows) != 1 || jobs != "1" {
				t.Fatal(rows, jobs, err)
			}
			return rows[0]
		}
	}

	t.Run("a trial that loses every worker is invalid", func(t *testing.T) {
		_, take := taken(t)
		for range maxLost {
			row := take()
			if row.Finished {
				t.Fatal("it was given up too soon")
			}
			testkit.Must(t, q.redeliver(ctx, true, `t.job = $1`, row.Job))
		}
		trial, err := q.receive(ctx, take(), t.TempDir())
		if err != nil || trial.Status != results.Invalid || !strings.Contains(trial.Reason, "3 workers were lost") {
			t.Fatal(trial, err)
		}
	})

	t.Run("the late result of a lost worker goes nowhere", func(t *testing.T) {
		_, take := taken(t)
		old := take()
		testkit.Must(t, q.redeliver(ctx, true, `t.job = $1`, old.Job))
		dir := testkit.Files{"evidence/out": "late"}.Dir(t)
		testkit.Must(t, q.send(ctx, old.Job, dir, results.Trial{Status: results.Completed, Evidence: []results.File{listed("evidence/out", "late")}}))
		if take().Finished || db.Query(`select count(*) from flagrant.pieces`) != "0" {
			t.Fatal("it was stored")
		}
	})

	t.Run("a refused result is an invalid trial", func(t *testing.T) {
		_, take := taken(t)
		testkit.Must(t, q.exec(ctx, `update flagrant.trials set record = $2 where job = $1`, take().Job, soundRecord(func(*results.Trial) {})))
		trial, err := q.receive(ctx, take(), t.TempDir())
		if err != nil || trial.Status != results.Invalid || trial.Worker != "w" || !strings.Contains(trial.Reason, "refused") {
			t.Fatal(trial, err)
		}
	})

	t.Run("only a trial that has not begun its scan is withdrawn", func(t *testing.T) {
		s, take := taken(t)
		news := make(chan progress, 1)
		s.waiting, s.unwanted = map[attempt]chan progress{testAttempt: news}, map[attempt]bool{testAttempt: true}
		job := take().Job
		for _, phase := range []string{results.PhaseScan, results.PhaseTest, results.PhaseStore, results.PhaseTeardown, results.PhaseWait} {
			testkit.Must(t, q.exec(ctx, `update flagrant.trials set phase = $2 where job = $1`, job, phase))
			testkit.Must(t, s.withdraw(ctx))
			if (len(news) == 1) != (phase == results.PhaseWait) {
				t.Fatalf("in phase %s, withdrawn: %t", phase, len(news) == 1)
			}
		}
		held, lose := context.WithCancelCause(ctx)
		defer lose(nil)
		if q.hold(held, job, "w", lose); held.Err() == nil {
			t.Fatal("its worker was not stopped")
		}
	})

	t.Run("resuming drops what is stale or abandoned", func(t *testing.T) {
		s, take := taken(t)
		take()
		testkit.Must(t, q.exec(ctx, `update flagrant.runs set seen = now() - interval '31 days'`))
		plan := results.Plan{Challenges: []results.Challenge{{ID: "c"}}, Scanners: []results.Scanner{{Name: "s"}}, Replicates: 1}
		for _, c := range []struct {
			stored []results.Trial
			kept   int
		}{{nil, 1}, {[]results.Trial{testAttempt.invalid("")}, 0}} {
			sw := &sweep.Sweep{Run: &results.Run{Plan: plan, Attempts: c.stored}, Retries: 2}
			testkit.Must(t, s.takeOver(ctx, sw))
			if rows := db.Query(`select count(*) from flagrant.trials`); len(sw.Underway) != c.kept || rows != fmt.Sprint(c.kept) {
				t.Fatalf("%v are under way and %s in the queue, want %d", sw.Underway, rows, c.kept)
			}
		}
	})
}
