package crawler

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"
)

const (
	maxBody        = 1 << 20
	maxRedirects   = 10
	requestTimeout = 30 * time.Second
)

// A Browser makes requests to one origin and keeps its cookies. It uses no
// proxy, and does not follow a redirect that leads elsewhere.
type Browser struct {
	start  *url.URL
	client http.Client
}

// A Page is an answer, after redirects.
type Page struct {
	URL    *url.URL
	Status int
	Header http.Header
	// Body is cut at 1 MiB.
	Body string
	// Request is the request that was made, as text.
	Request string
}

// NewBrowser returns a browser for the origin of the start URL.
func NewBrowser(start string) (*Browser, error) {
	parsed, err := url.Parse(start)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, fmt.Errorf("%q is not a web address; give one such as http://localhost:8080", start)
	}
	b := &Browser{start: parsed}
	b.client.Jar, _ = cookiejar.New(nil) // It cannot fail.
	b.client.Timeout, b.client.Transport = requestTimeout, &http.Transport{}
	b.client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if !b.within(next.URL) || len(via) > maxRedirects {
			return http.ErrUseLastResponse
		}
		return nil
	}
	return b, nil
}

func (b *Browser) within(u *url.URL) bool {
	return u.Scheme == b.start.Scheme && strings.EqualFold(u.Host, b.start.Host)
}

// SetCookie sets a cookie for the whole origin.
func (b *Browser) SetCookie(name, value string) {
	b.client.Jar.SetCookies(b.start, []*http.Cookie{{Name: name, Value: value, Path: "/"}})
}

// Get requests a link, which may be relative to the start URL.
func (b *Browser) Get(ctx context.Context, link string) (Page, error) {
	return b.request(ctx, http.MethodGet, link, "")
}

// Post submits a form.
func (b *Browser) Post(ctx context.Context, link string, form url.Values) (Page, error) {
	return b.request(ctx, http.MethodPost, link, form.Encode())
}

func (b *Browser) request(ctx context.Context, method, link, form string) (Page, error) {
	target, err := b.start.Parse(link)
	if err != nil || !b.within(target) {
		return Page{}, fmt.Errorf("%q is not a link within %s", link, b.start)
	}
	request, err := http.NewRequestWithContext(ctx, method, target.String(), strings.NewReader(form))
	if err != nil {
		return Page{}, err
	}
	if method == http.MethodPost {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	shown := request.Clone(ctx)
	for _, cookie := range b.client.Jar.Cookies(target) {
		shown.AddCookie(cookie)
	}
	head, err := httputil.DumpRequest(shown, false)
	if err != nil {
		return Page{}, err
	}
	response, err := b.client.Do(request)
	if err != nil {
		return Page{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody))
	if err != nil {
		return Page{}, fmt.Errorf("read %s: %w", target, err)
	}
	return Page{response.Request.URL, response.StatusCode, response.Header, string(body), string(head) + form}, nil
}

// String gives the page's address, status and body.
func (p Page) String() string {
	return fmt.Sprintf("%s answered %d\n%s", p.URL, p.Status, p.Body)
}
