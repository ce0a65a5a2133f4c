package chat

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"flagrant/internal/model"
)

// providerFailed reports whether an endpoint was down, limited the rate, or refused the account.
// A slow reply or a status of 500 is not enough, as what a model writes can cause either.
func (c *conversation) providerFailed(err error) bool {
	switch statusIn(err) {
	case http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusNotFound, http.StatusMethodNotAllowed,
		http.StatusBadGateway, http.StatusServiceUnavailable, statusOverloaded:
		return true
	case http.StatusTooManyRequests:
		// One request over the limit for a whole minute may be a conversation that the model let grow.
		return c.turns == 0 || !says(err, "request too large")
	case http.StatusBadRequest, http.StatusForbidden:
		// After the first turn, a complaint may quote the model.
		return says(err, "credit balance is too low") || c.turns == 0 && says(err, "api key", "api_key")
	case 0:
		return errors.Is(err, model.ErrUnavailable) && says(err, "dial tcp")
	}
	return false
}

// statusOverloaded is Anthropic's status for a service that has too much to do.
const statusOverloaded = 529

// outgrewItsWindow reports whether the endpoint took the task, and then refused what the model had added to it.
func (c *conversation) outgrewItsWindow(err error) bool {
	tooLong := statusIn(err) == http.StatusRequestEntityTooLarge || says(err, "larger context window")
	return c.turns > 0 && errors.Is(err, model.ErrRejected) && tooLong
}

// wasKeptWaiting reports whether the endpoint turned the conversation's last request away.
func (c *conversation) wasKeptWaiting() bool {
	return slices.ContainsFunc(c.unanswered, func(exchange model.Exchange) bool {
		return exchange.Status == http.StatusTooManyRequests || exchange.Status >= http.StatusInternalServerError
	})
}

// statusIn returns the HTTP status that the client's error begins with, or 0.
// While an endpoint is known to be down no request is sent, so only the error has it.
func statusIn(err error) (status int) {
	if errors.Is(err, model.ErrUnavailable) || errors.Is(err, model.ErrRejected) {
		_, detail, _ := strings.Cut(err.Error(), ": ")
		_, _ = fmt.Sscanf(detail, "status %d:", &status)
	}
	return status
}

func says(err error, phrases ...string) bool {
	text := strings.ToLower(err.Error())
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
