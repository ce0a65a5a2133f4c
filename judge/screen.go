package judge

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"flagrant/internal/findings"
)

const (
	// batchSize is how many findings one call screens.
	batchSize = 16
	// fewPairs is how many pairs are cheaper to grade than to screen first.
	fewPairs = 4
)

// A proposal is a pair that is worth a call of its own.
type proposal struct {
	entry, finding int
	// strength is the judge's, and mentions counts the entry's terms in the finding.
	strength, mentions int
}

// propose returns each entry's proposals, the likeliest first.
func (g *grading) propose(ctx context.Context) ([][]proposal, error) {
	few := len(g.shown)*len(g.rubrics) <= fewPairs
	strengths := make([]map[int]int, len(g.shown))
	if !few {
		if err := g.screen(ctx, strengths); err != nil {
			return nil, err
		}
	}
	queues := make([][]proposal, len(g.rubrics))
	for f, shown := range g.shown {
		text := searchable(shown.text)
		for e, r := range g.rubrics {
			// A finding with two of the entry's terms is proposed even if screening left it out,
			// as it may have been shortened, or screened beside a hostile one.
			p := proposal{e, f, strengths[f][e], len(termsIn(text, terms(r.entry)))}
			if r.entry.Gradable() && (few || p.strength > 0 || p.mentions >= 2) {
				queues[e] = append(queues[e], p)
			}
		}
	}
	for _, queue := range queues {
		slices.SortStableFunc(queue, func(a, b proposal) int {
			return cmp.Or(cmp.Compare(b.strength, a.strength), cmp.Compare(b.mentions, a.mentions))
		})
	}
	return queues, nil
}

// screen fills in each finding's strength for each entry. If one batch fails,
// any entry could have been in it, so the whole trial is not measured.
func (g *grading) screen(ctx context.Context, strengths []map[int]int) error {
	var group errgroup.Group
	group.SetLimit(maxPrompts)
	outcomes := make([]outcome, (len(g.shown)+batchSize-1)/batchSize)
	for i := range outcomes {
		group.Go(func() (err error) {
			first := i * batchSize
			var batch []findings.Finding
			for f := first; f < min(first+batchSize, len(g.shown)); f++ {
				batch = append(batch, g.shown[f].Finding)
				strengths[f] = map[int]int{}
			}
			q := screenQuestion(g.task, g.entries, batch)
			outcomes[i], err = g.judge.consult(ctx, g.runDir, q, func(content string) error {
				pairs, err := parsePairings(q, len(batch), len(g.entries), content)
				for _, p := range pairs {
					strengths[first+p.Finding-1][p.Entry-1] = p.Strength
				}
				return err
			})
			return err
		})
	}
	err := group.Wait()
	for _, o := range outcomes {
		g.keep(o)
		g.unscreened = cmp.Or(g.unscreened, o.problem)
	}
	return err
}
