package reveal

import (
	"bytes"
	"html"
	"strings"
	"unicode/utf8"
)

// unescapings returns v with one kind of escape after another undone. Escapes
// may be nested three deep, as in a URL inside a JSON string.
//
// The standard decoders refuse a whole text for one bad escape, and a window
// into evidence is rarely well formed, so these decode what they can.
func unescapings(v *view) []*view {
	var levels []*view
	descend := func(next *view) {
		if next != nil {
			v = next
			levels = append(levels, v)
		}
	}
	for range 3 {
		before := v
		descend(withoutTerminalCodes(v))
		descend(unescape(v, JSON, '\\', backslashEscape))
		descend(unescape(v, URL, '%', percentEscape))
		descend(unescape(v, HTML, '&', entity))
		if v == before {
			break
		}
	}
	return levels
}

// A decoder reads the escape at the start of a text. Its length is 0 if there is none.
type decoder func(text []byte) (decoded string, length int)

// unescape undoes the escapes that begin with one character. It returns nil if there are none.
func unescape(v *view, form Form, first byte, decode decoder) *view {
	var plain *view
	done := 0
	for at := index(v.text, first, 0); at >= 0; at = index(v.text, first, max(at+1, done)) {
		decoded, length := decode(v.text[at:])
		if length == 0 {
			continue
		}
		if plain == nil {
			plain = v.derive(form)
		}
		plain.keep(done, at)
		done = at + length
		if decoded != "" {
			plain.put(at, done, []byte(decoded)...)
		}
	}
	if plain != nil {
		plain.keep(done, len(v.text))
	}
	return plain
}

// index returns the first offset of a byte from an offset on, or -1.
func index(text []byte, c byte, from int) int {
	if at := bytes.IndexByte(text[from:], c); at >= 0 {
		return from + at
	}
	return -1
}

// number reads so many digits from an offset on.
func number(text []byte, at, digits, base int) (value int, ok bool) {
	if at+digits > len(text) {
		return 0, false
	}
	for _, c := range text[at : at+digits] {
		n := int(c - '0')
		if !digit(c) {
			n = int(c|0x20) - 'a' + 10
		}
		if !alphanumeric(c) || n >= base {
			return 0, false
		}
		value = value*base + n
	}
	return value, true
}

func oneByte(value int) string { return string([]byte{byte(value)}) }

func backslashEscape(text []byte) (string, int) {
	if len(text) < 2 {
		return "", 0
	}
	c := text[1]
	if value, ok := number(text, 2, 4, 16); ok && c == 'u' {
		return string(rune(value)), 6
	}
	if value, ok := number(text, 2, 2, 16); ok && c == 'x' {
		return oneByte(value), 4
	}
	if value, ok := number(text, 1, 3, 8); ok && value < 256 {
		return oneByte(value), 4
	}
	if i := strings.IndexByte("nrt", c); i >= 0 {
		return "\n\r\t"[i : i+1], 2
	}
	// Shells, Markdown and regular expressions escape any punctuation.
	if c >= ' ' && c < utf8.RuneSelf && !alphanumeric(c) {
		return oneByte(int(c)), 2
	}
	return "", 0
}

func percentEscape(text []byte) (string, int) {
	if value, ok := number(text, 1, 2, 16); ok {
		return oneByte(value), 3
	}
	return "", 0
}

func entity(text []byte) (string, int) {
	const longest = 20
	end := bytes.IndexByte(text[:min(len(text), longest)], ';') + 1
	decoded := html.UnescapeString(string(text[:end]))
	if utf8.RuneCountInString(decoded) != 1 {
		return "", 0
	}
	return decoded, end
}
