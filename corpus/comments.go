package corpus

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
)

// A syntax is as much of a language as it takes to tell comments from strings.
type syntax struct {
	extension string
	// line starts a comment that ends with its line. It is empty for an unknown language.
	line string
	// blocks says that /* */ is a comment, and nested that it may hold another.
	blocks, nested bool
	// long quotes may span lines, and short ones may not.
	long, short []string
	// raw holds the quotes within which a backslash is an ordinary character.
	raw string
	// sql adds PostgreSQL's $tag$ quotes and E'' strings.
	sql bool
	// regexps says that /.../ is a literal.
	regexps bool
}

func syntaxOf(language string) syntax {
	c := syntax{line: "//", blocks: true, short: []string{`"`, "'"}}
	switch language = strings.ToLower(strings.TrimSpace(language)); language {
	case "sql", "postgres", "postgresql", "sqlite":
		return syntax{
			extension: ".sql", line: "--", blocks: true, nested: language != "sqlite", long: c.short, raw: `"'`, sql: true,
		}
	case "py", "python":
		return syntax{extension: ".py", line: "#", long: []string{`"""`, "'''"}, short: c.short}
	case "js", "javascript":
		c.extension, c.long, c.regexps = ".js", []string{"`"}, true
	case "ts", "typescript":
		c.extension, c.long, c.regexps = ".ts", []string{"`"}, true
	case "go":
		c.extension, c.long, c.raw = ".go", []string{"`"}, "`"
	case "c", "cpp", "java":
		c.extension, c.long = "."+language, []string{`"""`}
	default:
		return syntax{extension: ".txt"}
	}
	return c
}

// strip removes comments, and the lines and trailing space that they leave,
// since where a comment stood can give a label away too.
// It gives up on code that it would have to read many times over.
func (s syntax) strip(code string) (stripped string, ok bool) {
	const maxRereads = 16
	var out []byte
	reread := 0
	for rest := code; rest != ""; {
		if reread > maxRereads*len(code) {
			return "", false
		}
		n := s.comment(rest)
		if n == 0 {
			var closed bool
			n, closed = s.literal(out, rest)
			if !closed {
				reread += n
				n = 1
			}
			out, rest = append(out, rest[:n]...), rest[n:]
			continue
		}
		rest = strings.TrimLeft(rest[n:], " \t")
		trimmed := bytes.TrimRight(out, " \t")
		reread += len(out) - len(trimmed)
		startsLine := len(trimmed) == 0 || trimmed[len(trimmed)-1] == '\n'
		endsLine := rest == "" || rest[0] == '\n'
		switch {
		case startsLine && endsLine:
			out, rest = trimmed, strings.TrimPrefix(rest, "\n")
		case endsLine:
			out = trimmed
		case !startsLine:
			out = append(trimmed, ' ')
		}
	}
	return strings.Trim(string(out), "\n") + "\n", true
}

// comment returns the length of the comment that text starts with, if it does.
func (s syntax) comment(text string) int {
	if strings.HasPrefix(text, s.line) {
		line, _, _ := strings.Cut(text, "\n")
		return len(line)
	}
	if !s.blocks || !strings.HasPrefix(text, "/*") {
		return 0
	}
	for i, depth := 2, 1; i < len(text); i++ {
		if strings.HasPrefix(text[i:], "*/") {
			i++
			depth--
			if depth == 0 {
				return i + 1
			}
		} else if s.nested && strings.HasPrefix(text[i:], "/*") {
			i++
			depth++
		}
	}
	return len(text)
}

// literal returns the length of the string or regular expression that text starts with.
// If it starts with none that is closed, the length is how far the search went.
func (s syntax) literal(before []byte, text string) (length int, closed bool) {
	if s.regexps && text[0] == '/' && expectsValue(before) {
		return regexpLength(text)
	}
	if s.sql && text[0] == '$' {
		if after := strings.TrimLeftFunc(text[1:], unicode.IsLetter); strings.HasPrefix(after, "$") {
			return quotedLength(text, text[:len(text)-len(after)+1], false, true)
		}
	}
	starts := func(quote string) bool { return strings.HasPrefix(text, quote) }
	if i := slices.IndexFunc(s.long, starts); i >= 0 {
		escapes := !strings.Contains(s.raw, s.long[i]) || s.sql && strings.EqualFold(lastWord(before), "e")
		return quotedLength(text, s.long[i], escapes, true)
	}
	if i := slices.IndexFunc(s.short, starts); i >= 0 {
		return quotedLength(text, s.short[i], true, false)
	}
	return 0, false
}

func quotedLength(text, quote string, escapes, spansLines bool) (length int, closed bool) {
	i := len(quote)
	for ; i < len(text) && (spansLines || text[i] != '\n'); i++ {
		if escapes && text[i] == '\\' {
			i++
		} else if strings.HasPrefix(text[i:], quote) {
			return i + len(quote), true
		}
	}
	return i, false
}

func regexpLength(text string) (length int, closed bool) {
	inClass := false
	i := 1
	for ; i < len(text) && text[i] != '\n'; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			return i + 1, true
		}
	}
	return i, false
}

// expectsValue reports whether a slash after this JavaScript starts a regular expression, not a division.
func expectsValue(before []byte) bool {
	for len(before) > 0 && unicode.IsSpace(rune(before[len(before)-1])) {
		before = before[:len(before)-1]
	}
	return len(before) == 0 || strings.IndexByte("(,=:[!&|?{};>", before[len(before)-1]) >= 0 ||
		slices.Contains([]string{"return", "case", "typeof", "of", "in"}, lastWord(before))
}

func lastWord(text []byte) string {
	start := len(text)
	for start > 0 && (unicode.IsLetter(rune(text[start-1])) || text[start-1] == '_') {
		start--
	}
	return string(text[start:])
}
