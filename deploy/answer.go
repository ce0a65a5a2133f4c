package deploy

import (
	"context"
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
	"time"

	"flagrant/deploy/internal/wait"
	"flagrant/deploy/sandbox"
)

// answerPatience is how long a target whose services are all ready may stay silent.
const answerPatience = time.Minute

// awaitTarget returns errUp once every service is ready and the target answers.
func (l *launch) awaitTarget(ctx context.Context) (err error) {
	if l.contained {
		if err := wait.For(ctx, l.connected); err != nil {
			return err
		}
		l.sidecar, err = sandbox.NewTargetSidecar(ctx, l.engine, l.plan.ID, l.sidecarEndpoints)
		if err != nil {
			return err
		}
	}
	for _, service := range l.progress {
		if err := wait.For(ctx, service.ready); err != nil {
			return err
		}
	}
	for began := time.Now(); ; {
		// A service that is being restarted has no port for a moment, then a new one.
		l.Ports, err = l.findPorts(ctx)
		if err == nil {
			err = l.FrontPage(ctx, io.Discard)
		}
		if err == nil {
			return errUp
		}
		if time.Since(began) > min(answerPatience, l.timeout) {
			return fmt.Errorf("the target %s does not answer (%w); "+
				"check that it listens on that port at 0.0.0.0, and not at 127.0.0.1%s",
				l.plan.Target(), err, l.lastLines(ctx, l.plan.Main()))
		}
		pause := min(10*time.Millisecond+time.Since(began)/10, 500*time.Millisecond)
		if err := wait.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// FrontPage writes what the target says to a first request for its URL.
func (t *Target) FrontPage(ctx context.Context, w io.Writer) error {
	main := t.Ports[0]
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return t.Dial(ctx, main) }
	return visit(ctx, t.URL("localhost", main.Address.Port()), dial, w)
}

// Visit requests a URL, and writes the replies with their headers. It follows
// redirects only within the URL's origin, and fails when no application answers.
func Visit(ctx context.Context, rawURL string, w io.Writer) error {
	return visit(ctx, rawURL, new(net.Dialer).DialContext, w)
}

type dialer = func(ctx context.Context, network, address string) (net.Conn, error)

func visit(ctx context.Context, rawURL string, dial dialer, w io.Writer) error {
	const maxPage = 16 << 20
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, rawURL, nil)
	if err != nil {
		return err
	}
	if request.URL.Scheme == "tcp" {
		conn, err := dial(ctx, "tcp", request.URL.Host)
		if err != nil {
			return err
		}
		return readGreeting(conn, w)
	}
	cookies, _ := cookiejar.New(nil)
	answered := false
	client := http.Client{
		Transport: &http.Transport{
			DialContext: dial, DisableKeepAlives: true,
			// Challenges make their own certificates.
			TLSClientConfig: &tls.Config{InsecureSkipVerify: true, MinVersion: tls.VersionTLS10},
		},
		Jar: cookies,
		CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
			answered = true
			if len(earlier) > 5 || next.URL.Host != request.URL.Host || next.URL.Scheme != request.URL.Scheme {
				return http.ErrUseLastResponse
			}
			return next.Response.Header.Write(w)
		},
	}
	response, err := client.Do(request)
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		if answered {
			// A redirect shows that the application is up, whatever happens at its end.
			return nil
		}
		return wrapper.Err
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadGateway && response.StatusCode <= http.StatusGatewayTimeout {
		return fmt.Errorf("it replies %q, so what is behind it is not up", response.Status)
	}
	head, _ := httputil.DumpResponse(response, false)
	_, _ = w.Write(head)
	if w != io.Discard {
		_, _ = io.CopyN(w, response.Body, maxPage)
	}
	return nil
}

// readGreeting tells a service from the engine's proxy, which accepts any
// connection and closes it at once if nothing is behind it.
func readGreeting(conn net.Conn, w io.Writer) error {
	defer conn.Close()
	_ = conn.SetReadDeadline(time.Now().Add(300 * time.Millisecond))
	if n, err := io.CopyN(w, conn, 64<<10); n == 0 && !errors.Is(err, os.ErrDeadlineExceeded) {
		return errors.New("it closes connections without a word")
	}
	return nil
}
