package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/rs/zerolog"

	"flagrant/internal/results"
	"flagrant/internal/sweep"
	"flagrant/internal/trial"
)

// MaxName is the length at which a worker's name is cut.
const MaxName = 100

// A Worker runs a queue's trials on this machine. Set its fields and call Serve.
type Worker struct {
	Name string
	// Runner is ready to run trials, with its scanners in the order of the offer's.
	Runner *trial.Runner
	Offer  Offer
	// Restamp makes the offer's plan anew. It is called before each run's first
	// trial, since a worker outlives checkouts and upgrades.
	Restamp func(context.Context) (results.Plan, error)

	id    string
	queue *Queue
	kinds map[string]pairing
	// draining ends when the worker is to take no more trials.
	draining context.Context
	drain    context.CancelFunc

	mutex sync.Mutex
	fault error
	runs  map[string]*runState
	// explained holds the runs whose plans have been compared with the offer.
	explained map[string]bool
}

// Serve takes trials until drain is closed or this machine fails, and then
// finishes the scans that it has begun. When ctx ends it hands those back too.
func (w *Worker) Serve(ctx context.Context, q *Queue, drain <-chan struct{}) error {
	w.id = uuid.NewString()
	w.queue = q
	w.kinds = w.Offer.kinds()
	w.runs = map[string]*runState{}
	w.explained = map[string]bool{}
	w.draining, w.drain = context.WithCancel(ctx)
	defer w.drain()
	if err := w.checkDisk(); err != nil {
		return err
	}
	client, err := q.newConsumer(ctx, slices.Collect(maps.Keys(w.kinds)), w.Runner.Scans, w.work)
	if err == nil {
		err = client.Start(ctx)
	}
	if err != nil {
		return fmt.Errorf("join the queue: %w", err)
	}
	zerolog.Ctx(ctx).Info().Msgf("worker %s takes trials, %d at a time", w.Name, w.Runner.Scans)
	go func() {
		select {
		case <-drain:
			w.drain()
		case <-w.draining.Done():
		}
	}()
	q.heartbeat(w.draining, w.checkIn, q.Reclaim)

	zerolog.Ctx(ctx).Info().Msg("taking no more trials")
	var leaving sync.WaitGroup
	leaving.Go(func() { _ = q.try(context.WithoutCancel(ctx), beatTimeout, w.checkOut) })
	err = client.Stop(context.WithoutCancel(ctx))
	leaving.Wait()
	return errors.Join(w.fault, err)
}

// checkIn tells submitters that the worker is there.
func (w *Worker) checkIn(ctx context.Context) error {
	pool := w.queue.pool
	tag, err := pool.Exec(ctx, `update flagrant.workers set seen = now() where id = $1`, w.id)
	if err == nil && tag.RowsAffected() == 0 {
		_, err = pool.Exec(ctx, `insert into flagrant.workers values ($1, $2, $3, $4)`, w.id, w.Name, w.Runner.Scans, w.Offer)
	}
	if err != nil {
		return err
	}
	return w.explainNewRuns(ctx)
}

// checkOut removes the worker's row, and those of dead workers.
func (w *Worker) checkOut(ctx context.Context) error {
	const statement = `delete from flagrant.workers where id = $1 or seen < now() - $2::interval`
	_, err := w.queue.pool.Exec(ctx, statement, w.id, leaseTime)
	return err
}

// explainNewRuns logs, once for each run, why the worker cannot take some of its trials.
func (w *Worker) explainNewRuns(ctx context.Context) error {
	known := slices.Collect(maps.Keys(w.explained))
	rows, _ := w.queue.pool.Query(ctx, `select id, plan from flagrant.runs where (id = any($1)) is not true`, known)
	var id string
	var text []byte
	_, err := pgx.ForEachRow(rows, []any{&id, &text}, func() error {
		w.explained[id] = true
		var plan results.Plan
		if json.Unmarshal(text, &plan) != nil {
			zerolog.Ctx(ctx).Warn().Msgf("leaving run %.8s to others: its plan cannot be read", id)
		} else if reasons := results.Objections(w.Offer.Plan, plan); len(reasons) > 0 {
			zerolog.Ctx(ctx).Warn().Msgf("leaving trials of run %.8s to others: %s", id, strings.Join(reasons, "; "))
		}
		return nil
	})
	return err
}

// fail stops the worker from taking trials, for a fault of its machine.
func (w *Worker) fail(err error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.fault == nil {
		w.fault = fmt.Errorf("the worker stopped: %w", err)
	}
	w.drain()
}

func (w *Worker) checkDisk() error {
	dir, err := w.Runner.Owner.TempDir()
	if err != nil {
		return err
	}
	return errors.Join(sweep.CheckDisk(dir), os.Remove(dir))
}
