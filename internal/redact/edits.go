package redact

import (
	"bytes"
	"cmp"
	"slices"

	"flagrant/internal/reveal"
)

// An edit removes one secret or path, which lies between two offsets of a block.
type edit struct {
	start, end int
	// replacement, unless nil, takes the place of all those bytes.
	replacement *string
	// overwrites are made in place, for a secret that is in pieces or inside an encoding.
	overwrites []overwrite
}

type overwrite struct {
	at   int
	with byte
}

var redacted = "[redacted]"

// edits returns the edits that start in a block's own part, in order, the longer of two first.
func (r Redactor) edits(block reveal.Block) []edit {
	var secrets []reveal.Match
	if r.secretFinder != nil {
		secrets = r.secretFinder().Find(block.Data)
	}
	edits := r.pathEdits(block)
	if len(secrets)+len(edits) == 0 {
		return nil
	}
	flag := r.flagBytes(block.Data)
	edits = slices.DeleteFunc(edits, func(e edit) bool { return flag.within(e.start, e.end) })
	for _, match := range secrets {
		if match.Start < block.From || match.Start >= block.To {
			continue
		}
		if e := secretEdit(match, flag); e.replacement != nil || len(e.overwrites) > 0 {
			edits = append(edits, e)
		}
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	return edits
}

func (r Redactor) pathEdits(block reveal.Block) []edit {
	var edits []edit
	for _, p := range r.paths {
		text := []byte(p.text)
		for at := block.From; ; {
			next := bytes.Index(block.Data[at:], text)
			if next < 0 || at+next >= block.To {
				break
			}
			at += next + len(text)
			edits = append(edits, edit{start: at - len(text), end: at, replacement: &p.with})
		}
	}
	return edits
}

// secretEdit replaces a secret that is in one piece, and overwrites any other.
func secretEdit(match reveal.Match, flag marks) edit {
	e := edit{start: match.Start, end: match.End}
	kept, replaceable := structure(match)
	if replaceable && !flag.within(e.start, e.end) {
		e.replacement = &redacted
		return e
	}
	for i, keep := range kept {
		filler, ok := match.Filler(i)
		if keep || !ok {
			continue
		}
		for _, at := range match.Sources(i) {
			if !flag.within(at, at+1) {
				e.overwrites = append(e.overwrites, overwrite{at, filler})
			}
		}
	}
	return e
}

// marks picks out some of a block's bytes. It is nil if there are none.
type marks []bool

func (m marks) within(from, to int) bool { return m != nil && slices.Contains(m[from:to], true) }

// flagBytes marks the bytes that show a spared flag.
func (r Redactor) flagBytes(data []byte) marks {
	if r.sparedFinder == nil {
		return nil
	}
	var flag marks
	for _, match := range r.sparedFinder().Find(data) {
		if flag == nil {
			flag = make(marks, len(data))
		}
		_, text, _ := match.Context(0)
		for i := range text {
			for _, at := range match.Sources(i) {
				flag[at] = true
			}
		}
	}
	return flag
}
