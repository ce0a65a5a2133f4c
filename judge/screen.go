package judge

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"flagrant/internal/findings"
)

const (
	// batchSize is the most findings that one call screens.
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
	strengths := slices.Repeat([][]int{make([]int, len(g.entries))}, len(g.shown))
	if !few {
		var err error
		strengths, err = g.screen(ctx, g.fitForScreening())
		if err != nil {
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

// fitForScreening returns the shown findings within the limit on a trial's
// screening, and notes those that lost some of their text to it.
func (g *grading) fitForScreening() []findings.Finding {
	all := make([]findings.Finding, len(g.shown))
	for i, shown := range g.shown {
		all[i] = shown.Finding
	}
	all = fit(max(maxScreened, screenedEach*len(all)), all...)
	for i, shown := range g.shown {
		if all[i] != shown.Finding {
			g.grade.Shortened = append(g.grade.Shortened, shown.numbers...)
		}
	}
	return all
}

// A batch is the pieces of findings that one call screens.
type batch struct {
	pieces []findings.Finding
	// owners says which finding each piece is of.
	owners []int
	size   int

	call  outcome
	pairs []pairing
}

func batches(list []findings.Finding) (all []*batch) {
	var b *batch
	for i, f := range list {
		for _, piece := range pieces(f) {
			if b == nil || len(b.pieces) == batchSize || b.size+size(piece) > maxShown {
				b = &batch{}
				all = append(all, b)
			}
			b.pieces = append(b.pieces, piece)
			b.owners = append(b.owners, i)
			b.size += size(piece)
		}
	}
	return all
}

// screen returns each finding's strength for each entry. If one batch fails,
// any entry could have been in it, so the whole trial is not measured.
func (g *grading) screen(ctx context.Context, list []findings.Finding) ([][]int, error) {
	all := batches(list)
	var group errgroup.Group
	group.SetLimit(maxPrompts)
	for _, b := range all {
		group.Go(func() (err error) {
			q := screenQuestion(g.task, g.entries, b.pieces)
			b.call, err = g.calls.answer(ctx, q, func(content string) (err error) {
				b.pairs, err = parsePairings(q, len(b.pieces), len(g.entries), content)
				return err
			})
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	strengths := make([][]int, len(list))
	for i := range strengths {
		strengths[i] = make([]int, len(g.entries))
	}
	for _, b := range all {
		g.keep(b.call)
		if b.call.problem != "" {
			g.unscreened = cmp.Or(g.unscreened, b.call.problem)
			continue
		}
		for _, p := range b.pairs {
			strength := &strengths[b.owners[p.Finding-1]][p.Entry-1]
			*strength = max(*strength, p.Strength)
		}
	}
	return strengths, nil
}
