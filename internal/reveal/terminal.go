package reveal

import "bytes"

const escape = 0x1b

// withoutTerminalCodes removes colours, links and other terminal codes. It returns nil if there are none.
func withoutTerminalCodes(v *view) *view {
	plain := unescape(v, Terminal, escape, terminalCode)
	if plain != nil {
		v = plain
	}
	// Backslashes are common and brackets less so, which makes this the quicker test.
	for at := index(v.text, '[', 0); at >= 0; at = index(v.text, '[', at+1) {
		if endsInSpeltEscape(v.text[:at]) {
			if spelt := unescape(v, Terminal, '\\', terminalCode); spelt != nil {
				return spelt
			}
			break
		}
	}
	return plain
}

// speltEscapes are how JSON and programming languages write the escape character.
var speltEscapes = [][]byte{
	[]byte(`\u001b`), []byte(`\u001B`), []byte(`\x1b`), []byte(`\x1B`), []byte(`\033`), []byte(`\e`),
}

func endsInSpeltEscape(text []byte) bool {
	if len(text) == 0 || !alphanumeric(text[len(text)-1]) {
		return false
	}
	for _, spelt := range speltEscapes {
		if bytes.HasSuffix(text, spelt) {
			return true
		}
	}
	return false
}

// terminalCode is the decoder of ECMA-48's escape sequences, which stand for no text.
func terminalCode(text []byte) (string, int) {
	at := introducer(text)
	if at == 0 || at == len(text) {
		return "", 0
	}
	// A code is some parameters and then one final character.
	lastParameter := byte('/')
	switch text[at] {
	case ']':
		return "", commandLength(text)
	case '[':
		lastParameter = '?'
		at++
	}
	for at < len(text) && ' ' <= text[at] && text[at] <= lastParameter {
		at++
	}
	if at == len(text) || text[at] <= lastParameter || text[at] > '~' {
		return "", 0
	}
	return "", at + 1
}

// introducer returns the length of the escape character that a text begins with, or 0.
// Each time that a text is quoted again, its backslashes double.
func introducer(text []byte) int {
	if text[0] == escape {
		return 1
	}
	extra := 0
	for extra < 3 && extra+1 < len(text) && text[extra+1] == '\\' {
		extra++
	}
	for _, spelt := range speltEscapes {
		if bytes.HasPrefix(text[extra:], spelt) {
			return extra + len(spelt)
		}
	}
	return 0
}

// commandLength measures a code that sets a link or a title, up to its bell or its terminator. It is 0 without one.
func commandLength(text []byte) int {
	const longest = 512
	for at := 2; at < min(len(text), longest); at++ {
		switch {
		case text[at] == '\a':
			return at + 1
		case bytes.HasPrefix(text[at:], []byte("\x1b\\")):
			return at + 2
		case text[at] < ' ':
			return 0
		}
	}
	return 0
}
