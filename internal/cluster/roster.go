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

func (r *roster) chores(ctx context.Context) error {
	tag, err := r.queue.pool.Exec(ctx, `update flagrant.runs set seen = now() where id = $1`, r.id)
	if err != nil {
		return err
	} else if tag.RowsAffected() == 0 {
		r.end(errors.New("the run is no longer in the queue's database"))
		return nil
	}
	members, err := r.queue.members(ctx, r.members)
	if err != nil {
		return err
	}
	takes, changed := map[string]map[results.Key]bool{}, r.takes == nil || len(members) != len(r.members)
	for id, m := range members {
		if takes[id] = r.takes[id]; takes[id] == nil {
			takes[id], changed = r.welcome(ctx, m), true
		}
	}
	if r.members, r.takes = members, takes; changed {
		r.review(ctx)
	}
	return nil
}

func (r *roster) welcome(ctx context.Context, m member) map[results.Key]bool {
	if reasons := m.offer.objections(r.plan); len(reasons) > 0 {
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
		if maps.Copy(covered, takes); len(takes) > 0 {
			workers, slots = workers+1, slots+r.members[id].slots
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
	if slices.Sort(uncovered); len(uncovered) > 0 {
		log.Warn().Msgf("waiting for a worker that can take %s", few(uncovered))
	}
}
