// Package cluster runs a sweep's trials on several machines. River, on
// PostgreSQL, queues each trial as a job and hands it to a worker that can run
// it. The sweep itself stays in the submitting process, for which the queue is
// one more sweep.Executor.
//
// Whatever is read from the database is untrusted.
package cluster

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/rs/zerolog"
)

const (
	// schema holds our tables and River's.
	schema = "flagrant"
	// connections is the most that a process opens, besides the one on which River listens.
	connections = 3
	// patience is how long one exchange with the database may take.
	patience = time.Minute
)

//go:embed schema.sql
var tables string

// ErrAddress does not repeat the address, which may hold a password.
var ErrAddress = errors.New("the queue's address cannot be read; write it as postgres://USER:PASSWORD@HOST/DATABASE, with any special character in the password percent-encoded")

// A Queue is a connection to a cluster's database.
type Queue struct {
	pool *pgxpool.Pool
	// jobs only inserts.
	jobs *river.Client[pgx.Tx]
	away atomic.Bool
}

// Password returns the password that an address would be opened with.
func Password(address string) (string, error) {
	config, err := pgconn.ParseConfig(address)
	if err != nil {
		return "", ErrAddress
	}
	return config.Password, nil
}

// Open connects to the database, and creates or migrates its schema.
func Open(ctx context.Context, address string) (*Queue, error) {
	config, err := pgxpool.ParseConfig(address)
	if err != nil {
		return nil, ErrAddress
	}
	config.MaxConns, config.MaxConnIdleTime = connections, time.Minute
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 10 * time.Second
	}
	// A process that freezes must not keep its locks.
	config.ConnConfig.RuntimeParams["idle_in_transaction_session_timeout"] = "20s"
	q := &Queue{}
	if q.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, err
	}
	if err = q.migrate(ctx); err == nil {
		q.jobs, err = river.NewClient(riverpgxv5.New(q.pool), riverConfig(ctx))
	}
	if err != nil {
		q.Close()
		// The server's own refusal says more than each attempt to reach it does.
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
			return nil, fmt.Errorf("open the queue: %w; check the user, its password, and that it owns the database", refusal)
		}
		return nil, fmt.Errorf("open the queue: %w; check that PostgreSQL runs at that address", err)
	}
	return q, nil
}

// Close closes the connections.
func (q *Queue) Close() { q.pool.Close() }

func riverConfig(ctx context.Context) *river.Config {
	// River logs every failed try of an outage, which try reports once.
	logger := zerolog.Nop()
	if verbose := zerolog.Ctx(ctx); verbose.GetLevel() <= zerolog.DebugLevel {
		logger = verbose.Level(zerolog.WarnLevel)
	}
	return &river.Config{Schema: schema, Logger: slog.New(zerolog.NewSlogHandler(logger)), FetchCooldown: river.FetchCooldownMin}
}

// migrate takes a lock, as River's migrator does not and workers start together.
func (q *Queue) migrate(ctx context.Context) error {
	pooled, err := q.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	conn := pooled.Hijack()
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, `select pg_advisory_lock(hashtext('flagrant.migrate')); create schema if not exists flagrant`); err != nil {
		return err
	}
	migrator, err := rivermigrate.New(riverpgxv5.New(q.pool), &rivermigrate.Config{Schema: schema, Logger: riverConfig(ctx).Logger})
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	var exist bool
	if err := conn.QueryRow(ctx, `select to_regclass('flagrant.trials') is not null`).Scan(&exist); err != nil || exist {
		return err
	}
	_, err = conn.Exec(ctx, tables)
	return err
}

// try makes one exchange with the database, and logs when an outage begins or ends.
func (q *Queue) try(ctx context.Context, limit time.Duration, exchange func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := exchange(limited)
	switch {
	case ctx.Err() != nil || q.away.Swap(err != nil) == (err != nil):
	case err != nil:
		zerolog.Ctx(ctx).Warn().Msgf("the queue does not answer, and will be tried until it does: %v", err)
	default:
		zerolog.Ctx(ctx).Info().Msg("the queue answers again")
	}
	return err
}

// persist repeats an exchange until it works or ctx ends. One whose answer was
// lost is repeated too, so it must be safe to do twice.
func (q *Queue) persist(ctx context.Context, exchange func(context.Context) error) error {
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, q.try(ctx, patience, exchange) },
		backoff.WithBackOff(backoff.NewConstantBackOff(time.Second)), backoff.WithMaxElapsedTime(0))
	if err != nil {
		return ctx.Err()
	}
	return nil
}

// exec persists with one statement.
func (q *Queue) exec(ctx context.Context, statement string, args ...any) error {
	return q.persist(ctx, func(ctx context.Context) error {
		_, err := q.pool.Exec(ctx, statement, args...)
		return err
	})
}

// dropping returns the statement that removes the trials which meet a
// condition, with their jobs and evidence. A worker that has one then stops it.
func dropping(condition string) string {
	return `with gone as (delete from flagrant.trials where ` + condition + ` returning job)
		delete from flagrant.river_job where id in (select job from gone)`
}
