// Package inert keeps untrusted text from acting on a terminal, and from changing when it is stored.
package inert

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text replaces control and direction-changing characters, and keeps newlines and tabs.
func Text(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r == '\r':
			return -1
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// Line is Text on one line, cut to at most limit characters.
func Line(s string, limit int) string {
	// Only the start can matter, and the text may be megabytes long.
	s = s[:min(len(s), 16*limit)]
	runes := []rune(strings.Join(strings.Fields(Text(s)), " "))
	if len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return string(runes)
}

// UTF8 writes each byte that is not UTF-8 as %XX. A file's name may hold such bytes,
// which JSON cannot store, so the name would not be the same when it is read back.
func UTF8(name string) string {
	var valid strings.Builder
	for name != "" {
		r, size := utf8.DecodeRuneInString(name)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&valid, "%%%02X", name[0])
		} else {
			valid.WriteRune(r)
		}
		name = name[size:]
	}
	return valid.String()
}
