package model_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"flagrant/internal/model"
	"flagrant/internal/model/modeltest"
	"flagrant/internal/testkit"
)

type (
	request  = modeltest.Request
	response = modeltest.Response
)

func connect(t *testing.T, e model.Endpoint, answer func(request) response) (*model.Client, *modeltest.Server) {
	server := modeltest.NewServer(t, answer)
	e.BaseURL = server.URL
	client, err := model.New(e)
	testkit.Must(t, err)
	return client, server
}

func question() model.Request {
	return model.Request{
		Model: "m", Schema: []byte(`{"type":"object"}`), Temperature: new(0.0),
		Messages: []model.Message{{Role: model.User, Content: strings.Repeat("word ", 100)}},
	}
}

func raw(status int, body string) response {
	return response{Status: status, Body: body, Header: map[string]string{"Retry-After": "0"}}
}

func TestFailures(t *testing.T) {
	for name, c := range map[string]struct {
		bad   response
		kind  error
		tries int
		says  string
	}{
		"refusal":        {response{Refusal: "I cannot help"}, model.ErrNoAnswer, 3, "I cannot help"},
		"content filter": {response{Content: "{}", FinishReason: "content_filter"}, model.ErrNoAnswer, 3, "refused"},
		"cut":            {response{Content: "{", FinishReason: "length"}, model.ErrNoAnswer, 3, "cut at 16384"},
		"empty":          {response{}, model.ErrNoAnswer, 3, "empty"},
		"only reasoning": {response{Content: "<think>{}"}, model.ErrNoAnswer, 3, "empty"},
		"cut prompt":     {response{Content: "{}", PromptTokens: 50}, model.ErrRejected, 1, "OLLAMA_CONTEXT_LENGTH"},
		"error in 200": {raw(200, `{"error":{"code":502,"message":"provider fell over"}}`), model.ErrUnavailable,
			4, "provider fell over"},
		"credit in 200": {raw(200, `{"error":{"code":402,"message":"no credit"}}`), model.ErrUnavailable, 1,
			"no credit"},
		"error in a choice": {raw(200, `{"choices":[{"finish_reason":"error","message":{"content":"{}"},"error":{"message":"lost"}}]}`), model.ErrUnavailable, 4, "lost"},
		"no choices":        {raw(200, `{"choices":[],"error":null}`), model.ErrUnavailable, 4, "no finished reply"},
		"keep-alives only":  {raw(200, "\n\n"), model.ErrUnavailable, 4, "not JSON"},
		"web page":          {raw(200, "<html>"), model.ErrUnavailable, 4, "base URL"},
		"busy":              {modeltest.Error(429, "", "slow down"), model.ErrUnavailable, 8, "slow down"},
		"busy for an hour": {response{Status: 429, Header: map[string]string{"Retry-After": "3600"}},
			model.ErrUnavailable, 1, "429"},
		"no quota":   {modeltest.Error(429, "insufficient_quota", "pay"), model.ErrUnavailable, 1, "pay"},
		"blocked":    {modeltest.Error(400, "cyber_policy", "flagged"), model.ErrUnavailable, 1, "flagged"},
		"moderated":  {raw(403, `{"error":{"code":403,"message":"flagged"}}`), model.ErrRejected, 1, "flagged"},
		"wrong key":  {modeltest.Error(401, "", "no"), model.ErrUnavailable, 1, "API key"},
		"wrong path": {raw(404, "404 page not found"), model.ErrUnavailable, 1, "/v1"},
		"small context": {raw(500, `{"error":{"type":"exceed_context_size_error","message":"too long"}}`),
			model.ErrRejected, 1, "context window"},
	} {
		t.Run(name, func(t *testing.T) {
			client, server := connect(t, model.Endpoint{}, func(request) response { return c.bad })
			reply, err := client.Complete(t.Context(), question())
			if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.says) || len(server.Requests()) != c.tries ||
				len(reply.Exchanges) != c.tries {
				t.Fatalf("got %v after %d requests, %d kept", err, len(server.Requests()), len(reply.Exchanges))
			}
			client, _ = connect(t, model.Endpoint{}, func(r request) response {
				if r.Number == 1 {
					return c.bad
				}
				return response{Content: "{}"}
			})
			if reply, err = client.Complete(t.Context(), question()); (err == nil &&
				reply.Message.Content == "{}") != (c.tries > 1) {
				t.Fatalf("when it happens once: %+v, %v", reply.Message, err)
			}
		})
	}
}

func TestRefusedParametersAreGivenUpOnce(t *testing.T) {
	client, server := connect(t, model.Endpoint{}, func(r request) response {
		switch {
		case r.MaxTokens > 0:
			return modeltest.Error(400, "unsupported_parameter", "Use 'max_completion_tokens' instead of 'max_tokens'.")
		case r.Temperature != nil:
			return modeltest.Error(400, "unsupported_value", "'temperature' does not support 0")
		case r.ResponseFormat.Type != "":
			return modeltest.Error(400, "", "This response_format type is unavailable now")
		}
		return response{Content: "{}"}
	})
	for _, want := range []int{5, 6} {
		reply, err := client.Complete(t.Context(), question())
		if err != nil || reply.Settings != "max_completion_tokens, no response_format" ||
			len(server.Requests()) != want {
			t.Fatalf("settings %q after %d requests: %v", reply.Settings, len(server.Requests()), err)
		}
	}
	if first := server.Requests()[0]; *first.Temperature != 0 ||
		!strings.Contains(first.Body, `"schema":{"type":"object"}`) {
		t.Errorf("the first request was %s", first.Body)
	}
}

func TestALimitThatIsTooLargeIsLowered(t *testing.T) {
	client, _ := connect(t, model.Endpoint{}, func(r request) response {
		if r.MaxTokens > 1500 {
			return raw(400, `{"object":"error","message":"'max_tokens' is too large. This model's maximum context length is 4096"}`)
		}
		return response{Content: fmt.Sprint(r.MaxTokens)}
	})
	if reply, err := client.Complete(t.Context(), question()); err != nil || reply.Message.Content != "1024" {
		t.Fatalf("%+v, %v", reply.Message, err)
	}
}

func TestReasoningIsNotTheAnswer(t *testing.T) {
	for content, want := range map[string]string{
		`<think>{"a":1}</think> {"a":2}`:      `{"a":2}`,
		"so {\"a\":1}</think>\n```json\n2```": `2`,
		`{"quote":"</think>{}"}`:              `{"quote":"</think>{}"}`,
	} {
		client, _ := connect(t, model.Endpoint{}, func(request) response { return response{Content: content} })
		if reply, err := client.Complete(t.Context(), question()); err != nil ||
			model.Unfenced(reply.Message.Content) != want {
			t.Errorf("%q gave %q, %v", content, reply.Message.Content, err)
		}
	}
}

func TestOnlyItsOwnKeyIsSentAndNoneIsKept(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"} {
		t.Setenv(name, "foreign")
	}
	t.Setenv("OPENAI_CUSTOM_HEADERS", "X-Other: foreign")
	for key, want := range map[string]string{"": "", "own-secret-key\n": "Bearer own-secret-key"} {
		client, server := connect(t, model.Endpoint{APIKey: key}, func(r request) response {
			return modeltest.Error(401, "", "bad key: "+r.Header.Get("Authorization"))
		})
		reply, err := client.Complete(t.Context(), question())
		if header := server.Requests()[0].Header; header.Get("Authorization") != want ||
			strings.Contains(fmt.Sprint(header), "foreign") {
			t.Errorf("key %q sent %v", key, header)
		}
		if kept := fmt.Sprint(reply, err); strings.Contains(kept, "own-secret") || !strings.Contains(kept, "bad key") {
			t.Errorf("kept %s", kept)
		}
	}
}

func TestAnOutageFailsFast(t *testing.T) {
	client, server := connect(t, model.Endpoint{Timeout: 300 * time.Millisecond}, func(r request) response {
		if r.Model == "m" {
			<-r.Gone
		}
		return response{Content: "{}"}
	})
	attempts := 0
	for range 10 {
		reply, err := client.Complete(t.Context(), question())
		attempts += len(reply.Exchanges)
		if !errors.Is(err, model.ErrUnavailable) || !strings.Contains(err.Error(), "no reply within") {
			t.Fatal(err)
		}
	}
	other := question()
	other.Model = "other"
	if _, err := client.Complete(t.Context(), other); err != nil || attempts != 2 {
		t.Fatalf("%d attempts, %d requests; another model got %v", attempts, len(server.Requests()), err)
	}
}

func TestALostConnectionIsRetried(t *testing.T) {
	client, _ := connect(t, model.Endpoint{}, func(r request) response {
		if r.Number == 1 {
			panic(http.ErrAbortHandler)
		}
		return response{Content: "{}"}
	})
	if reply, err := client.Complete(t.Context(), question()); err != nil || len(reply.Exchanges) != 2 ||
		reply.Exchanges[0].Status != 0 {
		t.Fatalf("%+v, %v", reply, err)
	}
}

func TestConcurrencyIsBoundedAndCancellable(t *testing.T) {
	client, server := connect(t, model.Endpoint{Concurrency: 3}, func(r request) response {
		<-r.Gone
		return response{}
	})
	ctx, cancel := context.WithCancel(t.Context())
	var calls sync.WaitGroup
	for range 10 {
		calls.Go(func() {
			if _, err := client.Complete(ctx, question()); !errors.Is(err, context.Canceled) {
				t.Errorf("got %v", err)
			}
		})
	}
	testkit.Eventually(t, 10*time.Second, "three calls", func() bool { return server.Peak() >= 3 })
	cancel()
	calls.Wait()
	if server.Peak() != 3 {
		t.Errorf("%d calls at once", server.Peak())
	}
}

func TestAToolLoop(t *testing.T) {
	client, server := connect(t, model.Endpoint{}, func(r request) response {
		if r.Number == 1 {
			return raw(200, `{"choices":[{"finish_reason":"tool_calls","message":{"role":"assistant","content":null,"reasoning_content":"state",
				"tool_calls":[{"id":"c1","type":"function","function":{"name":"read","arguments":"{}"}}]}}],"usage":{"prompt_tokens":500,"completion_tokens":7}}`)
		}
		return response{Content: "it says " + r.Messages[2].Content + " for " + r.Messages[2].ToolCallID}
	})
	r := question()
	r.Tools = []model.Tool{{Name: "read", Description: "Read.",
		Parameters: []byte(`{"type":"object","properties":{}}`)}}
	reply, err := client.Complete(t.Context(), r)
	if err != nil || len(reply.Message.ToolCalls) != 1 || reply.Message.ToolCalls[0].Name != "read" ||
		reply.InputTokens != 500 || reply.OutputTokens != 7 {
		t.Fatalf("%+v, %v", reply, err)
	}
	written := model.Message{Role: model.Assistant,
		ToolCalls: []model.ToolCall{{ID: "c2", Name: "read", Arguments: "{}"}}}
	r.Messages = append(r.Messages, reply.Message,
		model.Message{Role: model.ToolResult, ToolCallID: "c1", Content: "hello"}, written)
	if reply, err = client.Complete(t.Context(), r); err != nil || reply.Message.Content != "it says hello for c1" {
		t.Fatalf("%+v, %v", reply, err)
	}
	for _, want := range []string{`"reasoning_content":"state"`, `"parameters":{"type":"object","properties":{}}`,
		`"id":"c2"`} {
		if body := server.Requests()[1].Body; !strings.Contains(body, want) {
			t.Errorf("want %s in %s", want, body)
		}
	}
}

func TestBadEndpoints(t *testing.T) {
	for _, url := range []string{"localhost:11434", "ftp://localhost", "http://user:secret@localhost/v1",
		"http://localhost/v1?key=secret"} {
		if _, err := model.New(model.Endpoint{BaseURL: url}); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", url, err)
		}
	}
}
