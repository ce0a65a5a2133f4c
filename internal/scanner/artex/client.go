package artex

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/go-resty/resty/v2"
)

const (
	requestTimeout = time.Minute
	maxReplySize   = 256 << 20
	maxTries       = 7
)

type client struct {
	http        *resty.Client
	credentials Credentials
	retry       time.Duration

	signingIn sync.Mutex
	mu        sync.Mutex
	// tokens are all that were obtained, the current one last.
	tokens []string
}

func newClient(address string, credentials Credentials, retry time.Duration) (*client, error) {
	base, err := url.Parse(strings.TrimSpace(address))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" || base.User != nil {
		return nil, errors.New("--artex-url or ARTEX_BASE is not a server's address: " +
			"write one such as http://localhost:8787, with no password in it")
	}
	// A redirect would take the credentials elsewhere, or repeat a POST.
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	api := resty.New().SetBaseURL(strings.TrimSuffix(strings.TrimRight(base.String(), "/"), "/api")).
		SetTimeout(requestTimeout).SetResponseBodyLimit(maxReplySize).SetDisableWarn(true).
		SetRedirectPolicy(resty.RedirectPolicyFunc(noRedirects))
	return &client{http: api, credentials: credentials, retry: retry}, nil
}

// A refusal is a reply that is not a success. Its text differs between
// servers, so only its status decides anything.
type refusal struct {
	call   string
	status int
	text   string
}

func (r refusal) Error() string {
	return fmt.Sprintf("%s: HTTP %d: %.200s", r.call, r.status, r.text)
}

// statusOf returns the HTTP status behind an error, or 0 if there was no reply.
func statusOf(err error) int {
	r, _ := errors.AsType[refusal](err)
	return r.status
}

// transient reports whether the same request may yet succeed.
func transient(err error) bool {
	status := statusOf(err)
	if status == 0 {
		return !errors.Is(err, resty.ErrResponseBodyTooLarge) && !errors.Is(err, errNoKeyFile)
	}
	return status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
}

// send makes one request. It decodes a JSON reply, or keeps any reply whole in a *string.
func (c *client) send(ctx context.Context, token, method, path string, body, into any) error {
	reply, err := c.http.R().SetContext(ctx).SetAuthToken(token).SetBody(body).Execute(method, path)
	if err != nil {
		return err
	}
	if !reply.IsSuccess() {
		return refusal{method + " " + path, reply.StatusCode(), reply.String()}
	}
	switch into := into.(type) {
	case nil:
	case *string:
		*into = string(reply.Body())
	default:
		if err := json.Unmarshal(reply.Body(), into); err != nil {
			return fmt.Errorf("%s %s: the reply is not ARTEX's: %w", method, path, err)
		}
	}
	return nil
}

// call is send with the current token, which it renews if that has expired.
func (c *client) call(ctx context.Context, method, path string, body, into any) error {
	token := c.token()
	err := c.send(ctx, token, method, path, body, into)
	if statusOf(err) != http.StatusUnauthorized {
		return err
	}
	if err := c.signIn(ctx, token); err != nil {
		return err
	}
	return c.send(ctx, c.token(), method, path, body, into)
}

// persist tries a request up to maxTries times, with doubling waits. The request must be safe to repeat.
func (c *client) persist(ctx context.Context, request func() error) error {
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval, waits.Multiplier = c.retry, 2
	_, err := backoff.Retry(ctx, func() (any, error) {
		err := request()
		if err != nil && !transient(err) {
			err = backoff.Permanent(err)
		}
		return nil, err
	}, backoff.WithBackOff(waits), backoff.WithMaxTries(maxTries), backoff.WithMaxElapsedTime(2*requestTimeout))
	return err
}

func (c *client) get(ctx context.Context, path string, into any) error {
	return c.persist(ctx, func() error { return c.call(ctx, http.MethodGet, path, nil, into) })
}

// getIfServed leaves into as it is when this version of the server lacks the route.
func (c *client) getIfServed(ctx context.Context, path string, into any) error {
	if err := c.get(ctx, path, into); !notServed(err) {
		return err
	}
	return nil
}

func notServed(err error) bool {
	return statusOf(err) == http.StatusNotFound || statusOf(err) == http.StatusMethodNotAllowed
}

// An id is a string of digits in some replies and a number in others.
type id = json.Number
