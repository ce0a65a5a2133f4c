// Package crawler is the control scanner that only follows links. It submits no
// form and changes no parameter, so a flag that it finds was given away.
package crawler

import (
	"context"
	"net/url"
	"strings"

	"github.com/rs/zerolog"
	"golang.org/x/net/html"
)

// MaxPages bounds a crawl.
const MaxPages = 200

// Crawl visits the start URL and the pages of its origin that links lead to,
// nearest first. It fails only when the start URL does not answer.
func (b *Browser) Crawl(ctx context.Context, visit func(Page)) error {
	queue := []string{address(*b.start)}
	seen := map[string]bool{queue[0]: true}
	for i := 0; i < len(queue); i++ {
		page, err := b.Get(ctx, queue[i])
		if err != nil {
			if i == 0 || ctx.Err() != nil {
				return err
			}
			zerolog.Ctx(ctx).Warn().Err(err).Msg("skipped a link")
			continue
		}
		visit(page)
		for _, link := range page.links() {
			next := address(*link)
			if b.within(link) && !seen[next] && len(queue) < MaxPages {
				queue = append(queue, next)
				seen[next] = true
			}
		}
	}
	return nil
}

// address gives one spelling to the URLs that make the same request.
func address(u url.URL) string {
	u.Fragment, u.RawFragment = "", ""
	u.RawQuery = strings.ReplaceAll(u.RawQuery, " ", "%20")
	if u.Path == "" {
		u.Path = "/"
	}
	return u.String()
}

// links returns the targets of an HTML page's href and src attributes.
func (p Page) links() []*url.URL {
	if !strings.Contains(strings.ToLower(p.Header.Get("Content-Type")), "html") {
		return nil
	}
	var links []*url.URL
	for tokens := html.NewTokenizer(strings.NewReader(p.Body)); tokens.Next() != html.ErrorToken; {
		for _, attribute := range tokens.Token().Attr {
			if attribute.Key != "href" && attribute.Key != "src" {
				continue
			}
			if link, err := p.URL.Parse(strings.TrimSpace(attribute.Val)); err == nil {
				links = append(links, link)
			}
		}
	}
	return links
}
