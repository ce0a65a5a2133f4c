package reveal

import (
	"sort"
	"sync"
)

// A view is one reading of a text, such as the text without its colour codes.
// It remembers where in its parent each of its bytes came from.
type view struct {
	text []byte
	form Form
	// parent is nil for the data itself.
	parent *view
	spans  []span
	store  *store
	// matched says that a Match refers to it, so that its memory cannot be used again.
	matched bool
}

// A store lends views. Allocating them anew for each block would halve the search's speed.
type store struct {
	views []*view
	// lent counts the views in use. Lowering it takes the latest ones back.
	lent int
}

var stores = sync.Pool{New: func() any { return new(store) }}

// A span is a stretch of a view that begins at the offset at. Its nth byte
// stands for width bytes of the parent, at from + n*step.
type span struct{ at, from, step, width int32 }

// derive starts an empty view of v.
func (v *view) derive(form Form) *view {
	s := v.store
	if s.lent == len(s.views) {
		s.views = append(s.views, new(view))
	} else if s.views[s.lent].matched {
		s.views[s.lent] = new(view)
	}
	derived := s.views[s.lent]
	s.lent++
	*derived = view{text: derived.text[:0], spans: derived.spans[:0], form: form, parent: v, store: s}
	return derived
}

// window returns the part of v between two offsets, which may lie outside it.
func (v *view) window(from, to int) *view {
	from, to = max(from, 0), min(to, len(v.text))
	return &view{text: v.text[from:to], parent: v, spans: []span{{0, int32(from), 1, 1}}, store: v.store}
}

// keep adds a part of the parent as it is.
func (v *view) keep(from, to int) {
	if from < to {
		v.spans = append(v.spans, span{int32(len(v.text)), int32(from), 1, 1})
		v.text = append(v.text, v.parent.text[from:to]...)
	}
}

// put adds bytes that stand for a part of the parent.
func (v *view) put(from, to int, decoded ...byte) {
	v.spans = append(v.spans, span{int32(len(v.text)), int32(from), 0, int32(to - from)})
	v.text = append(v.text, decoded...)
}

// separate keeps what comes next from being joined to what came before. No needle holds a NUL.
func (v *view) separate() {
	if len(v.text) > 0 && v.text[len(v.text)-1] != 0 {
		v.put(0, 1, 0)
	}
}

// source returns the part of the parent that one byte stands for.
func (v *view) source(at int) (from, to int) {
	s := v.spans[sort.Search(len(v.spans), func(i int) bool { return int(v.spans[i].at) > at })-1]
	from = int(s.from) + (at-int(s.at))*int(s.step)
	return from, from + int(s.width)
}

// sources returns the offsets of all the parent's bytes that some bytes stand for.
func (v *view) sources(offsets []int) []int {
	found := make([]int, 0, len(offsets))
	for _, at := range offsets {
		for from, to := v.source(at); from < to; from++ {
			found = append(found, from)
		}
	}
	return found
}

// through reports whether v, or a view that it was made from, is of a form.
func (v *view) through(form Form) bool {
	return v != nil && (v.form == form || v.parent.through(form))
}
