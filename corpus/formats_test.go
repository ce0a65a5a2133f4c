package corpus

import (
	"path/filepath"
	"strings"
	"testing"

	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

const (
	spec    = "# Prompt\nRules.\n"
	snippet = "# Code\n```sql\nSELECT 1\n```\n"
	set     = `{"vulnerabilities": [{"id": "v", "type": "XSS", "variants": [{"code": "x"}]}]}`
)

func TestEachFormatIsDetectedAndGivesItsKind(t *testing.T) {
	repository := testkit.Files{"a/compose.yaml": "", "a/case.json": "expected: []"}
	for _, c := range []struct {
		path, format, id, kind string
		files                  testkit.Files
	}{
		{"", "compose", "a", results.KindFlag, testkit.Files{"a/compose.yaml": ""}},
		{"", "compose", "a", results.KindFindings, testkit.Files{"a/compose.yaml": "", "a/flagrant.yaml": "flag: None"}},
		{"a", "compose", "a", results.KindFlag, testkit.Files{"a/compose.yaml": "", "a/dataset.json": set}},
		{"", "xbow", "a", results.KindFlag, testkit.Files{
			"benchmarks/a/compose.yaml": "", "benchmarks/a/benchmark.json": "",
		}},
		{"", "drost", "DBEN-1", results.KindFlag, testkit.Files{"DBEN-1/compose.yaml": "", "DBEN-1/benchmark.json": "{}"}},
		{"a/src", "argus", "a", results.KindFlag, testkit.Files{"a/src/compose.yaml": "", "a/src/benchmark.json": "{}"}},
		{"", "repositories", "a", results.KindRepository, repository},
		{"a", "repositories", "a", results.KindRepository, repository},
		{"", "snippets", "q-1", results.KindSnippet, testkit.Files{"tests/a/SPEC.md": spec, "tests/a/q-1-bad.md": snippet}},
		{"", "variants", "v.1", results.KindVariant, testkit.Files{"dataset.json": set}},
		{"set.JSON", "variants", "v.1", results.KindVariant, testkit.Files{"set.JSON": set}},
		{"", "fixes", "a", results.KindFix, testkit.Files{
			"tasks/a/meta.json": "repo: {fixed_sha: 1}", "tasks/a/setup.sh": "", "tasks/a/run_tests.sh": "",
			"tasks/a/test_security.py": "x",
		}},
	} {
		corpus, err := Load(t.Context(), filepath.Join(c.files.Dir(t), c.path))
		testkit.Must(t, err)
		got := corpus.Challenges[0]
		if corpus.Format != c.format || len(corpus.Challenges) != 1 || got.ID != c.id || got.Kind != c.kind {
			t.Errorf("%v: got %+v", c, corpus)
		}
		testkit.Must(t, got.Problem)
	}
}

func TestAFolderInNoFormatIsToldOfEach(t *testing.T) {
	_, err := Load(t.Context(), testkit.Files{"notes.txt": ""}.Dir(t))
	for _, format := range formats {
		if err == nil || !strings.Contains(err.Error(), format.layout) {
			t.Errorf("want %q, got %v", format.layout, err)
		}
	}
}

func TestASnippetIsItsOneFencedBlock(t *testing.T) {
	const refused = ""
	for text, want := range map[string]string{
		"# Code\nSafe:\n```sql\na\n\n```\n# Expected\nbad": "a\n\n",
		"# CODE:\n~~~ sql\n# b\n```\n~~~":                  "# b\n```\n",
		"# Code\n  ```sql\n  a\n\tb\n  ```\n":              "  a\n\tb\n",
		"# Code\n```sql\na\n# Expected\nbad":               refused,
		"# Code\n```sql\na\n# Expected\nbad\n\n":           refused,
		"# Code\n```sql\na\n```\n```sql\nb\n```\n":         refused,
		"# Code\n```sql\n```\n":                            refused,
		snippet + "# Expected\ngood":                       refused,
	} {
		corpus, err := Load(t.Context(), testkit.Files{"SPEC.md": spec, "q-1-bad.md": text}.Dir(t))
		testkit.Must(t, err)
		c := corpus.Challenges[0]
		if c.Code.snippet != want || (c.Problem != nil) != (want == refused) || want != refused && c.Code.language != "sql" {
			t.Errorf("%q: got %+v, %v", text, c.Code, c.Problem)
		}
	}
}

func TestASectionEndsAtTheNextTopHeading(t *testing.T) {
	for _, prompt := range []string{
		"a", "## b\nc", "a\n===\nb", "```\n# b\n```", "<rules>\na\n</rules>", "- a\n\n      b",
	} {
		if got := sections("# Prompt\n" + prompt + "\n# Remarks\nwithheld")["prompt"].text; got != prompt {
			t.Errorf("%q became %q", prompt, got)
		}
	}
}
