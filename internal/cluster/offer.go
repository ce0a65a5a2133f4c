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
	// Files holds the full stamp of each scanner that comes from a file, by the file's
	// digest. A submitter can compute that digest without the scanner's program or credentials.
	Files map[string]results.Scanner `json:"files"`
}

// A pairing is a challenge's id and the index of a scanner, in an offer's plan.
type pairing struct {
	challenge string
	scanner   int
}

// kinds maps the kinds of job that the worker can run to what it would run for each.
func (o Offer) kinds() map[string]pairing {
	kinds := map[string]pairing{}
	for _, c := range o.Plan.Challenges {
		for i, s := range o.Plan.Scanners {
			kinds[jobKind(o.Plan, c, s)] = pairing{c.ID, i}
		}
	}
	return kinds
}

// A member is a worker as a submitter sees it.
type member struct {
	name  string
	slots int
	offer Offer
}

// members returns the workers that take trials now, by id. It does not read the known ones' offers again,
// and leaves out a worker whose offer cannot be read.
func (q *Queue) members(ctx context.Context, known map[string]member) (map[string]member, error) {
	rows, _ := q.pool.Query(ctx, `select id, name, slots, case when id = any($1) then null else offer end
		from flagrant.workers where seen > now() - $2::interval`, slices.Collect(maps.Keys(known)), leaseTime)
	found := map[string]member{}
	var id string
	var m member
	var offer []byte
	_, err := pgx.ForEachRow(rows, []any{&id, &m.name, &m.slots, &offer}, func() error {
		m.offer = known[id].offer
		if offer == nil || json.Unmarshal(offer, &m.offer) == nil {
			found[id] = m
		}
		return nil
	})
	return found, err
}

// Stamp completes the stamp of a scanner file with the version and digest that
// the workers found for it. It waits until a worker has the file.
func (q *Queue) Stamp(ctx context.Context, file results.Scanner) (results.Scanner, error) {
	for try := 0; ; try++ {
		var members map[string]member
		err := q.persist(ctx, func(ctx context.Context) (err error) {
			members, err = q.members(ctx, nil)
			return err
		})
		if err != nil {
			return file, err
		}
		stamp, found, err := agreedStamp(members, file)
		if err != nil {
			return file, err
		}
		if found {
			file.Version, file.Digest = stamp.Version, stamp.Digest
			return file, nil
		}
		if try == 0 {
			zerolog.Ctx(ctx).Info().Msgf(
				"waiting for a worker that has scanner %s, with the same file, scripts and models as here", file.Name)
		}
		if !pause(ctx, time.Second, nil) {
			return file, ctx.Err()
		}
	}
}

// agreedStamp returns the workers' stamp of a scanner file, and fails if two of them disagree.
func agreedStamp(members map[string]member, file results.Scanner) (agreed results.Scanner, found bool, err error) {
	identity := results.Working.ScannerIdentity
	var firstWorker string
	for _, m := range members {
		stamp, ok := m.offer.Files[file.Digest]
		if !ok {
			continue
		}
		if !found {
			agreed, firstWorker, found = stamp, m.name, true
		}
		if identity(stamp) != identity(agreed) {
			return file, false, fmt.Errorf("scanner %s has %s on worker %s, and %s on worker %s; stop or upgrade one of them",
				file.Name, identity(agreed), firstWorker, identity(stamp), m.name)
		}
	}
	return agreed, found, nil
}
