package redact

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"flagrant/internal/reveal"
)

// everyday reports whether a value is too common in reports to be blanked.
func everyday(value string) bool {
	return !word.MatchString(value) || slices.Contains([]string{
		"true", "false", "null", "password", "secret", "admin",
		"critical", "high", "medium", "moderate", "info", "informational", "error", "warning", "note", "none",
	}, strings.ToLower(value))
}

var (
	word = regexp.MustCompile(`[\pL\pN_]+`)
	// unquotedJSON matches a text that could stand outside the strings of a JSON document.
	unquotedJSON = regexp.MustCompile(`^([-+.\deE\s,:\[\]{}]|true|false|null)+$`)
	// beforeValue matches the end of a text after which such a text could stand.
	beforeValue = regexp.MustCompile(`(^|[-+.\deE,:\[\]{}])\s*$`)
	escapes     = regexp.MustCompile(`\\(u[[:xdigit:]]{4}|["\\/bfnrt])|&(#\w+|amp|lt|gt|quot|apos);`)
	afterKey    = regexp.MustCompile(`^"\s*:`)
)

// structure marks the bytes of a matched secret that a JSON or XML document may
// depend on. replaceable says that the whole match can give way to another text.
//
// It judges by the bytes nearby, since a log may hold a document, or part of one.
func structure(match reveal.Match) (kept []bool, replaceable bool) {
	before, text, after := match.Context(32)
	kept = make([]bool, len(text))
	keep := func(from, to int) {
		for i := max(from, 0); i < min(to, len(text)); i++ {
			kept[i] = true
		}
	}
	if slices.Contains(match.Forms, reveal.Hex) || slices.Contains(match.Forms, reveal.Base64) {
		return kept, false
	}
	inOnePiece := !slices.ContainsFunc(match.Forms, func(f reveal.Form) bool { return !f.Escape() })
	if inOnePiece && len(match.Forms) > 0 {
		return kept, true // it was escaped, so it is inside a string
	}

	all := slices.Concat(before, text, after)
	if bytes.ContainsAny(all, `\&`) {
		for _, at := range escapes.FindAllIndex(all, -1) {
			keep(at[0]-len(before), at[1]-len(before))
		}
	}
	unquoted := unquotedJSON.Match(text) && beforeValue.Match(before)
	switch {
	case unquoted:
		for i, c := range text {
			kept[i] = c < '0' || c > '9'
		}
	case bytes.ContainsAny(text, `"<>\`):
		// It may reach from one string or element into the next, so only its words go.
		done := 0
		for _, at := range word.FindAllIndex(text, -1) {
			keep(done, at[0])
			done = at[1]
			if isKeyword(text[at[0]:done]) || isName(all, len(before)+at[0], len(before)+done) {
				keep(at[0], done)
			}
		}
		keep(done, len(text))
	case isName(all, len(before), len(before)+len(text)):
		keep(0, len(text))
	}
	return kept, inOnePiece && !unquoted && !slices.Contains(kept, true)
}

func isKeyword(word []byte) bool {
	return slices.Contains([]string{"true", "false", "null"}, string(word))
}

// isName reports whether a part of a text is an ordinary word in a JSON key, or
// in the name of an XML element or attribute.
func isName(text []byte, from, to int) bool {
	const letters, longest = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-", 20
	if to-from > longest || len(bytes.Trim(text[from:to], letters)) > 0 {
		return false
	}
	before, after := bytes.TrimRight(text[:from], letters), bytes.TrimLeft(text[to:], letters)
	return bytes.HasSuffix(before, []byte(`"`)) && afterKey.Match(after) ||
		bytes.HasSuffix(before, []byte("<")) || bytes.HasSuffix(before, []byte("</")) ||
		bytes.HasPrefix(after, []byte(`="`))
}
