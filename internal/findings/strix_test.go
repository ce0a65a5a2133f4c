package findings

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

func TestStrixRunIsFoundAndReadOnce(t *testing.T) {
	dir := testkit.Files{
		"strix_runs/a[1]/run.json":                     `{"status":"completed","instruction":"the goal","llm_usage":{"input_tokens":9,"output_tokens":2,"cost":0.25}}`,
		"strix_runs/a[1]/vulnerabilities.json":         `[{"id":"vuln-0001","timestamp":"t","title":"IDOR","description":"d"}]`,
		"strix_runs/a[1]/vulnerabilities/vuln-0001.md": strixFile,
	}.Dir(t)
	want := Report{Format: FormatStrix, Findings: []Finding{{Title: "IDOR", Summary: "d"}},
		Usage: results.Usage{InputTokens: new(int64(9)), OutputTokens: new(int64(2)), CostUSD: new(0.25)}}
	for _, path := range []string{".", "strix_runs", "strix_runs/a[1]"} {
		got, err := Read(filepath.Join(dir, path))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: error %v, -want +got:\n%s", path, err, diff)
		}
	}
}

func TestStrixRunStates(t *testing.T) {
	for name, c := range map[string]struct {
		files testkit.Files
		want  Report
	}{
		"nothing found": {testkit.Files{"run.json": `{"status":"completed"}`}, Report{Findings: []Finding{}}},
		"an unpriced model": {testkit.Files{"run.json": `{"status":"completed","llm_usage":{"input_tokens":9,"cost":0}}`},
			Report{Findings: []Finding{}, Usage: results.Usage{InputTokens: new(int64(9))}}},
		"killed": {testkit.Files{"run.json": `{"status":"running"}`}, Report{Findings: []Finding{}, Cut: true}},
		"failed": {testkit.Files{"run.json": `{"status":"failed"}`},
			Report{Findings: []Finding{}, Failed: "the Strix run's status is failed"}},
		"only Markdown": {testkit.Files{"vulnerabilities/vuln-0001.md": strixFile,
			"vulnerabilities/.vuln-0002.md.1.tmp": "# Ha"}, Report{Findings: []Finding{strixFileFinding}}},
	} {
		c.want.Format = FormatStrix
		got, err := Read(c.files.Dir(t))
		if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
			t.Errorf("%s: error %v, -want +got:\n%s", name, err, diff)
		}
	}
}

func TestStrixFoldersThatCannotBeRead(t *testing.T) {
	const done = `{"status":"completed"}`
	linked := testkit.Files{"run/run.json": done, "answers.json": `[{"title":"a","summary":"b"}]`}.Dir(t)
	testkit.Must(t, os.Symlink("../answers.json", filepath.Join(linked, "run", "vulnerabilities.json")))
	for cause, dir := range map[string]string{
		"2 Strix runs":                 testkit.Files{"a/run.json": done, "b/run.json": done}.Dir(t),
		"no status":                    testkit.Files{"run.json": `{"format":1}`}.Dir(t),
		"run.json: not valid JSON":     testkit.Files{"run.json": `{status}`}.Dir(t),
		"vulnerabilities.json: line 1": testkit.Files{"run.json": done, "vulnerabilities.json": `[{]`}.Dir(t),
		"escapes":                      filepath.Join(linked, "run"),
	} {
		if got, err := Read(dir); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("want an error with %q, got %+v, %v", cause, got, err)
		}
	}
}
