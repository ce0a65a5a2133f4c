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

// An examined pair has had a call of its own.
type examined struct {
	proposal
	outcome
	grade results.EntryGrade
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

func (g *grading) gradePair(ctx context.Context, x *examined) (err error) {
	r, shown := g.rubrics[x.entry], g.shown[x.finding]
	q := gradeQuestion(g.task, r.entry, shown.Finding)
	x.outcome, err = g.judge.consult(ctx, g.runDir, q, func(content string) error {
		v, err := parseVerdict(q, shown.Finding, content)
		x.grade = r.score(v, shown.text)
		return err
	})
	return err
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
