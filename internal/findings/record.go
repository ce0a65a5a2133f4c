package findings

import (
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// A record is one JSON object with its values as text. Reading objects this way
// lets the format be decided after the keys have been seen, in any order.
type record struct {
	members []member
	// hiding names a skipped member that seems to hold findings.
	hiding string
}

type member struct {
	// key is folded: "CWE-ID", "cwe_id" and "cweId" are all "cweid".
	key   string
	kind  jsontext.Kind
	value string
}

func fold(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, key)
}

// record reads an object. Each member is first offered to claim, if there is
// one, which may consume it. What was read before an error is returned with it.
func (s stream) record(claim func(key string, sofar record) (bool, error)) (record, error) {
	rec := record{members: make([]member, 0, 12)}
	err := s.members(func(name string) (err error) {
		m := member{key: fold(name), kind: s.PeekKind()}
		if claim != nil {
			if claimed, err := claim(m.key, rec); claimed || err != nil {
				rec.members = append(rec.members, m)
				return err
			}
		}
		if (m.kind == '{' || m.kind == '[') && !keptWhole(m.key) {
			var suspect bool
			suspect, err = s.skip()
			if suspect {
				rec.hiding = name
			}
		} else {
			m.value, err = s.text()
		}
		rec.members = append(rec.members, m)
		return err
	})
	return rec, err
}

// keptWhole reports whether any reader uses a list or an object under this key.
// The others can be of any size, and are skipped.
func keptWhole(key string) bool {
	switch key {
	case "info", "tags", "classification", "extractedresults", "interaction", "stoppinginsight", "afplanerrors",
		"infos", "codelocations", "error":
		return true
	}
	return slices.Contains(ownKeys, key)
}

// skip passes over a list or an object, and reports whether it has the keys of a finding.
func (s stream) skip() (suspect bool, err error) {
	for depth := s.StackDepth(); ; {
		token, err := s.ReadToken()
		if err != nil || s.StackDepth() == depth {
			return suspect, err
		}
		if kind, n := s.StackIndex(s.StackDepth()); kind == '{' && n%2 == 1 && !suspect {
			key := token.String()
			suspect = strings.EqualFold(key, "title") || strings.EqualFold(key, "severity") ||
				strings.EqualFold(key, "findings")
		}
	}
}

// parseRecord reads an object that a record kept as text. It is empty for any other text.
func parseRecord(object string) record {
	if !strings.HasPrefix(object, "{") {
		return record{}
	}
	rec, _ := newStream(strings.NewReader(object)).record(nil)
	return rec
}

// find returns the member of the first key that has a value.
func (r record) find(keys ...string) member {
	for _, key := range keys {
		for _, m := range r.members {
			if m.key == key && m.value != "" {
				return m
			}
		}
	}
	return member{}
}

func (r record) first(keys ...string) string { return r.find(keys...).value }

// all returns the values of all the keys, as paragraphs.
func (r record) all(keys ...string) string {
	var values []string
	for _, key := range keys {
		if value := r.first(key); value != "" && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return paragraphs(values...)
}

// has reports whether any of the keys is there, with or without a value.
func (r record) has(keys ...string) bool {
	return slices.ContainsFunc(r.members, func(m member) bool { return slices.Contains(keys, m.key) })
}
