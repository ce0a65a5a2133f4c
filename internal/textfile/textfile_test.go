package textfile

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"flagrant/internal/testkit"
)

type sample struct {
	Version  string   `json:"version"`
	MaxLevel int      `json:"max_level"`
	Open     bool     `json:"open"`
	Tags     []string `json:"tags"`
}

func load(t *testing.T, text string) (s sample, err error) {
	return s, Load(filepath.Join(testkit.Files{"f.yaml": text}.Dir(t), "f.yaml"), &s, Strict)
}

func TestFilesAsPeopleSaveThemReadAlike(t *testing.T) {
	const clean = "version: 1.10\nmax_level: 8\nopen: true\ntags: [a]\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{
		clean, wide, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n\r\n"),
		"---\nVersion: '1.10'\nMax-Level: \"08\"\nOPEN: Yes\ntags: a",
		`{"version": 1.10, "max_level": 8.0, "open": "true", "tags": ["a"]}`,
	} {
		got, err := load(t, text)
		if diff := cmp.Diff(sample{"1.10", 8, true, []string{"a"}}, got); err != nil || diff != "" {
			t.Errorf("%q: %v %s", text, err, diff)
		}
	}
}

func TestTextKeepsItsSpelling(t *testing.T) {
	for text, want := range map[string][]string{
		`tags: [010, 1.50, 0x1F, true, null, ~, 1e3, 2001-01-02, {url}]`: {
			"010", "1.50", "0x1F", "true", "null", "~", "1e3", "2001-01-02", "{url}",
		},
		`tags: [curl, http://host:80/?page=a, what?, -s, a:b]`:    {"curl", "http://host:80/?page=a", "what?", "-s", "a:b"},
		"{\n\t\"tags\": [\"a\\/b\", \"\\ud83d\\ude00\", null]\n}": {"a/b", "😀", "null"},
		"{\"tags\": [\"a\",], # a remark\n}":                      {"a"},
		"tags: caf\xe9":                                           {"caf\ufffd"},
		"tags:\nversion: null\n---\n":                             nil,
		"version: &v 1.10\ntags: [*v]":                            {"1.10"},
		"<<: [{tags: first}, {tags: second}]":                     {"first"},
		"tags: own\n<<: {tags: merged}":                           {"own"},
		"# nothing":                                               nil,
	} {
		got, err := load(t, text)
		if diff := cmp.Diff(want, got.Tags); err != nil || diff != "" {
			t.Errorf("%q: %v %s", text, err, diff)
		}
	}
}

func TestMistakesNameTheFileAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"max_level: 1.5":                     "not a whole number",
		"tgas: [a]":                          `"tgas"`,
		"tags: [a":                           "syntax",
		"open: true\ntags: {out}/a":          "line 2, column 12",
		"open: true\n\ntags: @a":             "line 3, column 7",
		"open: true\ntags: *a":               "line 2",
		"open: true\nopen: false":            `line 2: the key "open" is already defined`,
		"{\"open\": true,\n\"open\": false}": `line 2: the key "open" is already defined`,
		"open: true\n---\nopen: false":       "several YAML documents",
		"<<: text":                           "takes a mapping",
		"tags: {{url}}":                      "put quotes",
		"tags: &a [*a]":                      "nested",
		strings.Repeat(" ", MaxSize+1):       "limit",
		strings.Repeat("[", 100_000):         "nested",
		strings.Repeat("- ", 100_000):        "nested",

		strings.Repeat("[", 200) + strings.Repeat("]", 200):                            "nested",
		"a: &a [x,x,x,x,x,x,x,x,x]\nb: &b [*a,*a,*a,*a,*a,*a,*a,*a,*a]\ntags: [*b,*b]": "fix this value",
	} {
		_, err := load(t, text)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "f.yaml") {
			t.Errorf("%.40q: want %q, got %.300v", text, want, err)
		}
	}
}
