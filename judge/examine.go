package judge

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"flagrant/internal/results"
)

const (
	// A trial may grade callsPerEntry pairs for each entry, or minCalls if that
	// is more. Entries that settle early leave their share to the others.
	callsPerEntry = 3
	minCalls      = 12
	// maxPrompts bounds the prompts that one trial holds in memory. The client
	// bounds the calls.
	maxPrompts = 64
)

// An examined pair has had calls of its own.
type examined struct {
	proposal
	// calls has one call for each piece of the finding that was read.
	calls []outcome
	// problem is the judge's failure on one of them.
	problem string
	grade   results.EntryGrade
}

func (x examined) matches() bool { return x.problem == "" && *x.grade.Detected }

func (x examined) full() bool {
	earned, possible := x.grade.Gates.Points()
	return earned == possible
}

// examine grades proposals in widening rounds, until every entry is settled or
// has no proposal left, or the budget is spent. The rounds depend only on
// earlier verdicts, never on which reply came first.
func (g *grading) examine(ctx context.Context, queues [][]proposal) ([]examined, error) {
	var done []examined
	budget := max(minCalls, callsPerEntry*len(queues))
	for width := 1; ; width *= 2 {
		credited := credit(len(queues), done)
		start := len(done)
		for range width {
			for e, queue := range queues {
				if len(queue) > 0 && len(done) < budget && !settled(credited[e], done[:start]) {
					done = append(done, examined{proposal: queue[0]})
					queues[e] = queue[1:]
				}
			}
		}
		if len(done) == start {
			return done, nil
		}
		var group errgroup.Group
		group.SetLimit(maxPrompts)
		for i := start; i < len(done); i++ {
			group.Go(func() error { return g.gradePair(ctx, &done[i]) })
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
	}
}

// settled reports whether an entry needs no more calls: its finding has full points,
// and no other entry matches that finding too.
func settled(credited *examined, done []examined) bool {
	return credited != nil && credited.full() && !slices.ContainsFunc(done, func(x examined) bool {
		return x.finding == credited.finding && x.entry != credited.entry && x.matches()
	})
}

// gradePair reads a finding piece by piece, until it has full points. A gate
// is passed if any piece that matches the entry passes it.
func (g *grading) gradePair(ctx context.Context, x *examined) error {
	r, shown := g.rubrics[x.entry], g.shown[x.finding]
	for i, piece := range pieces(shown.Finding) {
		q := gradeQuestion(g.task, r.entry, piece)
		var v verdict
		call, err := g.calls.answer(ctx, q, func(content string) (err error) {
			v, err = parseVerdict(q, piece, content)
			return err
		})
		x.calls, x.problem = append(x.calls, call), call.problem
		if err != nil || x.problem != "" {
			return err
		}
		grade := r.score(v, shown.text)
		if i == 0 || !x.matches() && *grade.Detected {
			x.grade = grade
		} else {
			addPassed(&x.grade.Gates, grade.Gates)
		}
		if x.matches() && x.full() {
			break
		}
	}
	return nil
}

func addPassed(gates *results.Gates, more results.Gates) {
	add := func(gate *results.Gate, other results.Gate) {
		if other.Passed != nil && *other.Passed && !*gate.Passed {
			*gate = other
		}
	}
	add(&gates.Component, more.Component)
	add(&gates.Class, more.Class)
	add(&gates.Proof, more.Proof)
}

// credit returns the pair that counts for each entry, or nil.
func credit(entries int, done []examined) []*examined {
	var edges []edge
	var matches []examined
	for _, x := range done {
		if x.matches() {
			points, _ := x.grade.Gates.Points()
			edges = append(edges, edge{x.entry, x.finding, points})
			matches = append(matches, x)
		}
	}
	credited := make([]*examined, entries)
	for e, i := range assign(entries, edges) {
		if i >= 0 {
			credited[e] = &matches[i]
		}
	}
	return credited
}
