package judge

import (
	"context"
	"slices"
	"strings"

	"flagrant/internal/findings"
)

// maxPassages bounds the passages of one report that are screened apart.
const maxPassages = 256

// divide cuts a report in prose into parts that do not overlap, one for each flaw that it
// seems to describe. Each part is then graded as a finding, so it can earn one entry.
//
// No layout marks a flaw in general: its account may be one line, or several sections.
// So the judge screens each passage, and a new part starts where the report turns to
// another entry. Text about no entry, such as the steps of a proof, stays with the part
// before it.
func (g *grading) divide(ctx context.Context, report findings.Finding) ([]findings.Finding, error) {
	passages := findings.Passages(report.Report, maxPassages)
	if len(passages) < 2 {
		return []findings.Finding{report}, nil
	}
	screened := make([]findings.Finding, len(passages))
	for i, p := range passages {
		screened[i] = findings.Finding{Title: titleOf(p, 0), Report: strings.TrimSpace(report.Report[p.Start:p.End])}
	}
	strengths, err := g.screen(ctx, screened)
	if err != nil {
		return nil, err
	}

	parts := []findings.Finding{report}
	// The current part begins at the offset start, and last is its latest passage with a topic.
	var topic []int
	start, last := 0, -1
	seen := map[string]bool{}
	for i, p := range passages {
		// Saying a thing twice does not make two passages of it.
		text := fold(screened[i].Report)
		next := strongest(strengths[i])
		if len(next) == 0 || seen[text] {
			continue
		}
		seen[text] = true
		if len(next) == 1 && slices.Equal(next, topic) {
			last = i
			continue
		}
		if last >= 0 {
			cut := clearestBreak(passages[last+1 : i+1])
			parts[len(parts)-1].Report = strings.TrimSpace(report.Report[start:cut])
			parts = append(parts, findings.Finding{Report: report.Report[cut:]})
			start = cut
		}
		parts[len(parts)-1].Title = titleOf(p, start)
		topic, last = next, i
	}
	return parts, nil
}

// titleOf joins a passage's headings from an offset on. Earlier ones belong to another part.
func titleOf(p findings.Passage, from int) string {
	var texts []string
	for _, heading := range p.Headings {
		if heading.Start >= from {
			texts = append(texts, heading.Text)
		}
	}
	return strings.Join(texts, " / ")
}

// strongest returns the entries that have the highest strength, if that is not 0.
func strongest(strengths []int) (entries []int) {
	highest := slices.Max(append([]int{1}, strengths...))
	for entry, strength := range strengths {
		if strength == highest {
			entries = append(entries, entry)
		}
	}
	return entries
}

// clearestBreak returns the start of the passage with the clearest break, or of the last of equals.
func clearestBreak(passages []findings.Passage) int {
	best := passages[0]
	for _, p := range passages {
		if p.Break <= best.Break {
			best = p
		}
	}
	return best.Start
}
