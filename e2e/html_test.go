package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"flagrant/internal/analysis/analysistest"
	"flagrant/internal/findings"
	"flagrant/internal/report"
	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

// htmlHostileRun puts the payload in every text that a scanner, target, judge or corpus writes.
func htmlHostileRun() *storedRun {
	const p = analysistest.Payload
	run := newStoredRun(p+": 10 xf", p+"2: 11 00")
	run.plan.Corpus = results.Corpus{Name: p, Format: p, Commit: p}
	run.plan.Challenges[0] = results.Challenge{ID: p, Title: p, Tags: []string{p}, Group: p}
	run.plan.Challenges[1].ID = "__proto__"
	run.plan.Scanners[0].Version, run.plan.Scanners[0].Models = p, []string{p}
	run.edit = func(t *results.Trial, list *[]findings.Finding) {
		analysistest.Poison(t)
		hostile := findings.Finding{Title: p, Class: p, CWE: p, Severity: p, Location: p, Summary: p}
		*list = append(*list, hostile, findings.Finding{Title: p},
			findings.Finding{Title: strings.Repeat("W", 5000), Summary: "flag{<b>x</b>}"})
		(*list)[0].Proof += p
	}
	return run
}

func htmlPage(tb testing.TB, run *storedRun) string {
	tb.Helper()
	cli := testkit.NewCLI(tb)
	dir := run.write(tb, cli, "run")
	cli.Run("report", "run").Exits(0)
	return filepath.Join(dir, report.HTMLFile)
}

func TestHostileTextStaysTextInWhatTheCommandsPrint(t *testing.T) {
	cli := testkit.NewCLI(t)
	htmlHostileRun().write(t, cli, "run")
	// No judge made the grades, so verify names every trial.
	for _, c := range []struct {
		command string
		code    int
	}{{"report", 0}, {"compare", 0}, {"verify", 3}} {
		if strings.ContainsAny(cli.Run(c.command, "run").Exits(c.code).Says("hacked").Stdout, "\x1b\u202e") {
			t.Errorf("%s prints a control character", c.command)
		}
	}
}

func TestHTMLInChromium(t *testing.T) {
	b := newHTMLBrowser(t)
	want := func(expression, value string) {
		t.Helper()
		if got := b.eval(expression); got != value {
			t.Errorf("%s is %q, want %q", expression, got, value)
		}
	}
	const fitsTheWidth = `document.documentElement.scrollWidth <= innerWidth`
	const gridRows = `[...document.querySelectorAll('#grid tbody th')].map(th => th.firstChild.data)`
	enter := func(id, value, event string) {
		b.eval(fmt.Sprintf(`Object.assign(document.getElementById(%q), {value: %q}).dispatchEvent(new Event(%q))`, id,
			value, event))
	}

	b.display(1280, 800, "light")
	b.open(htmlPage(t, storedSweep(20, 3)))
	want(`[...document.querySelectorAll('.verdict, .score, .card.invalid')].map(e => e.getBoundingClientRect().bottom < innerHeight)`, "true,true,true,true")
	want(`document.querySelectorAll('button.square').length`, "120")
	want(`getComputedStyle(document.body).backgroundColor`, "rgb(247, 247, 244)")

	b.eval(`document.querySelector('#grid thead th:last-child button').focus()`)
	b.press("Tab", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight", "ArrowRight", "ArrowRight", "Enter")
	for _, text := range []string{
		"c04: captured", "agent-1.5, replicate 1", "Timeline", "findings.json at byte", "SQL injection in search",
		"It names the same weakness.",
	} {
		want(fmt.Sprintf(`document.querySelector('dialog[open]').innerText.includes(%q)`, text), "true")
	}
	b.press("Escape")
	want(`document.activeElement.ariaLabel`, "c04, agent-1.5, replicate 1: captured")

	enter("filter", "IDOR", "input")
	b.eval(`[1, 2].map(() => document.querySelector('#grid thead button').click())`)
	want(gridRows, "c20,c18,c16,c14,c12,c10,c08,c06,c04,c02")
	enter("filter", "c14", "input")
	enter("show", "trouble", "change")
	want(gridRows, "c14")
	enter("show", "always", "change")
	want(gridRows, "")

	enter("show", "all", "change")
	b.display(360, 740, "dark")
	want(`new Set([...document.querySelectorAll('#grid .square')].map(square => square.getBoundingClientRect().top)).size`, "1")
	want(fitsTheWidth, "true")
	want(`getComputedStyle(document.body).backgroundColor`, "rgb(18, 20, 23)")

	hostile := htmlPage(t, htmlHostileRun())
	b.open(hostile)
	want(fitsTheWidth, "true")
	// The page must be safe without its policy too.
	b.call("Page.setBypassCSP", htmlParams{"enabled": true}, nil)
	b.open(hostile)
	want(`[...document.querySelectorAll('button.square')].map(square => {
		square.click();
		const shown = document.querySelector('dialog[open]');
		const inert = shown.textContent.includes('<img src=x') &&
			!/[\x1b\u202e]/.test(shown.textContent + document.querySelector('main').textContent);
		const elements = document.querySelectorAll('img, b, script, [onerror], a[href^=java]').length;
		shown.close();
		return inert && elements;
	})`, "2,2,2,2,2,2,2,2")
	want(`window.hacked`, "undefined")
	if len(b.complaints) > 0 {
		t.Errorf("the browser complained: %s", b.complaints)
	}

	// And the policy must stop markup that got through.
	b.call("Page.setBypassCSP", htmlParams{"enabled": false}, nil)
	page := strings.Replace(testkit.ReadFile(t, hostile), "<main>", "<main><script>hacked=1</script>", 1)
	b.open(filepath.Join(testkit.Files{"page.html": page}.Dir(t), "page.html"))
	want(`[window.hacked, document.querySelectorAll('button.square').length]`, ",8")
	if !strings.Contains(strings.Join(b.complaints, ""), "Content Security Policy") {
		t.Errorf("no policy violation in %s", b.complaints)
	}
}

// BenchmarkHTML times a page from navigation to its first drawing. The target is
// under 2 s at 1,000 trials.
func BenchmarkHTML(b *testing.B) {
	browser := newHTMLBrowser(b)
	browser.display(1280, 800, "light")
	for _, trials := range []int{1000, 10000} {
		page := htmlPage(b, storedSweep(trials/10, 5))
		b.Run(fmt.Sprint(trials), func(b *testing.B) {
			for b.Loop() {
				browser.open(page)
			}
		})
	}
}
