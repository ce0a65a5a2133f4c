package cluster

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"flagrant/internal/results"
)

// A roster follows a run's workers, and tells the user why trials wait.
type roster struct {
	*submission
	members map[string]member
	// takes holds, for each worker, the challenges and scanners of the run that it can take.
	takes map[string]map[results.Key]bool
}

// checkIn tells the database that the submitter is there, and notes which workers have come or gone.
func (r *roster) checkIn(ctx context.Context) error {
	tag, err := r.queue.pool.Exec(ctx, `update flagrant.runs set seen = now() where id = $1`, r.id)
	if err != nil {
		return err
	}
	if tag.RowsAffected() == 0 {
		r.stop(errors.New("the run is no longer in the queue's database"))
		return nil
	}
	members, err := r.queue.members(ctx, r.members)
	if err != nil {
		return err
	}
	changed := r.takes == nil || len(members) != len(r.members)
	takes := map[string]map[results.Key]bool{}
	for id, m := range members {
		takes[id] = r.takes[id]
		if takes[id] == nil {
			takes[id] = r.match(ctx, m)
			changed = true
		}
	}
	r.members, r.takes = members, takes
	if changed {
		r.review(ctx)
	}
	return nil
}

// match returns what a worker can take of the run, and logs why it cannot take the rest.
func (r *roster) match(ctx context.Context, m member) map[results.Key]bool {
	if reasons := results.Objections(m.offer.Plan, r.plan); len(reasons) > 0 {
		zerolog.Ctx(ctx).Warn().Msgf("worker %s leaves trials to others: %s", m.name, strings.Join(reasons, "; "))
	}
	offered, takes := m.offer.kinds(), map[results.Key]bool{}
	for key, kind := range r.kinds {
		if _, ok := offered[kind]; ok {
			takes[key] = true
		}
	}
	return takes
}

// review sizes the sweep's window to the workers, and names what none of them can take.
func (r *roster) review(ctx context.Context) {
	var workers, slots int
	covered := map[results.Key]bool{}
	for id, takes := range r.takes {
		maps.Copy(covered, takes)
		if len(takes) > 0 {
			workers++
			slots += r.members[id].slots
		}
	}
	if r.windows != nil {
		replace(r.windows, min(max(slots, 1), maxQueued))
	}
	log := zerolog.Ctx(ctx)
	if workers == 0 {
		log.Warn().Msg("waiting for a worker that can take this run's trials; start one with flagrant worker")
		return
	}
	log.Info().Msgf("workers: %d, with room for %d trials at once", workers, slots)
	var uncovered []string
	for key := range r.kinds {
		if !covered[key] {
			uncovered = append(uncovered, key.Challenge+", "+key.Scanner)
		}
	}
	if len(uncovered) > 0 {
		slices.Sort(uncovered)
		log.Warn().Msgf("waiting for a worker that can take %s", results.FirstFew(uncovered))
	}
}
