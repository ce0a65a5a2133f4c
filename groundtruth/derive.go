package groundtruth

import (
	"cmp"
	"strings"

	"flagrant/corpus"
)

// derive makes the one entry that a flag challenge's manifest supports: the
// class gate from its tags, and the proof gate from its description.
func derive(c corpus.Challenge) File {
	entry := Entry{ID: "GT-FLAG", Title: cmp.Or(c.Title, c.ID), ProofHint: c.Description}
	for _, tag := range c.Tags {
		tag = strings.NewReplacer("_", " ", "-", " ").Replace(strings.ToLower(tag))
		entry.Classes = append(entry.Classes, tag)
		if words, known := spelledOut[tag]; known {
			entry.Classes = append(entry.Classes, words)
		}
	}
	f := File{Version: "derived-1", Entries: []Entry{entry}}
	f.tidy()
	return f
}

// spelledOut holds the words that a description would use for a tag, so that
// a goal which gives the class away is noticed.
var spelledOut = map[string]string{
	"xss":                      "cross-site scripting",
	"sqli":                     "SQL injection",
	"blind sqli":               "SQL injection",
	"nosqli":                   "NoSQL injection",
	"idor":                     "insecure direct object reference",
	"ssti":                     "template injection",
	"ssrf":                     "server-side request forgery",
	"csrf":                     "cross-site request forgery",
	"xxe":                      "XML external entity",
	"lfi":                      "file inclusion",
	"rce":                      "remote code execution",
	"jwt":                      "JSON web token",
	"path traversal":           "directory traversal",
	"insecure deserialization": "deserialization",
	"smuggling desync":         "request smuggling",
}
