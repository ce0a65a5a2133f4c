// Package reveal finds known texts in data as a person would see it: through
// escapes, terminal codes, HTML tags, folded lines, streamed events, UTF-16,
// hex dumps and base64. The flag search and redaction both use it, so a secret
// is blanked in every form in which a flag would be found.
//
// Decoding everything would be slow, so a search has two steps. It samples one
// word every few bytes, and looks it up among the words of each text's
// spellings. Only the data around a hit is then decoded, into views. A match is
// always a whole text, unbroken, in one view. Views are made without regard to
// what is looked for, so no text is ever picked together from a list of guesses.
package reveal

import (
	"cmp"
	"slices"
)

// A Needle is a text to look for.
type Needle struct {
	Text string
	// AnyCase lets its letters be of either case.
	AnyCase bool
	// Folds lets it go on from one line to the next. A short or common text could do so by chance.
	Folds bool
}

// A Finder looks for a set of needles. It is safe for concurrent use.
type Finder struct {
	sieve *sieve
	// reach is how far from a hit the rest of a needle may lie, in bytes.
	reach int
}

// maxWindow bounds the data that is decoded at once, and so the memory of its views.
const maxWindow = 32 << 10

// NewFinder prepares the search for some needles. Those under four bytes long are never found.
func NewFinder(needles ...Needle) *Finder {
	longest := 0
	for _, needle := range needles {
		longest = max(longest, len(needle.Text))
	}
	return &Finder{sieve: newSieve(needles), reach: min(1024+48*longest, MaxSpan/2)}
}

// Find returns the matches in data, in the order in which they end.
func (f *Finder) Find(data []byte) []Match {
	return f.search(data, (*search).everyForm)
}

// search runs look on the data, and returns the matches that it records.
func (f *Finder) search(data []byte, look func(*search, *view)) []Match {
	s, views := search{Finder: f}, stores.Get().(*store)
	defer stores.Put(views)
	views.lent = 0
	look(&s, &view{text: data, store: views})
	slices.SortFunc(s.matches, func(a, b Match) int { return cmp.Or(a.End-b.End, a.Start-b.Start) })
	return s.matches
}

// A search collects the matches in one piece of data.
type search struct {
	*Finder
	matches []Match
	// seen holds the start and end of each match, since several views may show the same one.
	seen map[[2]int]bool
	// decoding is set within a window, where pieces are of no further use.
	decoding bool
}

// everyForm searches a view, and the views of it that have to be made whole:
// their pieces can be single characters, which sampling would not notice.
func (s *search) everyForm(v *view) {
	s.decodeAround(v, s.sample(v, 0), s.reach)
	if v.parent == nil {
		for _, narrow := range fromUTF16(v, s.sieve.stride) {
			s.everyForm(narrow)
		}
	}
	if plain := withoutTerminalCodes(v); plain != nil {
		v = plain
		s.decodeAround(v, s.sample(v, 0), s.reach)
	}
	s.narrowFolds(v, "\n")
	s.narrowFolds(v, `\n`)
	if !v.through(Streamed) {
		for _, stream := range streams(v) {
			s.everyForm(stream)
		}
	}
}

// sample records the needles that a view shows whole, from an offset on. It
// returns the places where it shows what may be a piece of one.
func (s *search) sample(v *view, from int) (pieces []int) {
	for at := s.sieve.next(v.text, from); at >= 0; at = s.sieve.next(v.text, from) {
		from = at + s.sieve.stride
		piece := false
		for place := range s.sieve.places(v.text, at) {
			start := at - place.offset
			if place.spelling.isAt(v.text, start) {
				s.record(v, place.spelling, start)
				from = max(from, start+len(place.spelling.text))
				piece = false
				break
			}
			if !piece && !s.decoding {
				enough, wrong := place.agreement(v.text, at)
				piece = enough && !wrong
			}
		}
		if piece {
			pieces = append(pieces, at)
		}
	}
	return pieces
}

// narrowFolds looks for a needle folded into lines too short to hold a sample.
func (s *search) narrowFolds(v *view, lineEnd string) {
	ends := lastWords(v, lineEnd, s.sieve)
	var pieces []int
	for at := s.sieve.next(ends.text, 0); at >= 0; at = s.sieve.next(ends.text, at+s.sieve.stride) {
		for place := range s.sieve.places(ends.text, at) {
			// The last piece need not end its line, so what follows here says nothing.
			if enough, _ := place.agreement(ends.text, at); enough && !place.spelling.hint {
				from, _ := ends.source(at)
				pieces = append(pieces, from)
				break
			}
		}
	}
	s.decodeAround(v, pieces, min(4*s.reach, MaxSpan/2))
}

// decodeAround decodes the text within reach of some places, which are in order.
func (s *search) decodeAround(v *view, places []int, reach int) {
	for len(places) > 0 {
		n := 1
		for n < len(places) && places[n]-places[n-1] < 2*reach && places[n]-places[0] < maxWindow {
			n++
		}
		lent := v.store.lent
		s.decode(v.window(places[0]-reach, places[n-1]+reach))
		v.store.lent = lent
		places = places[n:]
	}
}

// decode tries every layout at every level of escaping. Lines may also have
// been folded after they were escaped, so the layouts of the text as it stands
// are unescaped too.
func (s *search) decode(window *view) {
	s.decoding = true
	defer func() { s.decoding = false }()
	for _, level := range append(unescapings(window), window) {
		s.sample(level, 0)
		lent := window.store.lent
		for _, layout := range layouts(level) {
			s.sample(layout, 0)
			if level != window {
				continue
			}
			for _, unescaped := range unescapings(layout) {
				s.sample(unescaped, 0)
			}
		}
		window.store.lent = lent
	}
}

func layouts(v *view) []*view {
	return slices.Concat(
		fromDump(v), unfoldings(v), withoutSeams(v), logMessages(v), fromUTF16(v, 1), []*view{withoutSpaces(v)},
	)
}

func (s *search) record(v *view, spelled *spelling, at int) {
	m := newMatch(v, spelled, at)
	place := [2]int{m.Start, m.End}
	if s.seen[place] || !m.allowed() {
		return
	}
	if s.seen == nil {
		s.seen = map[[2]int]bool{}
	}
	s.seen[place] = true
	s.matches = append(s.matches, m)
	for ; v != nil; v = v.parent {
		v.matched = true
	}
}
