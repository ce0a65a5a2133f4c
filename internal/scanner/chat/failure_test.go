package chat

import (
	"errors"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"flagrant/internal/model"
	"flagrant/internal/model/modeltest"
	"flagrant/internal/results"
	"flagrant/internal/scanner"
	"flagrant/internal/score"
	"flagrant/internal/testkit"
)

// whoFailed puts a fix task to an endpoint twice, as the client sends nothing to one that it knows to be down.
func whoFailed(t *testing.T, url string, timeout time.Duration) string {
	client, err := model.New(model.Endpoint{BaseURL: url})
	testkit.Must(t, err)
	var owners [2]string
	for i := range owners {
		task := scanner.Task{Source: t.TempDir(), Out: t.TempDir(), Stdout: &strings.Builder{}, Timeout: timeout}
		outcome, err := Scanner{Client: client, Model: "m", Reply: score.ReplyEdits}.Scan(t.Context(), task)
		fault, _ := errors.AsType[results.Fault](err)
		switch {
		case err == nil:
			owners[i] = string(outcome.Status)
		case fault.Cause == results.ProviderFailed:
			owners[i] = "provider"
		default:
			owners[i] = "unclear"
		}
	}
	if owners[0] != owners[1] {
		t.Errorf("got %q", owners)
	}
	return owners[0]
}

func TestWhoseFaultARefusalIs(t *testing.T) {
	tooLong := modeltest.Error(400, "context_length_exceeded", "too many tokens")
	wait := modeltest.Error(429, "rate_limit_exceeded", "slow down")
	wait.Header = map[string]string{"Retry-After": "100"}
	for name, c := range map[string]struct {
		turns    int
		response modeltest.Response
		want     string
	}{
		"a wrong key":             {0, modeltest.Error(401, "invalid_api_key", "no"), "provider"},
		"no quota":                {1, modeltest.Error(429, "insufficient_quota", "pay"), "provider"},
		"no credit":               {1, modeltest.Error(400, "", "Your credit balance is too low"), "provider"},
		"a rate limit":            {1, modeltest.Error(429, "rate_limit_exceeded", "slow down"), "provider"},
		"an outage":               {1, modeltest.Error(503, "", "later"), "provider"},
		"a grown conversation":    {1, tooLong, "scanner-failed"},
		"a task that is too long": {0, tooLong, "unclear"},
		"a server's error":        {1, modeltest.Error(500, "", "error parsing tool call"), "unclear"},
		"a quoted model":          {1, modeltest.Error(400, "", "no tool 'status 401: api key'"), "unclear"},
		"time spent waiting":      {1, wait, "unclear"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := modeltest.NewServer(t, func(r modeltest.Request) modeltest.Response {
				if len(r.Messages)/2-1 < c.turns {
					return modeltest.Response{ToolCalls: []model.ToolCall{{ID: "1", Name: "list"}}}
				}
				return c.response
			})
			timeout := time.Minute
			if name == "time spent waiting" {
				timeout = time.Second
			}
			if got := whoFailed(t, server.URL, timeout); got != c.want {
				t.Errorf("got %s", got)
			}
		})
	}
	t.Run("nothing listens", func(t *testing.T) {
		t.Parallel()
		server := httptest.NewServer(nil)
		server.Close()
		if got := whoFailed(t, server.URL, time.Minute); got != "provider" {
			t.Errorf("got %s", got)
		}
	})
}
