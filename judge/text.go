package judge

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"flagrant/internal/findings"
)

// fullText joins a finding's fields so that no quote or term can span two.
func fullText(f findings.Finding) string {
	var text strings.Builder
	for _, field := range f.Texts() {
		text.WriteString(*field + "\x00")
	}
	return text.String()
}

// fold removes differences of case, spacing and Unicode form.
func fold(text string) string {
	return strings.Join(strings.Fields(strings.ToLower(norm.NFKC.String(text))), " ")
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// quotes reports whether a quote is a passage of the text, but for case and
// spacing. The judge read the text as JSON, so it may have kept the escapes.
func quotes(quote, text string) bool {
	var unescaped string
	_ = json.Unmarshal([]byte(`"`+quote+`"`), &unescaped) // left empty if the quote is not JSON
	text = fold(text)
	return slices.ContainsFunc([]string{fold(quote), fold(unescaped)}, func(q string) bool {
		return len(q) >= 3 && !strings.Contains(q, "\x00") && strings.Contains(text, q)
	})
}

// indexTerm finds a term as whole words, or their plural, in folded text.
func indexTerm(text, term string) int {
	first, _ := utf8.DecodeRuneInString(term)
	last, _ := utf8.DecodeLastRuneInString(term)
	for from := 0; term != ""; from++ {
		at := strings.Index(text[from:], term)
		if at < 0 {
			break
		}
		from += at
		before, _ := utf8.DecodeLastRuneInString(text[:from])
		after, _ := utf8.DecodeRuneInString(strings.TrimPrefix(text[from+len(term):], "s"))
		if !joined(before, first) && !joined(last, after) {
			return from
		}
	}
	return -1
}

// joined reports whether two characters are of one word. Chinese and Japanese
// put no spaces between words, so there any place is a boundary.
func joined(a, b rune) bool {
	unspaced := func(r rune) bool { return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) }
	return inWord(a) && inWord(b) && !unspaced(a) && !unspaced(b)
}

// searchable folds a text, and adds its percent-decoded form, in which the
// words of a payload in a URL stand apart.
func searchable(text string) string {
	if !strings.ContainsAny(text, "%+") {
		return fold(text)
	}
	decoded := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '+' {
			c = ' '
		} else if c == '%' && i+2 < len(text) {
			if n, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				c, i = byte(n), i+2
			}
		}
		decoded = append(decoded, c)
	}
	return fold(text + "\x00" + string(decoded))
}

// termsIn returns the terms that a searchable text holds. A word counts towards
// one term only, so "UNION SELECT" is not also "UNION".
func termsIn(text string, terms []string) (found []string) {
	longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
	for _, term := range slices.SortedStableFunc(slices.Values(terms), longestFirst) {
		folded, rest := fold(term), text
		var blanked strings.Builder
		for at := indexTerm(rest, folded); at >= 0; at = indexTerm(rest, folded) {
			blanked.WriteString(rest[:at] + "\x00")
			rest = rest[at+len(folded):]
		}
		if blanked.Len() > 0 {
			found, text = append(found, term), blanked.String()+rest
		}
	}
	return found
}
