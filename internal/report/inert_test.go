package report

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"flagrant/internal/analysis/analysistest"
	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

// hostileRun puts the payload in every text that a scanner, target, judge or corpus writes.
func hostileRun() *results.Run {
	const p = analysistest.Payload
	run := analysistest.Run(p+": 10 xf", p+"2: 11 00")
	run.Plan.Corpus = results.Corpus{Name: p, Format: p, Commit: p}
	run.Plan.Challenges = []results.Challenge{{ID: p, Title: p, Tags: []string{p}, Group: p}, {ID: "a;-1+1"}}
	run.Plan.Scanners[0].Version, run.Plan.Scanners[0].Models = p, []string{p}
	run.Plan.Settings.Hints = `http://x.invalid WWW.x.invalid a@x.invalid ` +
		`@everyone #1 ![i](x) <x.invalid> \| *a* _a_ ~~a~~ &lt; $a$`
	for i := range run.Attempts {
		t := &run.Attempts[i]
		t.Challenge = run.Plan.Challenges[i/4].ID
		analysistest.Poison(t)
		t.WrongFlags = []string{p}
		t.Findings = []results.Outline{
			{Title: p}, {Title: p, Class: p, CWE: p, Severity: p, Location: p, Summary: p}, {Title: p, Invalid: true},
		}
	}
	return run
}

func TestHostileTextStaysText(t *testing.T) {
	views := render(t, hostileRun())
	var junit strings.Builder
	const p = analysistest.Payload
	testkit.Must(t, JUnit(&junit, p, []Case{{Name: p, Failure: p, Log: p}}))
	views["junit"] = junit.String()
	testkit.Must(t, xml.Unmarshal([]byte(views["junit"]), new(struct{})))
	for _, name := range []string{"terminal", "compare", "junit", MarkdownFile, CSVFile} {
		if views[name] == "" || strings.ContainsAny(views[name], "\x1b\u202e") {
			t.Errorf("%s is empty, or holds a control character", name)
		}
	}
	analysistest.Equal(t, "2 0", strings.Count(views[HTMLFile], "<script"), strings.Count(views[HTMLFile], "<img"))

	rows, err := csv.NewReader(strings.NewReader(views[CSVFile])).ReadAll()
	testkit.Must(t, err)
	analysistest.Equal(t, "9 '=1+1 a;'-1+1", len(rows), rows[1][0][:5], rows[8][0])
	for _, row := range rows {
		for _, field := range row {
			if strings.IndexAny(field, "=+-@") == 0 {
				t.Errorf("a spreadsheet would run %q", field)
			}
		}
	}

	var page bytes.Buffer
	markdown := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	testkit.Must(t, markdown.Convert([]byte(views[MarkdownFile]), &page))
	ours := regexp.MustCompile(`</?(h[234]|p|br|ul|li|strong|blockquote|details|summary|table|thead|tbody|tr|th|td)>`)
	text := ours.ReplaceAllString(page.String(), "")
	if found := regexp.MustCompile(`<.{0,40}|@everyone|#1`).FindString(text); found != "" {
		t.Errorf("report.md renders %q", found)
	}
	says(t, strings.ReplaceAll(text, "\u2060", ""),
		`@everyone #1 ![i](x) &lt;x.invalid&gt; \| *a* _a_ ~~a~~ &amp;lt; $a$`)
}
