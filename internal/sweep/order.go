package sweep

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"flagrant/internal/results"
)

// Order returns a plan's trials in the order in which they run: round by round,
// the challenges shuffled anew each round, and each challenge's scanners
// together but shuffled too, so that drift hits them alike. Sorting by a hash of
// the seed makes the order the same in every release, shard and resumed run.
func Order(plan results.Plan) []results.Key {
	type ranked struct {
		results.Key
		pair, place uint64
	}
	rank := func(parts ...any) uint64 {
		sum := sha256.Sum256(fmt.Appendln(nil, plan.Settings.Seed, parts))
		return binary.BigEndian.Uint64(sum[:])
	}
	keys := plan.Keys()
	order := make([]ranked, len(keys))
	for i, key := range keys {
		order[i] = ranked{key, rank(key.Replicate, key.Challenge), rank(key.Replicate, key.Challenge, key.Scanner)}
	}
	slices.SortFunc(order, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(a.Replicate, b.Replicate), cmp.Compare(a.pair, b.pair), cmp.Compare(a.place, b.place))
	})
	for i, r := range order {
		keys[i] = r.Key
	}
	return keys
}
