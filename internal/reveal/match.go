package reveal

import "slices"

// A Form is one way in which a text is written other than plainly. Results store these words.
type Form string

// The forms that are seen through.
const (
	// JSON stands for backslash escapes of any language.
	JSON     Form = "json"
	URL      Form = "url"
	HTML     Form = "html"
	Hex      Form = "hex"
	Base64   Form = "base64"
	Terminal Form = "terminal codes"
	Tags     Form = "html tags"
	Folded   Form = "folded"
	Spaced   Form = "spaced"
	Streamed Form = "streamed"
	UTF16    Form = "utf-16"
	Dump     Form = "hex dump"
)

// Escape reports whether a form only spells single characters in another way.
func (f Form) Escape() bool { return f == JSON || f == URL || f == HTML }

// A Match is one place where a needle is shown.
type Match struct {
	// Start and End bound it in the data. Between them there may be other bytes too, such as a box's edges.
	Start, End int
	// Forms are what had to be undone to read it, outermost first.
	Forms []Form

	view     *view
	spelling *spelling
	// at is where it starts in the view.
	at int
}

func newMatch(v *view, spelled *spelling, at int) Match {
	m := Match{Start: at, End: at + len(spelled.text), view: v, spelling: spelled, at: at}
	if spelled.form != "" {
		m.Forms = []Form{spelled.form}
	}
	if spelled.wide {
		m.Forms = append(m.Forms, UTF16)
	}
	if v.parent == nil {
		return m
	}
	offsets := make([]int, len(spelled.text))
	for i := range offsets {
		offsets[i] = at + i
	}
	for ; v.parent != nil; v = v.parent {
		offsets = v.sources(offsets)
		start, end := slices.Min(offsets), slices.Max(offsets)+1
		// A view that changed nothing within the match is not one of its forms.
		if end-start != m.End-m.Start && v.form != "" {
			m.Forms = slices.Insert(m.Forms, 0, v.form)
		}
		m.Start, m.End = start, end
	}
	return m
}

// allowed reports whether the needle counts in these forms. Tools space and
// wrap hex and base64 as they please, and neither spells a needle by chance.
func (m Match) allowed() bool {
	if m.spelling.form != "" {
		return true
	}
	return !slices.Contains(m.Forms, Spaced) && (m.spelling.folds || !slices.Contains(m.Forms, Folded))
}

// Context returns the match as it is read, with up to n bytes on either side. Hex and base64 stay encoded.
func (m Match) Context(n int) (before, text, after []byte) {
	all, end := m.view.text, m.at+len(m.spelling.text)
	return all[max(0, m.at-n):m.at], all[m.at:end], all[end:min(len(all), end+n)]
}

// Sources returns the offsets in the data of the bytes that spell byte i of Context's text.
func (m Match) Sources(i int) []int {
	offsets := []int{m.at + i}
	for v := m.view; v.parent != nil; v = v.parent {
		offsets = v.sources(offsets)
	}
	return offsets
}

// Filler returns what to write over the Sources of byte i, so that the needle
// is gone and its encoding stays valid. It returns false for a base64
// character that also holds some bits of a neighbour.
func (m Match) Filler(i int) (byte, bool) {
	filler := m.spelling.filler[i]
	if filler != 0 && m.view.through(Dump) {
		return '0', true
	}
	return filler, filler != 0
}
