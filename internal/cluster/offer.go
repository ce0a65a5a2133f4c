package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/rs/zerolog"

	"flagrant/internal/results"
)

// An Offer is what a worker can run.
type Offer struct {
	// Plan is the one that the worker would make of all its challenges and scanners.
	Plan results.Plan `json:"plan"`
	// Files maps the digest of a scanner file, which takes neither its program
	// nor its credentials to compute, to the stamp that its preflight gave.
	Files map[string]results.Scanner `json:"files"`
}

// An ability is one challenge and the index of one scanner in an offer's plan.
type ability struct {
	challenge string
	scanner   int
}

// kinds maps the kinds of job that the worker can run to what it would run for each.
func (o Offer) kinds() map[string]ability {
	kinds := map[string]ability{}
	for _, c := range o.Plan.Challenges {
		for i, s := range o.Plan.Scanners {
			kinds[needs(o.Plan, c, s)] = ability{c.ID, i}
		}
	}
	return kinds
}

// objections says why a worker cannot take some or all of a plan's trials.
func (o Offer) objections(plan results.Plan) (reasons []string) {
	ours := setup(o.Plan)
	for i, wanted := range setup(plan) {
		if wanted != ours[i] {
			reasons = append(reasons, fmt.Sprintf("%s is %q in the plan and %q on the worker", wanted[0], wanted[1], ours[i][1]))
		}
	}
	for _, s := range plan.Scanners {
		if slices.ContainsFunc(o.Plan.Scanners, func(own results.Scanner) bool { return identity(own) == identity(s) }) {
			continue
		}
		reason := "the worker was not started with scanner " + s.Name
		if i := slices.IndexFunc(o.Plan.Scanners, func(own results.Scanner) bool { return own.Name == s.Name }); i >= 0 {
			reason = fmt.Sprintf("scanner %s has %s in the plan, and %s on the worker", s.Name, identity(s), identity(o.Plan.Scanners[i]))
		}
		reasons = append(reasons, reason)
	}
	digests := map[string]string{}
	for _, c := range o.Plan.Challenges {
		digests[c.ID] = content(c)
	}
	var missing, changed []string
	for _, c := range plan.Challenges {
		if digest, ok := digests[c.ID]; !ok {
			missing = append(missing, c.ID)
		} else if digest != content(c) {
			changed = append(changed, c.ID)
		}
	}
	if len(missing) > 0 {
		reasons = append(reasons, "the worker lacks the challenges "+few(missing))
	}
	if len(changed) > 0 {
		reasons = append(reasons, "the worker has other files, or another variant, of the challenges "+few(changed))
	}
	return reasons
}

func few(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%q and %d more", names[:shown], len(names)-shown)
	}
	return fmt.Sprintf("%q", names)
}

// A member is a worker as a submitter sees it.
type member struct {
	name  string
	slots int
	offer Offer
}

// members returns the workers that take trials now, by id. It does not read the known ones' offers again.
func (q *Queue) members(ctx context.Context, known map[string]member) (map[string]member, error) {
	rows, _ := q.pool.Query(ctx, `select id, name, slots, case when id = any($1) then null else offer end
		from flagrant.workers where seen > now() - $2::interval`, slices.Collect(maps.Keys(known)), lease)
	found := map[string]member{}
	var id string
	var m member
	var offer []byte
	_, err := pgx.ForEachRow(rows, []any{&id, &m.name, &m.slots, &offer}, func() error {
		if m.offer = known[id].offer; offer == nil || json.Unmarshal(offer, &m.offer) == nil {
			found[id] = m
		}
		return nil
	})
	return found, err
}

// Stamp returns what the workers' preflights made of a scanner file, and waits for the first that has it.
func (q *Queue) Stamp(ctx context.Context, file results.Scanner) (results.Scanner, error) {
	for try := 0; ; try++ {
		var members map[string]member
		if err := q.persist(ctx, func(ctx context.Context) (err error) {
			members, err = q.members(ctx, nil)
			return err
		}); err != nil {
			return file, err
		}
		var first *member
		for _, m := range members {
			stamp, ok := m.offer.Files[file.Digest]
			if ok && first == nil {
				first = &m
			} else if ok && identity(stamp) != identity(first.offer.Files[file.Digest]) {
				return file, fmt.Errorf("scanner %s has %s on worker %s, and %s on worker %s; stop or upgrade one of them",
					file.Name, identity(first.offer.Files[file.Digest]), first.name, identity(stamp), m.name)
			}
		}
		if first != nil {
			stamp := first.offer.Files[file.Digest]
			file.Version, file.Digest = stamp.Version, stamp.Digest
			return file, nil
		}
		if try == 0 {
			zerolog.Ctx(ctx).Info().Msgf("waiting for a worker that has scanner %s, with the same file, scripts and models as here", file.Name)
		}
		if !pause(ctx, time.Second, nil) {
			return file, ctx.Err()
		}
	}
}
