package cluster

import (
	"context"
	"log/slog"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/rs/zerolog"
)

func riverConfig(ctx context.Context) *river.Config {
	// River logs every failed try during an outage. Queue.try reports the outage once instead.
	logger := zerolog.Nop()
	if verbose := zerolog.Ctx(ctx); verbose.GetLevel() <= zerolog.DebugLevel {
		logger = verbose.Level(zerolog.WarnLevel)
	}
	return &river.Config{
		Schema:        schema,
		Logger:        slog.New(zerolog.NewSlogHandler(logger)),
		FetchCooldown: river.FetchCooldownMin,
	}
}

// anyJob holds the arguments of a job of any kind that a worker can run.
type anyJob struct{ jobArgs }

// A fetchedJob is a job that River has given to a worker.
type fetchedJob = river.Job[anyJob]

func (anyJob) Kind() string          { return "trial" }
func (anyJob) KindAliases() []string { return registering.kinds }

// registering passes a worker's kinds to River. They are known only at run time,
// and river.AddWorker asks the zero anyJob for them, so no field can carry them.
var registering struct {
	sync.Mutex
	kinds []string
}

// newConsumer returns a River client that calls work for jobs of the given kinds, at most slots at a time.
func (q *Queue) newConsumer(
	ctx context.Context, kinds []string, slots int, work func(context.Context, *fetchedJob) error,
) (*river.Client[pgx.Tx], error) {
	config := riverConfig(ctx)
	// A River queue for each kind would have its own count of slots, so all kinds share one.
	config.Queues = map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: slots}}
	config.FetchOnlyKnownKinds = true
	// A trial has its own timeout.
	config.JobTimeout = -1
	// A completed job is deleted with its trial. Until then, redeliver may need its arguments.
	config.CompletedJobRetentionPeriod = -1
	config.Workers = river.NewWorkers()

	registering.Lock()
	defer registering.Unlock()
	registering.kinds = kinds
	river.AddWorker(config.Workers, river.WorkFunc(work))
	return river.NewClient(riverpgxv5.New(q.pool), config)
}
