package cluster

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"flagrant/internal/results"
)

// PhaseQueued is the phase of a trial that no worker has.
const PhaseQueued = "queued"

// An attempt is what a run counts once, however often it is delivered.
type attempt struct {
	results.Key
	Attempt int `json:"attempt"`
}

func (a attempt) String() string {
	return fmt.Sprintf("%s, %s, #%d", a.Challenge, a.Scanner, a.Replicate)
}

// An order is a job's arguments. It names what a worker already has, and
// carries no command, path, flag or permission.
type order struct {
	// Needs is the job's kind. River gives a worker only the kinds that it has registered.
	Needs string `json:"needs"`
	Run   string `json:"run"`
	attempt
	Hints          string  `json:"hints"`
	TimeoutSeconds float64 `json:"timeout_seconds"`
}

func (o order) Kind() string { return o.Needs }

// needs sums up all that must be the same on a worker for its trial to belong to a plan.
func needs(plan results.Plan, c results.Challenge, s results.Scanner) string {
	return fmt.Sprintf("trial_%.16x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", setup(plan), c.ID, content(c), identity(s))))
}

// setup lists, by name and value, what a worker cannot change for one run.
func setup(plan results.Plan) [][2]string {
	return [][2]string{
		{"Flagrant's version", plan.FlagrantVersion},
		{"the method", plan.MethodVersion},
		{"--allow", fmt.Sprint(plan.Settings.Allow)},
		{"the digest of --env", plan.Settings.Variables},
		{"--no-confirm", fmt.Sprint(plan.Settings.Unconfirmed)},
	}
}

// identity leaves out the name, which may be a label that one run chose.
func identity(s results.Scanner) string {
	text := fmt.Sprintf("version %q, models %q, digest %s", s.Version, s.Models, s.Digest)
	if len(s.RuleMap) > 0 {
		text += fmt.Sprintf(", --rule-map %.8x", sha256.Sum256(fmt.Appendf(nil, "%q", s.RuleMap)))
	}
	return text
}

// content sums up what a challenge puts to a scanner.
func content(c results.Challenge) string { return c.Digest + " " + c.Variant }

// enqueue inserts a job for each order whose attempt has none. Those that
// have been delivered before go ahead of the rest.
func (q *Queue) enqueue(ctx context.Context, tx pgx.Tx, orders []order, again bool, lost int) error {
	options := &river.InsertOpts{MaxAttempts: 1, Priority: 2}
	if again {
		options.Priority = 1
	}
	params := make([]river.InsertManyParams, len(orders))
	for i, o := range orders {
		params[i] = river.InsertManyParams{Args: o, InsertOpts: options}
	}
	inserted, err := q.jobs.InsertManyTx(ctx, tx, params)
	if err != nil {
		return err
	}
	ids := make([]int64, len(inserted))
	for i, result := range inserted {
		ids[i] = result.Job.ID
	}
	_, err = tx.Exec(ctx, `with added as (
			insert into flagrant.trials (job, run, challenge, scanner, replicate, attempt, lost)
			select id, args->>'run', args->>'challenge', args->>'scanner', (args->'replicate')::int, (args->'attempt')::int, $2
			from flagrant.river_job where id = any($1) on conflict do nothing returning job)
		delete from flagrant.river_job where id = any($1) and id not in (select job from added)`, ids, lost)
	return err
}

// invalid returns the record of an attempt that the cluster could not bring home.
func (a attempt) invalid(reason string) results.Trial {
	return results.Trial{Key: a.Key, Attempt: a.Attempt, Status: results.Invalid, Fault: results.PhaseStore, Reason: reason, Started: time.Now().UTC()}
}
