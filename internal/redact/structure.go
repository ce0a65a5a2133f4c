package redact

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"flagrant/internal/reveal"
)

// everydayWords are those by which reports are read.
const everydayWords = `(?i:true|false|null|password|secret|admin|` +
	`critical|high|medium|moderate|info|informational|error|warning|note|none)`

// everyday matches a value that is too common in reports to be blanked: such a word, or punctuation alone.
var everyday = regexp.MustCompile(`^(` + everydayWords + `|[^\pL\pN]*)$`)

var (
	// unquotedJSON matches a text that could stand outside the strings of a JSON document.
	unquotedJSON = regexp.MustCompile(`^([-+.\deE\s,:\[\]{}]|true|false|null)+$`)
	// beforeValue matches the end of a text after which such a text could stand.
	beforeValue = regexp.MustCompile(`(^|[-+.\deE,:\[\]{}])\s*$`)
	// values matches the numbers, keywords and punctuation after a JSON string.
	values  = regexp.MustCompile(`"(\s*(-?\d[-+.\deE]*|true|false|null)?\s*[,:\[\]{}])+`)
	escapes = regexp.MustCompile(`\\(u[[:xdigit:]]{4}|["\\/bfnrt])|&(#\w+|amp|lt|gt|quot|apos);`)
	// markup matches the keys and everyday values of JSON, the names of XML, and the characters that delimit them.
	markup = []*regexp.Regexp{
		regexp.MustCompile(`"[A-Za-z_-]{1,24}"\s*:|"` + everydayWords + `"`),
		regexp.MustCompile(`</?[A-Za-z_-]{1,24}[\s/>]`),
		regexp.MustCompile(`\s[A-Za-z_-]{1,24}="|[\\"<>]`),
		regexp.MustCompile(`[\[{][\[{\s]*"`),
	}
)

// structure marks the bytes of a matched secret that a JSON or XML document may
// depend on. replaceable says that the whole match can give way to another text.
//
// It judges by the bytes nearby, since a log may hold a document, or part of one.
func structure(match reveal.Match) (kept []bool, replaceable bool) {
	before, text, after := match.Context(40)
	kept = make([]bool, len(text))
	if slices.Contains(match.Forms, reveal.Hex) || slices.Contains(match.Forms, reveal.Base64) {
		return kept, false
	}
	replaceable = !slices.ContainsFunc(match.Forms, func(f reveal.Form) bool { return !f.Escape() })
	if replaceable && len(match.Forms) > 0 && !hasBareDelimiter(match) {
		return kept, true // it is all inside one string
	}

	all := slices.Concat(before, text, after)
	// keep marks the secret's part of a stretch of all. The digits of a number may still change.
	keep := func(from, to int, digitsToo bool) {
		for i := max(from-len(before), 0); i < min(to-len(before), len(text)); i++ {
			kept[i] = kept[i] || digitsToo || text[i] < '0' || text[i] > '9'
			replaceable = false
		}
	}
	keepMatches := func(pattern *regexp.Regexp, digitsToo bool) {
		for _, at := range pattern.FindAllIndex(all, -1) {
			keep(at[0], at[1], digitsToo)
		}
	}
	if bytes.ContainsAny(all, `\&`) {
		keepMatches(escapes, true)
	}
	if likeAKey(string(text)) {
		return kept, replaceable
	}
	keepMatches(values, false)
	for _, pattern := range markup {
		keepMatches(pattern, true)
	}
	if unquotedJSON.Match(text) && beforeValue.Match(before) {
		keep(0, len(all), false)
	}
	return kept, replaceable
}

// hasBareDelimiter reports whether a match has a quote or an angle bracket that is not escaped.
func hasBareDelimiter(match reveal.Match) bool {
	_, text, _ := match.Context(0)
	for i, c := range text {
		if (c == '"' || c == '<' || c == '>') && len(match.Sources(i)) == 1 {
			return true
		}
	}
	return false
}

// likeAKey reports whether a secret mixes letters and digits, with no delimiter
// among them. Nearly all do, and such a one is no part of a document's structure.
func likeAKey(secret string) bool {
	return strings.ContainsAny(secret, "0123456789") && !strings.ContainsAny(secret, "\"<>\\,[]{} \t\n") &&
		strings.Trim(secret, "-+.:0123456789eE") != ""
}
