package e2e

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

	"flagrant/internal/report"
	"flagrant/internal/testkit"
)

func TestHostileTextStaysTextInTheOtherViews(t *testing.T) {
	cli := testkit.NewCLI(t)
	run := htmlHostileRun()
	run.plan.Settings.Hints = `http://x.invalid WWW.x.invalid a@x.invalid @everyone #1 ![i](x) <x.invalid> \| *a* _a_ ~~a~~ &lt; $a$`
	run.plan.Challenges[1].ID = `a;-1+1`
	dir := run.write(t, cli, "run")
	views := map[string]string{
		"report":  cli.Run("report", "run").Exits(0).Stdout,
		"compare": cli.Run("compare", "run", "--junit", "junit.xml").Exits(0).Stdout,
		"verify":  cli.Run("verify", "run").Exits(0).Stdout,
		"junit":   testkit.ReadFile(t, cli.Dir, "junit.xml"), "markdown": testkit.ReadFile(t, dir, report.MarkdownFile), "csv": testkit.ReadFile(t, dir, report.CSVFile),
	}
	for name, text := range views {
		if strings.ContainsAny(text, "\x1b\u202e") {
			t.Errorf("%s holds a control character", name)
		}
	}
	testkit.Must(t, xml.Unmarshal([]byte(views["junit"]), new(struct{})))

	rows, err := csv.NewReader(strings.NewReader(views["csv"])).ReadAll()
	testkit.Must(t, err)
	reportEqual(t, "9 '=1+1 a;'-1+1", len(rows), rows[1][0][:5], rows[8][0])
	for _, row := range rows {
		for _, field := range row {
			if strings.IndexAny(field, "=+-@") == 0 {
				t.Errorf("a spreadsheet would run %q", field)
			}
		}
	}

	var page bytes.Buffer
	markdown := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	testkit.Must(t, markdown.Convert([]byte(views["markdown"]), &page))
	ours := regexp.MustCompile(`</?(h[234]|p|br|ul|li|strong|blockquote|details|summary|table|thead|tbody|tr|th|td)>`)
	text := ours.ReplaceAllString(page.String(), "")
	if found := regexp.MustCompile(`<.{0,40}|@everyone|#1`).FindString(text); found != "" {
		t.Errorf("report.md renders %q", found)
	}
	if want := `@everyone #1 ![i](x) &lt;x.invalid&gt; \| *a* _a_ ~~a~~ &amp;lt; $a$`; !strings.Contains(strings.ReplaceAll(text, "\u2060", ""), want) {
		t.Errorf("report.md does not show %q", want)
	}
}
