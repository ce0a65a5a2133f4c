package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"flagrant/internal/inert"
)

// A failure is why one attempt gave no answer, and what to do about it.
type failure struct {
	kind   error
	detail string
	// tries is how many attempts a call gets that keeps failing this way.
	tries int
	// outage says that other requests would fare no better.
	outage bool
	// complaint is the endpoint's objection to the request's parameters.
	complaint string
	cut       bool
}

func (f *failure) Error() string { return f.kind.Error() + ": " + f.detail }
func (f *failure) Unwrap() error { return f.kind }

func noAnswer(detail string) *failure { return &failure{kind: ErrNoAnswer, detail: detail, tries: 3} }

func (c *Client) noResponse(err error) *failure {
	if errors.Is(err, context.DeadlineExceeded) {
		return &failure{kind: ErrUnavailable, tries: 2, outage: true,
			detail: fmt.Sprintf("no reply within %s; raise the timeout if the model is slow", c.endpoint.Timeout)}
	}
	return &failure{kind: ErrUnavailable, detail: inert.Line(err.Error(), 300), tries: 4, outage: true}
}

const widenContext = "give the model a larger context window (for Ollama, set OLLAMA_CONTEXT_LENGTH)"

// reported classifies an error that the endpoint sent, under any HTTP status.
func reported(status int, body string, e gjson.Result) *failure {
	if code := int(e.Get("code").Int()); status < 300 && code >= 400 && code < 600 {
		status = code
	}
	message := cmp.Or(e.Get("message").Str, e.Str, gjson.Get(body, "message").Str, body)
	f := &failure{kind: ErrUnavailable, tries: 1}
	f.detail = fmt.Sprintf("status %d: %s", status, inert.Line(message, 300))
	said := cmp.Or(e.Raw, body)
	switch {
	case containsAny(said, "insufficient_quota", "cyber_policy") || status == http.StatusPaymentRequired:
		// Repeating content that a provider has blocked can suspend the account.
		f.outage = true
	case status == http.StatusUnauthorized:
		f.outage, f.detail = true, f.detail+"; check the API key"
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed:
		f.outage, f.detail = true, f.detail+"; check the model's name and the base URL, which usually ends in /v1"
	case status == http.StatusTooManyRequests:
		f.tries = 8
	case containsAny(said, "context_length", "context length", "context_size", "context size", "prompt is too long"):
		f.kind, f.complaint, f.detail = ErrRejected, said, f.detail+"; "+widenContext
	case status >= 500 || status < 300 || status == http.StatusRequestTimeout || status == http.StatusConflict:
		f.tries = 4
	default:
		f.kind, f.complaint = ErrRejected, said
	}
	return f
}

// retryAfter returns the wait that the endpoint asked for, if it did.
func retryAfter(header http.Header) (time.Duration, bool) {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, 86400) * float64(time.Second)), true
	}
	when, err := http.ParseTime(value)
	return max(0, time.Until(when)), err == nil
}

// health makes calls fail at once while a model's endpoint is known to be down.
type health struct {
	sync.Mutex
	failedInARow int
	cause        error
	until        time.Time
}

func (h *health) check() error {
	h.Lock()
	defer h.Unlock()
	if time.Now().Before(h.until) {
		return h.cause
	}
	return nil
}

// note records how a call ended. One request can upset a healthy server, so a
// failure that is not plainly an outage must happen to three calls in a row.
// The pause grows with the time that the call wasted.
func (h *health) note(f *failure, took time.Duration) {
	h.Lock()
	defer h.Unlock()
	if f == nil || !errors.Is(f, ErrUnavailable) {
		h.failedInARow = 0
		return
	}
	h.failedInARow++
	if f.outage || h.failedInARow >= 3 {
		h.cause, h.until = f, time.Now().Add(max(30*time.Second, 2*took))
	}
}
