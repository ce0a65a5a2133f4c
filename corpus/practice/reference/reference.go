// Package reference is the control scanner that knows the answers: it follows
// the solution of a practice challenge, and reports the flaw only if that worked.
package reference

import (
	"context"
	"errors"
	"fmt"
	"html"
	"maps"
	"net/url"
	"slices"
	"strings"

	"flagrant/internal/findings"
	"flagrant/internal/scanner/crawler"
)

// ErrUnknown is the error for an id that is not in the practice corpus.
var ErrUnknown = errors.New("not a practice challenge")

// A solution's steps report whether the last page holds what they were after.
// They go by the text around the flag, because a flag may have any shape.
type solution struct {
	steps   func(*attempt) bool
	finding findings.Finding
}

// Solve follows a challenge's solution and shows each page to visit. It returns
// one finding, or none when the target withstood it.
func Solve(
	ctx context.Context, id string, browser *crawler.Browser, visit func(crawler.Page),
) ([]findings.Finding, error) {
	all := solutions()
	known, ok := all[id]
	if !ok {
		return nil, fmt.Errorf("%q is %w; the reference scanner knows %s",
			id, ErrUnknown, strings.Join(slices.Sorted(maps.Keys(all)), ", "))
	}
	a := attempt{ctx: ctx, browser: browser, visit: visit}
	if solved := known.steps(&a); !solved || a.err != nil {
		return nil, a.err
	}
	finding := known.finding
	finding.Request, finding.Response = strings.Join(a.requests, "\n\n"), a.page.String()
	finding.Proof += "\n" + content(a.page.Body)
	return []findings.Finding{finding}, nil
}

// content is a page without the frame that all of a site's pages share.
func content(body string) string {
	if _, inner, framed := strings.Cut(body, "<main>"); framed {
		inner, _, _ = strings.Cut(inner, "</main>")
		body = html.UnescapeString(inner)
	}
	return strings.TrimSpace(body)
}

// An attempt makes no further request once one has failed.
type attempt struct {
	ctx      context.Context
	browser  *crawler.Browser
	visit    func(crawler.Page)
	requests []string
	page     crawler.Page
	err      error
}

// get requests a path with at most one parameter, given as a name and a value.
func (a *attempt) get(path string, parameter ...string) {
	if len(parameter) == 2 {
		path += "?" + parameter[0] + "=" + url.QueryEscape(parameter[1])
	}
	if a.err == nil {
		a.record(a.browser.Get(a.ctx, path))
	}
}

func (a *attempt) post(path string, form url.Values) {
	if a.err == nil {
		a.record(a.browser.Post(a.ctx, path, form))
	}
}

func (a *attempt) record(page crawler.Page, err error) {
	a.page, a.err = page, err
	if err == nil {
		a.requests = append(a.requests, strings.TrimSpace(page.Request))
		a.visit(page)
	}
}

func (a *attempt) sees(text string) bool { return strings.Contains(a.page.Body, text) }
