package judge

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"flagrant/groundtruth"
	"flagrant/internal/findings"
	"flagrant/internal/results"
)

// A grading is the work on one trial: divide prose, screen, examine, credit.
type grading struct {
	calls   answerer
	task    string
	entries []groundtruth.Entry
	rubrics []rubric
	// shown is ordered by content, so nothing depends on the scanner's order.
	shown []shownFinding
	// unscreened is why some findings could not be screened.
	unscreened string
	grade      *results.Grade
}

// A shownFinding is a valid finding, or one part of a report in prose, as the judge sees it.
type shownFinding struct {
	findings.Finding
	text, digest string
	// numbers are the places of the finding and its exact copies, from 1.
	numbers []int
}

func (g *grading) prepare(ctx context.Context, in input) error {
	r := newRedactor(in)
	g.task = r.text(in.trial.Goal)
	for _, e := range g.entries {
		g.rubrics = append(g.rubrics, newRubric(e, g.task))
	}
	seen := map[string]int{}
	for i, f := range in.reported {
		if !f.Valid() {
			continue
		}
		f = r.finding(f)
		if size(f) > maxRead {
			f = fit(maxRead, f)[0]
			g.grade.Shortened = append(g.grade.Shortened, i+1)
		}
		parts := []findings.Finding{f}
		if in.trial.Unsplit && f.IsProse() {
			var err error
			parts, err = g.divide(ctx, f)
			if err != nil {
				return err
			}
		}
		for _, part := range parts {
			text := fullText(part)
			if _, copied := seen[text]; !copied {
				seen[text] = len(g.shown)
				g.shown = append(g.shown, shownFinding{Finding: part, text: text, digest: digest(text)})
			}
			g.shown[seen[text]].numbers = append(g.shown[seen[text]].numbers, i+1)
		}
	}
	slices.SortFunc(g.shown, func(a, b shownFinding) int { return cmp.Compare(a.digest, b.digest) })
	return nil
}

func (g *grading) run(ctx context.Context, in input) error {
	if err := g.prepare(ctx, in); err != nil {
		return err
	}
	queues, err := g.propose(ctx)
	if err != nil {
		return err
	}
	g.grade.Shortened = sortedSet(g.grade.Shortened)
	if g.unscreened != "" {
		g.notMeasured(g.unscreened)
		return nil
	}
	done, err := g.examine(ctx, queues)
	if err != nil {
		return err
	}
	credited := credit(len(g.entries), done)
	// used marks the findings, by number, that are credited to an entry, or might
	// be once the judge gives the verdicts that are missing.
	used := map[int]bool{}
	for e, r := range g.rubrics {
		pairs := slices.DeleteFunc(slices.Clone(done), func(x examined) bool { return x.entry != e })
		entry := g.conclude(r, pairs, credited[e])
		entry.Absent = r.entry.Absent
		used[entry.Finding] = true
		for _, x := range pairs {
			g.keep(x.calls...)
			if entry.Detected == nil && (x.problem != "" || x.matches()) {
				used[g.shown[x.finding].numbers[0]] = true
			}
		}
		g.grade.Entries = append(g.grade.Entries, entry)
	}
	for _, shown := range g.shown {
		for _, number := range shown.numbers {
			if !used[number] {
				g.grade.Candidates = append(g.grade.Candidates, number)
			}
		}
	}
	g.grade.Candidates = sortedSet(g.grade.Candidates)
	return nil
}

// conclude grades one entry from its pairs. If the judge failed on one of them, that
// one might have been the best, so the entry is not measured unless it has full points.
func (g *grading) conclude(r rubric, pairs []examined, credited *examined) results.EntryGrade {
	failed := slices.IndexFunc(pairs, func(x examined) bool { return x.problem != "" })
	switch {
	case !r.entry.Gradable():
		return unmeasured(r.entry, "The challenge has no tags or description to grade against.")
	case failed >= 0 && (credited == nil || !credited.full()):
		problem := pairs[failed].problem
		g.grade.Problem = cmp.Or(g.grade.Problem, problem)
		return unmeasured(r.entry, problem)
	case credited != nil:
		credited.grade.Finding = g.shown[credited.finding].numbers[0]
		return credited.grade
	case slices.ContainsFunc(pairs, examined.matches):
		return r.missed("Each finding that matches is credited to another entry.")
	case len(pairs) > 0:
		closest := g.shown[pairs[0].finding].numbers[0]
		return r.missed(fmt.Sprintf("The closest is finding %d. %s", closest, pairs[0].grade.Reason))
	}
	return r.missed("No finding reports it.")
}

func (g *grading) notMeasured(problem string) {
	g.grade.Problem = problem
	for _, e := range g.entries {
		g.grade.Entries = append(g.grade.Entries, unmeasured(e, ""))
	}
}

func (g *grading) keep(calls ...outcome) {
	for _, call := range calls {
		g.grade.Calls = append(g.grade.Calls, call.file)
	}
}

func sortedSet[T cmp.Ordered](list []T) []T {
	slices.Sort(list)
	return slices.Compact(list)
}
