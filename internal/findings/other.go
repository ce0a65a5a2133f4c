package findings

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// other returns the members that no reader took, as the text of Finding.Other.
func (r record) other() string {
	var lines []string
	for _, m := range r.members {
		if !m.taken && !isBookkeeping(m) {
			lines = append(lines, m.nested, labelled(m.name, strings.TrimSpace(m.value)))
		}
	}
	return join("\n", lines...)
}

// otherOf is other for the members that a struct had no field for.
func otherOf(object jsontext.Value) string { return parseRecord(string(object)).other() }

// isBookkeeping reports whether a member only tells one record from another. It says
// nothing of the weakness, and would make the copies of a finding differ.
func isBookkeeping(m member) bool {
	switch m.key {
	case "id", "guid", "uuid", "correlationguid", "serialnumber", "timestamp":
		return m.nested == "" && len(m.value) <= 40
	case "fingerprints", "partialfingerprints", "templateencoded":
		return true
	}
	return false
}

// nested reads a list or an object as plain lines, "key: value" or a list's bare
// element, so that its texts can be read and quoted without JSON's escapes. It also
// reports whether any of its keys is typical of a finding.
func (s stream) nested(name string) (lines string, hasFindingKey bool, err error) {
	var out strings.Builder
	// keys are those that lead to the next value. They are written only if it is not empty.
	type key struct {
		name  string
		depth int
	}
	keys := []key{{name, s.StackDepth()}}
	for depth := s.StackDepth(); ; {
		token, err := s.ReadToken()
		if err != nil || s.StackDepth() == depth {
			return strings.TrimSuffix(out.String(), "\n"), hasFindingKey, err
		}
		if strings.ContainsRune("{[]}n", rune(token.Kind())) {
			continue
		}
		text := token.String()
		container, position := s.StackIndex(s.StackDepth())
		isKey := container == '{' && position%2 == 1
		// Drop the keys whose values have ended with no text.
		open := s.StackDepth()
		if isKey {
			open--
		}
		for len(keys) > 0 && keys[len(keys)-1].depth > open {
			keys = keys[:len(keys)-1]
		}
		if isKey {
			keys = append(keys, key{text, s.StackDepth()})
			hasFindingKey = hasFindingKey || isFindingKey(text)
		} else if hasText(text) {
			for _, k := range keys {
				out.WriteString(k.name + ": ")
			}
			keys = keys[:0]
			out.WriteString(text)
			out.WriteByte('\n')
		}
	}
}

func isFindingKey(key string) bool {
	return strings.EqualFold(key, "title") || strings.EqualFold(key, "severity") || strings.EqualFold(key, "findings")
}

// hasSentence reports whether any line of a finding has a few words. That tells a
// finding under unknown keys from a record such as {"event": "done"}.
func hasSentence(f Finding) bool {
	for _, text := range f.Texts() {
		for line := range strings.Lines(*text) {
			// Chinese and Japanese have no spaces to count.
			if strings.Count(line, " ") >= 3 || len(line) > 60 {
				return true
			}
		}
	}
	return false
}
