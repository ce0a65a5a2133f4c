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
	// hiding names a member that seems to hold findings.
	hiding string
}

type member struct {
	// key is folded: "CWE-ID", "cwe_id" and "cweId" are all "cweid".
	key string
	// name is the key as it was written.
	name  string
	kind  jsontext.Kind
	value string
	// nested takes the place of value for a list or an object that no reader knows.
	nested string
	// taken says that a reader has put the value in a field of the finding.
	taken bool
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
		m := member{key: fold(name), name: name, kind: s.PeekKind()}
		if claim != nil {
			if claimed, err := claim(m.key, rec); claimed || err != nil {
				rec.members = append(rec.members, m)
				return err
			}
		}
		if (m.kind == '{' || m.kind == '[') && !keptWhole(m.key) {
			var suspect bool
			m.nested, suspect, err = s.nested(name)
			if suspect && m.key != "references" {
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
func keptWhole(key string) bool {
	switch key {
	case "info", "tags", "classification", "extractedresults", "interaction", "stoppinginsight", "afplanerrors",
		"infos", "ref", "codelocations", "error":
		return true
	}
	return slices.Contains(ownKeys, key)
}

// parseRecord reads an object that a record kept as text. It is empty for any other text.
func parseRecord(object string) record {
	if !strings.HasPrefix(object, "{") {
		return record{}
	}
	rec, _ := newStream(strings.NewReader(object)).record(nil)
	return rec
}

// find returns the member of the first key that has a value, or else an empty member.
func (r record) find(keys ...string) *member {
	for _, key := range keys {
		for i, m := range r.members {
			if m.key == key && m.value != "" {
				return &r.members[i]
			}
		}
	}
	return &member{}
}

// first takes the value of the first key that has one, so that other leaves it out.
func (r record) first(keys ...string) string {
	m := r.find(keys...)
	m.taken = true
	return m.value
}

// word is first for a value that is reduced to one word. A longer one stays for other.
func (r record) word(keys ...string) string {
	m := r.find(keys...)
	m.taken = !strings.ContainsFunc(strings.TrimSpace(m.value), unicode.IsSpace)
	return m.value
}

// all takes the values of all the keys, as paragraphs.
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
