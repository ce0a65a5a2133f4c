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
	"sync/atomic"
	"time"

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
	// exchangeTimeout is how long one exchange with the database may take.
	exchangeTimeout = time.Minute
)

//go:embed schema.sql
var tables string

// ErrAddress does not repeat the address, which may hold a password.
var ErrAddress = errors.New("the queue's address cannot be read; write it as " +
	"postgres://USER:PASSWORD@HOST/DATABASE, with any special character in the password percent-encoded")

// A Queue is a connection to a cluster's database.
type Queue struct {
	pool *pgxpool.Pool
	// jobs manages River's jobs, and runs none.
	jobs *river.Client[pgx.Tx]
	// away is true during an outage.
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
	config.MaxConns = connections
	config.MaxConnIdleTime = time.Minute
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 10 * time.Second
	}
	// A process that freezes must not keep its locks.
	config.ConnConfig.RuntimeParams["idle_in_transaction_session_timeout"] = "20s"
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	q := &Queue{pool: pool}
	err = q.migrate(ctx)
	if err == nil {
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

// migrate creates or updates the tables. Workers start together and River's
// migrator takes no lock, so this holds one until its connection closes.
func (q *Queue) migrate(ctx context.Context) error {
	pooled, err := q.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	conn := pooled.Hijack()
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, `select pg_advisory_lock(hashtext('flagrant.migrate')); create schema if not exists flagrant`)
	if err != nil {
		return err
	}
	config := &rivermigrate.Config{Schema: schema, Logger: riverConfig(ctx).Logger}
	migrator, err := rivermigrate.New(riverpgxv5.New(q.pool), config)
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	var exist bool
	err = conn.QueryRow(ctx, `select to_regclass('flagrant.trials') is not null`).Scan(&exist)
	if err != nil || exist {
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
	if ctx.Err() != nil {
		return err
	}
	wasAway := q.away.Swap(err != nil)
	switch {
	case err != nil && !wasAway:
		zerolog.Ctx(ctx).Warn().Msgf("the queue does not answer, and will be tried until it does: %v", err)
	case err == nil && wasAway:
		zerolog.Ctx(ctx).Info().Msg("the queue answers again")
	}
	return err
}

// persist repeats an exchange until it works or ctx ends. One whose answer was
// lost is repeated too, so it must be safe to do twice.
func (q *Queue) persist(ctx context.Context, exchange func(context.Context) error) error {
	for q.try(ctx, exchangeTimeout, exchange) != nil {
		if !pause(ctx, time.Second, nil) {
			return ctx.Err()
		}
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

// fetch persists with a query for one value. It returns nil if there is no row.
func (q *Queue) fetch(ctx context.Context, query string, args ...any) ([]byte, error) {
	var data []byte
	err := q.persist(ctx, func(ctx context.Context) error {
		err := q.pool.QueryRow(ctx, query, args...).Scan(&data)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		}
		return err
	})
	return data, err
}
