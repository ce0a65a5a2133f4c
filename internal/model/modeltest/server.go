// Package modeltest is a local server that speaks the chat completions
// protocol. No model is behind it: a test's own function gives the answers.
package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"flagrant/internal/model"
)

// A Request is what a client sent.
type Request struct {
	Model    string `json:"model"`
	Messages []struct {
		Role       string `json:"role"`
		Content    string `json:"content"`
		ToolCallID string `json:"tool_call_id"`
	} `json:"messages"`
	MaxTokens           int      `json:"max_tokens"`
	MaxCompletionTokens int      `json:"max_completion_tokens"`
	Temperature         *float64 `json:"temperature"`
	ResponseFormat      struct {
		Type string `json:"type"`
	} `json:"response_format"`

	Header http.Header `json:"-"`
	Body   string      `json:"-"`
	// Number counts the server's requests from 1.
	Number int `json:"-"`
	// Gone is closed when the client stops waiting.
	Gone <-chan struct{} `json:"-"`
}

// A Response is an answer. Zero fields get what a healthy endpoint would send.
type Response struct {
	Content      string
	Refusal      string
	ToolCalls    []model.ToolCall
	FinishReason string
	Model        string
	PromptTokens int

	// Status, when set, sends Body in place of a completion.
	Status int
	Body   string
	Header map[string]string
}

// Error is a failure in OpenAI's shape, which may be retried without a wait.
func Error(status int, code, message string) Response {
	return Response{
		Status: status, Header: map[string]string{"Retry-After": "0"},
		Body: fmt.Sprintf(`{"error": {"code": %q, "message": %q}}`, code, message),
	}
}

// A Server records requests and answers them until its test ends.
type Server struct {
	// URL is the base URL, which ends in /v1.
	URL string

	mu             sync.Mutex
	answer         func(Request) Response
	requests       []Request
	inFlight, peak int
}

// NewServer starts a server. It calls answer concurrently.
func NewServer(tb testing.TB, answer func(Request) Response) *Server {
	s := &Server{answer: answer}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", s.serve)
	server := httptest.NewServer(mux)
	tb.Cleanup(server.Close)
	s.URL = server.URL + "/v1"
	return s
}

// Answer replaces the function that answers.
func (s *Server) Answer(answer func(Request) Response) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answer = answer
}

// Requests returns every request so far, in order of arrival.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Peak returns the most requests that were being answered at once.
func (s *Server) Peak() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.peak
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	request := Request{Header: r.Header, Body: string(body), Gone: r.Context().Done()}
	if err := json.Unmarshal(body, &request); err != nil || request.Model == "" || len(request.Messages) == 0 {
		http.Error(w, "not a chat completion request", http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	request.Number = len(s.requests) + 1
	s.requests = append(s.requests, request)
	s.inFlight++
	s.peak = max(s.peak, s.inFlight)
	answer := s.answer
	s.mu.Unlock()

	response := answer(request)

	s.mu.Lock()
	s.inFlight--
	s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	for name, value := range response.Header {
		w.Header().Set(name, value)
	}
	if response.Status != 0 {
		w.WriteHeader(response.Status)
		_, _ = io.WriteString(w, response.Body)
		return
	}
	_ = json.NewEncoder(w).Encode(completion(request, response))
}

type object = map[string]any

func completion(request Request, r Response) object {
	message, finish := object{"role": "assistant", "content": r.Content}, "stop"
	if r.Refusal != "" {
		message["content"], message["refusal"] = nil, r.Refusal
	}
	var calls []object
	for _, call := range r.ToolCalls {
		function := object{"name": call.Name, "arguments": call.Arguments}
		calls = append(calls, object{"id": call.ID, "type": "function", "function": function})
		message["tool_calls"], finish = calls, "tool_calls"
	}
	return object{
		"id": fmt.Sprint("chatcmpl-", request.Number), "object": "chat.completion", "created": 0,
		"model":   cmp.Or(r.Model, request.Model),
		"choices": []object{{"index": 0, "message": message, "finish_reason": cmp.Or(r.FinishReason, finish)}},
		"usage": object{
			"prompt_tokens": cmp.Or(r.PromptTokens, len(request.Body)/2), "completion_tokens": len(r.Content)/4 + 1,
		},
	}
}
