package judge

import (
	"cmp"
	"slices"
	"strings"

	"flagrant/internal/findings"
)

// Limits on the findings' text, in bytes.
const (
	// maxShown bounds one prompt: about 20,000 tokens.
	maxShown = 64 << 10
	// maxRead bounds one finding, over all of its pieces.
	maxRead = 1 << 20
	// A trial's screening reads maxScreened, or screenedEach for each finding if that is more.
	maxScreened  = 4 << 20
	screenedEach = 4 << 10
	// Every piece of a long finding has the same outline of it, and repeats the end of the piece before.
	outlineSize = 16 << 10
	overlapSize = 2 << 10
)

func size(f findings.Finding) (total int) {
	for _, field := range f.Fields() {
		total += len(field.Text)
	}
	return total
}

// pieces returns views of a finding that each fit a prompt, and together hold all of its
// text. Each has the short fields whole, so that it can be judged by itself.
func pieces(f findings.Finding) []findings.Finding {
	if size(f) <= maxShown {
		return []findings.Finding{f}
	}
	outline := fit(outlineSize, f)[0]
	var all []findings.Finding
	for i, field := range f.Fields() {
		if field.Text == *outline.Texts()[i] {
			continue
		}
		for start, end := 0, 0; end < len(field.Text); start = end - overlapSize {
			end = min(len(field.Text), start+maxShown-outlineSize)
			piece := outline
			*piece.Texts()[i] = strings.ToValidUTF8(field.Text[start:end], "")
			all = append(all, piece)
		}
	}
	return all
}

// fit cuts the middle out of the longest fields, until the findings together are within room.
func fit(room int, given ...findings.Finding) []findings.Finding {
	fitted := slices.Clone(given)
	var texts []*string
	for i := range fitted {
		texts = append(texts, fitted[i].Texts()...)
	}
	slices.SortStableFunc(texts, func(a, b *string) int { return cmp.Compare(len(*a), len(*b)) })
	for i, text := range texts {
		const gap = " [shortened] "
		if share := room / (len(texts) - i); len(*text) > share {
			half := (share - len(gap)) / 2
			*text = strings.ToValidUTF8((*text)[:half]+gap+(*text)[len(*text)-half:], "")
		}
		room -= len(*text)
	}
	return fitted
}
