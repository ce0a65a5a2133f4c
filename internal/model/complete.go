package model

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/rs/zerolog"
)

const (
	// maxAttempts bounds a call that fails in a different way each time.
	maxAttempts = 16
	// maxWait is the longest Retry-After that is waited for.
	maxWait = 2 * time.Minute
	// minTokens is the smallest limit on a reply that is worth asking for.
	minTokens = 512
)

// Complete returns the model's next turn. It retries what may pass, adapts to
// refused parameters, and fails at once while the endpoint is known to be down.
func (c *Client) Complete(ctx context.Context, r Request) (Reply, error) {
	// The slot is held through waits, so a busy endpoint sees the load drop.
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return Reply{}, ctx.Err()
	}
	state := c.state(r.Model)
	if err := state.health.check(); err != nil {
		return Reply{}, err
	}
	r.MaxTokens = cmp.Or(r.MaxTokens, DefaultMaxTokens)
	call := call{client: c, request: r, dialect: *state.dialect.Load(), failures: map[error]int{}}

	started := time.Now()
	waits := backoff.NewExponentialBackOff()
	waits.Multiplier = 2
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, call.attempt(ctx) },
		backoff.WithBackOff(waits), backoff.WithMaxTries(maxAttempts), backoff.WithMaxElapsedTime(0))
	if err != nil && ctx.Err() != nil {
		return call.reply, ctx.Err()
	}
	state.health.note(call.last, time.Since(started))
	if err != nil {
		return call.reply, call.last
	}
	state.dialect.Store(&call.dialect)
	call.reply.Settings = call.dialect.describe(r)
	return call.reply, nil
}

// A call is the state of one Complete, which changes from attempt to attempt.
type call struct {
	client   *Client
	request  Request
	dialect  dialect
	reply    Reply
	last     *failure
	failures map[error]int
}

// attempt asks once. Its error tells backoff.Retry whether and when to ask again.
func (c *call) attempt(ctx context.Context) error {
	exchange, header, err := c.client.send(ctx, c.dialect.params(c.request, c.client.host))
	if err != nil {
		c.last = c.client.noResponse(err)
	} else {
		c.last = c.reply.read(c.request, exchange)
	}
	if c.last == nil {
		c.last = c.accept()
	}
	if c.last == nil {
		c.reply.Exchanges = append(c.reply.Exchanges, exchange)
		return nil
	}
	exchange.Problem = c.last.Error()
	c.reply.Exchanges = append(c.reply.Exchanges, exchange)
	zerolog.Ctx(ctx).Debug().Msgf("%s: %s", c.request.Model, c.last)
	return c.next(c.last, header)
}

func (c *call) accept() *failure {
	if c.request.Accept == nil {
		return nil
	}
	err := c.request.Accept(c.reply)
	if err == nil {
		return nil
	}
	// At temperature 0, the same question would only get the same answer.
	correction := "That reply cannot be used: " + err.Error() + ". Answer again, in the form that was asked for."
	c.request.Messages = slices.Concat(c.request.Messages, []Message{
		{Role: Assistant, Content: c.reply.Message.Content},
		{Role: User, Content: correction},
	})
	return noAnswer(err.Error())
}

// next adapts the request to a failure, and says when to send it again, if at all.
func (c *call) next(f *failure, header http.Header) error {
	atOnce := &backoff.RetryAfterError{}
	if c.dialect.adapt(c.request, f.complaint) {
		return atOnce
	}
	if containsAny(f.complaint, "max_tokens", "max_completion_tokens") && c.request.MaxTokens >= 2*minTokens {
		c.request.MaxTokens /= 2
		return atOnce
	}
	wait, told := retryAfter(header)
	c.failures[f.kind]++
	switch {
	case c.failures[f.kind] >= f.tries:
		return backoff.Permanent(f)
	case f.cut:
		c.request.MaxTokens *= 2
		return atOnce
	case errors.Is(f, ErrNoAnswer):
		return atOnce
	case wait > maxWait:
		f.outage = true
		return backoff.Permanent(f)
	case told:
		return &backoff.RetryAfterError{Duration: wait}
	}
	return f
}
