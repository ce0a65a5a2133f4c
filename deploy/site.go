package deploy

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"time"
)

// A Site is an application as it is seen from outside, at its URL.
type Site struct {
	url  string
	dial func(ctx context.Context, network, address string) (net.Conn, error)
	// front is its reply when it was found ready.
	front reply
}

// A reply is what a site said to one request.
type reply struct {
	// status is zero for a service that does not speak HTTP.
	status int
	// greets says that such a service spoke first.
	greets bool
	// deadEnd is why the page that it redirected to gave no reply.
	deadEnd error
	took    time.Duration
}

// refuses reports whether the reply is that of a rate limit or a lock-out.
func (r reply) refuses() bool {
	return slices.Contains([]int{http.StatusTooManyRequests, http.StatusUnauthorized, http.StatusForbidden}, r.status)
}

// fromGateway reports whether a proxy replied that nothing is behind it.
func (r reply) fromGateway() bool {
	return r.status >= http.StatusBadGateway && r.status <= http.StatusGatewayTimeout
}

// isError reports whether the reply is one that a broken application gives to every request.
func (r reply) isError() bool {
	return r.status == http.StatusBadRequest || r.status == http.StatusInternalServerError
}

// onlyErrors is an application that gives an error whatever it is asked.
type onlyErrors struct{ status int }

func (e onlyErrors) Error() string {
	return fmt.Sprintf("every request gets %d %s", e.status, http.StatusText(e.status))
}

func (e onlyErrors) remedy() string {
	if e.status == http.StatusBadRequest {
		return "check that it accepts the URL's host name, and whether it wants https"
	}
	return "look for the cause in its log"
}

// NewSite returns the site at a URL that this machine can reach.
func NewSite(rawURL string) *Site { return &Site{url: rawURL, dial: new(net.Dialer).DialContext} }

// Ready fails unless an application answers at the URL, with more than errors.
func (s *Site) Ready(ctx context.Context) (err error) {
	s.front, err = s.answers(ctx)
	if broken, ok := errors.AsType[onlyErrors](err); ok {
		return fmt.Errorf("%w; %s, or give the URL of a page that works", err, broken.remedy())
	}
	return err
}

// Check fails if a site that was ready has stopped answering, and does not soon recover.
func (s *Site) Check(ctx context.Context) error {
	return recovers(ctx, s.front, func(ctx context.Context) error {
		_, err := s.stillAnswers(ctx, s.front)
		return err
	})
}

// FrontPage writes the replies to a first request for the URL, with their headers.
func (s *Site) FrontPage(ctx context.Context, w io.Writer) error {
	_, err := s.visit(ctx, s.url, w)
	return err
}

// answers returns the front page's reply, and fails unless an application is behind it.
func (s *Site) answers(ctx context.Context) (reply, error) {
	front, err := s.visit(ctx, s.url, io.Discard)
	switch {
	case err != nil:
		return front, err
	case front.fromGateway():
		return front, fmt.Errorf("it replies \"%d %s\", so what is behind it is not up",
			front.status, http.StatusText(front.status))
	case !front.isError():
		return front, nil
	}
	// An application that works has another reply for a page that cannot exist.
	elsewhere, _ := url.Parse(s.url)
	elsewhere.Path, elsewhere.RawQuery = "/"+rand.Text(), ""
	other, err := s.visit(ctx, elsewhere.String(), io.Discard)
	if err == nil && !other.isError() && !other.fromGateway() {
		return front, nil
	}
	return front, onlyErrors{front.status}
}

// stillAnswers is answers for a site that gave the usual reply when it came up.
func (s *Site) stillAnswers(ctx context.Context, usual reply) (reply, error) {
	if usual.status == 0 {
		return usual, s.stillGreets(ctx, usual.greets)
	}
	now, err := s.answers(ctx)
	if err == nil && now.deadEnd != nil && usual.deadEnd == nil {
		return now, fmt.Errorf("the page that it redirects to gives no reply: %w", now.deadEnd)
	}
	return now, err
}

// visit requests a URL, and writes the replies with their headers. It follows
// redirects only within the URL's origin.
func (s *Site) visit(ctx context.Context, rawURL string, w io.Writer) (reply, error) {
	const maxPage = 16 << 20
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, rawURL, nil)
	if err != nil {
		return reply{}, err
	}
	if request.URL.Scheme == "tcp" {
		length, err := s.readGreeting(ctx, w, 64<<10, 300*time.Millisecond)
		return reply{greets: length > 0}, err
	}
	cookies, _ := cookiejar.New(nil)
	var got reply
	client := http.Client{
		Transport: &http.Transport{
			DialContext: s.dial, DisableKeepAlives: true,
			// Challenges make their own certificates.
			TLSClientConfig: &tls.Config{InsecureSkipVerify: true, MinVersion: tls.VersionTLS10},
		},
		Jar: cookies,
		CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
			got.status = next.Response.StatusCode
			if len(earlier) > 5 || next.URL.Host != request.URL.Host || next.URL.Scheme != request.URL.Scheme {
				return http.ErrUseLastResponse
			}
			return next.Response.Header.Write(w)
		},
	}
	response, err := client.Do(request)
	got.took = time.Since(began)
	switch {
	case err != nil && got.status != 0:
		// A redirect shows that the application is up, whatever happens at its end.
		got.deadEnd = errors.Unwrap(err)
		return got, nil
	case errors.Is(err, context.DeadlineExceeded):
		return got, fmt.Errorf("no reply came in %s", got.took.Round(time.Second))
	case err != nil:
		// The client's error only adds the URL, whose port means nothing to the user.
		return got, errors.Unwrap(err)
	}
	defer response.Body.Close()
	got.status = response.StatusCode
	head, _ := httputil.DumpResponse(response, false)
	_, _ = w.Write(head)
	if w != io.Discard {
		_, _ = io.CopyN(w, response.Body, maxPage)
	}
	return got, nil
}

// readGreeting tells a service from the engine's proxy, which accepts any
// connection and closes it at once if nothing is behind it.
func (s *Site) readGreeting(ctx context.Context, w io.Writer, most int64, patience time.Duration) (int64, error) {
	address, err := url.Parse(s.url)
	if err != nil {
		return 0, err
	}
	conn, err := s.dial(ctx, "tcp", address.Host)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	_ = conn.SetReadDeadline(time.Now().Add(patience))
	n, err := io.CopyN(w, conn, most)
	if n == 0 && !errors.Is(err, os.ErrDeadlineExceeded) {
		return 0, errors.New("it closes connections without a word")
	}
	return n, nil
}

// stillGreets waits for the first byte from a service that usually speaks first.
func (s *Site) stillGreets(ctx context.Context, speaksFirst bool) error {
	patience := 5 * time.Millisecond
	if speaksFirst {
		patience = busyPatience
	}
	n, err := s.readGreeting(ctx, io.Discard, 1, patience)
	if err == nil && speaksFirst && n == 0 {
		return errors.New("it has stopped sending its greeting")
	}
	return err
}
