package scanner

import (
	"iter"
	"regexp"
	"strings"
)

const (
	quotedValue = `\\"(.*?)\\"|"((?:[^"\\]|\\.)*)"|'([^']*)'`
	wordValue   = `^(?:` + quotedValue + `|([^\s;&|"']+))`
)

// pairForms are the ways to write a name and its value. The name is matched by itself, so that a value may hold pairs.
var pairForms = []struct{ name, value *regexp.Regexp }{
	// name=value, as in a shell, a form or a query
	{regexp.MustCompile(`([\w.-]+)(?:=| = )`), regexp.MustCompile(wordValue)},
	// --name value
	{regexp.MustCompile(`(?:^|[\s"'])(--?[\w.-]+)\b`), regexp.MustCompile(`^ +` + wordValue[1:])},
	// name: value, as in a header, JSON or YAML
	{
		regexp.MustCompile(`(?:-H|^|["'=]|[\n{,] *)([\w.-]+)(?:\\?["'] *)?:`),
		regexp.MustCompile(`^ *(?:` + quotedValue + `|([^\s"'{\[][^"'\n]*))`),
	},
}

var (
	// scheme matches the word before the credential in an Authorization header.
	scheme = regexp.MustCompile(`^(?i:bearer|basic|token) +`)
	// nextPair matches what follows a value without quotes in a list of pairs.
	nextPair = regexp.MustCompile(`, *[\w.-]+[=:].*|[, ]+$| *\}+$`)
)

// pairs yields the names and values in any text, such as an argument, a script for a shell or a variable's value.
func pairs(text string) iter.Seq2[string, string] {
	// longestValue keeps the time linear in a text that is one long chain of names.
	const longestValue = 4096
	return func(yield func(name, value string) bool) {
		for _, form := range pairForms {
			for _, at := range form.name.FindAllStringSubmatchIndex(text, -1) {
				rest := text[at[1]:]
				groups := form.value.FindStringSubmatch(rest[:min(len(rest), longestValue)])
				if groups == nil {
					continue
				}
				quoted, bare := strings.Join(groups[1:4], ""), nextPair.ReplaceAllString(groups[4], "")
				if !yield(text[at[2]:at[3]], scheme.ReplaceAllString(quoted+bare, "")) {
					return
				}
			}
		}
	}
}
