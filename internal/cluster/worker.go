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
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/rs/zerolog"

	"flagrant/internal/results"
	"flagrant/internal/sweep"
	"flagrant/internal/trial"
)

// MaxName is the length at which a worker's name is cut.
const MaxName = 100

// A Worker runs a queue's trials in a lab. Set its fields and call Serve.
type Worker struct {
	Name string
	// Lab is open and ready, with its subjects in the order of the offer's scanners.
	Runner *trial.Runner
	Offer  Offer
	// Restamp makes the offer's plan anew. It is called before each run's first
	// trial, since a worker outlives checkouts and upgrades.
	Restamp func(context.Context) (results.Plan, error)

	id    string
	queue *Queue
	// draining ends when the worker is to take no more trials.
	draining context.Context
	drain    context.CancelFunc

	mutex sync.Mutex
	fault error
	runs  map[string]*visit
	// explained holds the runs whose plans have been compared with the offer.
	explained map[string]bool
}

// Serve takes trials until drain is closed or this machine fails, and then
// finishes the scans that it has begun. When ctx ends it hands those back too.
func (w *Worker) Serve(ctx context.Context, q *Queue, drain <-chan struct{}) error {
	w.id, w.queue, w.runs, w.explained = uuid.NewString(), q, map[string]*visit{}, map[string]bool{}
	w.draining, w.drain = context.WithCancel(ctx)
	defer w.drain()
	if err := w.checkDisk(); err != nil {
		return err
	}
	client, err := w.newClient(ctx)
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
	q.attend(w.draining, w.chores)

	zerolog.Ctx(ctx).Info().Msg("taking no more trials")
	var leaving sync.WaitGroup
	leaving.Go(func() {
		_ = q.try(context.WithoutCancel(ctx), brief, func(ctx context.Context) error {
			_, err := q.pool.Exec(ctx, `delete from flagrant.workers where id = $1 or seen < now() - $2::interval`, w.id, lease)
			return err
		})
	})
	err = client.Stop(context.WithoutCancel(ctx))
	leaving.Wait()
	return errors.Join(w.fault, err)
}

func (w *Worker) newClient(ctx context.Context) (*river.Client[pgx.Tx], error) {
	config := riverConfig(ctx)
	config.Queues = map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: w.Runner.Scans}}
	// The lab times scans, and leases take the rescuer's place.
	config.JobTimeout, config.RescueStuckJobsAfter = -1, 10*365*24*time.Hour
	// A River queue for each kind would have its own count of slots, so all kinds share one.
	config.Workers, config.FetchOnlyKnownKinds = river.NewWorkers(), true
	for kind, can := range w.Offer.kinds() {
		river.AddWorkerArgs(config.Workers, order{Needs: kind}, &task{Worker: w, challenge: can.challenge, subject: w.Runner.Scanners[can.scanner]})
	}
	return river.NewClient(riverpgxv5.New(w.queue.pool), config)
}

// chores tells submitters that the worker is there, and says why it leaves any of a new run's trials.
func (w *Worker) chores(ctx context.Context) error {
	pool := w.queue.pool
	tag, err := pool.Exec(ctx, `update flagrant.workers set seen = now() where id = $1`, w.id)
	if err == nil && tag.RowsAffected() == 0 {
		_, err = pool.Exec(ctx, `insert into flagrant.workers values ($1, $2, $3, $4)`, w.id, w.Name, w.Runner.Scans, w.Offer)
	}
	if err != nil {
		return err
	}
	rows, _ := pool.Query(ctx, `select id, plan from flagrant.runs where (id = any($1)) is not true`, slices.Collect(maps.Keys(w.explained)))
	var id string
	var text []byte
	_, err = pgx.ForEachRow(rows, []any{&id, &text}, func() error {
		var plan results.Plan
		if w.explained[id] = true; json.Unmarshal(text, &plan) != nil {
			zerolog.Ctx(ctx).Warn().Msgf("leaving run %.8s to others: its plan cannot be read", id)
		} else if reasons := w.Offer.objections(plan); len(reasons) > 0 {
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
