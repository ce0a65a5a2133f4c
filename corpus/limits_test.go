package corpus

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"flagrant/internal/testkit"
)

func variantSet(vulnerabilities, variants int, code string) string {
	variant := fmt.Sprintf(`{"code": %q, "secure": false}`, code)
	all := make([]string, vulnerabilities)
	for i := range all {
		all[i] = fmt.Sprintf(`{"id": "v%d", "type": "XSS", "variants": [%s%s]}`,
			i, strings.Repeat(variant+",", variants-1), variant)
	}
	return `{"vulnerabilities": [` + strings.Join(all, ",") + "]}"
}

func TestAVariantSetOf16MBLoads(t *testing.T) {
	set := variantSet(2000, 5, strings.Repeat("reply.send(page)\n", 90))
	corpus, err := Load(t.Context(), testkit.Files{datasetFile: set}.Dir(t))
	testkit.Must(t, err)
	if len(set) < 16e6 || len(corpus.Challenges) != 10_000 {
		t.Errorf("%d bytes gave %d challenges", len(set), len(corpus.Challenges))
	}
}

// It should take under two seconds and 500 MB.
func BenchmarkTheLargestVariantSet(b *testing.B) {
	dir := testkit.Files{datasetFile: variantSet(maxVariants/5, 5, strings.Repeat("reply.send(page)\n", 8))}.Dir(b)
	for b.Loop() {
		_, err := Load(b.Context(), dir)
		testkit.Must(b, err)
	}
}

func TestACostlyChallengeGetsAShortProblemAndStopsNoOther(t *testing.T) {
	merges := "a0: &a0 {k: v}\n"
	for i := range 30 {
		merges += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d, *a%[2]d]}\n", i+1, i)
	}
	for want, files := range map[string]testkit.Files{
		"100000 values": {"a/flagrant.yaml": merges, "b/compose.yaml": ""},
		"whole number":  {"a/benchmark.json": "level: " + strings.Repeat("x", 1e6), "b/compose.yaml": ""},
		"1 MiB":         {"SPEC.md": spec, "a-1-bad.md": strings.Repeat("# a\n", 1e6), "b-1-bad.md": snippet},
		"never closed": {
			"SPEC.md": spec, "a-1-bad.md": "# Code\n```js\n" + strings.Repeat("(/[", 3e5) + "\n```", "b-1-bad.md": snippet,
		},
		"500 expected": {
			"a/case.json": "expected: [" + strings.Repeat("{},", 501) + "]", "b/case.json": "expected: []", "b/app.js": "",
		},
	} {
		corpus, err := Load(t.Context(), files.Dir(t))
		testkit.Must(t, err)
		testkit.Must(t, corpus.Vary(Variant{}))
		testkit.Must(t, corpus.Challenges[1].Problem)
		if got := fmt.Sprint(corpus.Challenges[0].Problem); !strings.Contains(got, want) || len(got) > 2500 {
			t.Errorf("want %q, got %.300s", want, got)
		}
	}
}

func TestAVariantSetOverALimitIsRefused(t *testing.T) {
	for want, text := range map[string]string{
		"100000 variants": strings.Replace(set, `{"code": "x"}`, "{}"+strings.Repeat(",{}", maxVariants), 1),
		"200 bytes":       strings.Replace(set, "XSS", strings.Repeat("x", 201), 1),
		"100 aliases":     strings.Replace(set, `"id"`, `"aliases": [1`+strings.Repeat(",1", 100)+`], "id"`, 1),
		"two challenges":  strings.Replace(set, `{"code": "x"}`, `{"id": "a"}, {"id": "a"}`, 1),
	} {
		_, err := Load(t.Context(), filepath.Join(testkit.Files{"s.json": text}.Dir(t), "s.json"))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %.300v", want, err)
		}
	}
}
