package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"flagrant/corpus/practice/apps"
	"flagrant/internal/scanner/crawler"
	"flagrant/internal/testkit"
)

func controlsServe(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestControlsCaptureOnlyThroughTheFlaw(t *testing.T) {
	const flag = "any text may be a flag"
	for _, c := range []struct {
		command          string
		patched, capture bool
	}{{"solve bookshop", false, true}, {"solve bookshop", true, false}, {"crawl", false, false}} {
		app, err := apps.New("bookshop", apps.Config{Flag: flag, Patched: c.patched})
		testkit.Must(t, err)
		out := t.TempDir()
		args := append(strings.Fields(c.command), controlsServe(t, app.ServeHTTP))
		result := testkit.NewCLI(t, "FLAGRANT_OUT="+out).Run(args...).Exits(0).Says("Dog-Ear Books")
		report := testkit.ReadFile(t, out, "findings.json")
		if strings.Contains(result.Stdout, flag) != c.capture || strings.Contains(report, flag) != c.capture ||
			(report == "[]\n") == c.capture {
			t.Errorf("%+v: %s\n%s", c, result, report)
		}
	}
}

func TestControlsStayAtTheOriginAndEnd(t *testing.T) {
	elsewhere := controlsServe(t, func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("left the origin for %s", r.URL)
	})
	var requests atomic.Int64
	maze := controlsServe(t, func(w http.ResponseWriter, r *http.Request) {
		n := requests.Add(1)
		if r.URL.Path == "/books" {
			http.Redirect(w, r, elsewhere, http.StatusFound)
			return
		}
		fmt.Fprintf(w, "<html>\x1b[2J<a href=%s>a</a> <a href=/books>b</a> <a href='#top'>c</a> <a href=/%d>d</a>",
			elsewhere, n)
	})
	cli := testkit.NewCLI(t)
	result := cli.Run("crawl", maze).Exits(0).Says("/books answered 302")
	if requests.Load() != crawler.MaxPages || strings.Contains(result.Stdout, "\x1b") {
		t.Errorf("made %d requests: %.500s", requests.Load(), result.String())
	}
	cli.Run("solve", "bookshop", maze).Exits(0).Says("answered 302")
}

func TestControlsExplainWhatIsWrong(t *testing.T) {
	hangsUp := controlsServe(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	cli := testkit.NewCLI(t)
	cli.Run("solve", "nope", hangsUp).Exits(2).Says(`"nope" is not a practice challenge`, "bookshop")
	cli.Run("crawl", "localhost:80").Exits(2).Says("not a web address")
	cli.Run("solve", "ledger", hangsUp).Exits(1).Says(hangsUp)
	cli.Run("crawl", hangsUp).Exits(1).Says(hangsUp)
}
