// Package model is Flagrant's one client for OpenAI-compatible endpoints. It
// hides their differences, and reads nothing from the environment but proxy
// settings: the only key it sends is the one it was given.
package model

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

// Defaults for the zero values of Endpoint and Request.
const (
	DefaultTimeout     = 5 * time.Minute
	DefaultConcurrency = 4
	DefaultMaxTokens   = 4096
)

// HiddenKey stands for the API key in an Exchange.
const HiddenKey = "[key]"

const (
	maxResponse = 16 << 20
	// A shorter key is a local server's placeholder, such as "ollama", and
	// hiding it would damage ordinary text.
	minSecret = 8
)

// An Endpoint is a server that speaks the chat completions protocol.
type Endpoint struct {
	// BaseURL is the part before /chat/completions.
	BaseURL string
	// APIKey may be empty.
	APIKey string
	// Timeout bounds one attempt.
	Timeout time.Duration
	// Concurrency bounds the calls in flight, over all models.
	Concurrency int
}

// A Client calls one endpoint. It is safe for concurrent use.
type Client struct {
	endpoint Endpoint
	host     string
	service  openai.ChatCompletionService
	slots    chan struct{}
	models   sync.Map // of name to *modelState
}

// modelState is what calls have taught about one model. Behind a router, each
// has a provider of its own, with its own dialect and outages.
type modelState struct {
	health  health
	dialect atomic.Pointer[dialect]
}

func (c *Client) state(name string) *modelState {
	fresh := &modelState{}
	fresh.dialect.Store(&dialect{})
	state, _ := c.models.LoadOrStore(name, fresh)
	return state.(*modelState)
}

// New checks the endpoint's settings, without calling it.
func New(e Endpoint) (*Client, error) {
	e.BaseURL = strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(e.BaseURL), "/"), "/chat/completions")
	e.APIKey = strings.TrimSpace(e.APIKey)
	e.Timeout = cmp.Or(e.Timeout, DefaultTimeout)
	// No message repeats the URL, which may hold a key.
	base, err := url.Parse(e.BaseURL)
	switch {
	case err != nil || base.Host == "" || (base.Scheme != "http" && base.Scheme != "https"):
		return nil, errors.New("the base URL is not an http or https URL: write it like http://localhost:11434/v1")
	case base.User != nil || base.RawQuery != "" || base.Fragment != "":
		return nil, errors.New("the base URL has a user name, query or fragment: " +
			"remove it, and give any key in the key's own variable")
	case strings.ContainsFunc(e.APIKey, unicode.IsControl):
		return nil, errors.New("the API key holds a line break or control character: copy it again")
	}
	options := []option.RequestOption{
		option.WithBaseURL(e.BaseURL), option.WithHTTPClient(&http.Client{}), option.WithMaxRetries(0),
	}
	if e.APIKey != "" {
		options = append(options, option.WithAPIKey(e.APIKey))
	}
	return &Client{
		endpoint: e, host: base.Hostname(),
		// Unlike openai.NewClient, this reads no OPENAI_* variable.
		service: openai.NewChatCompletionService(options...),
		slots:   make(chan struct{}, cmp.Or(e.Concurrency, DefaultConcurrency)),
	}, nil
}

// BaseURL returns the endpoint's base URL, which holds no credential.
func (c *Client) BaseURL() string { return c.endpoint.BaseURL }

// Secrets returns the texts that must never be stored.
func (c *Client) Secrets() []string {
	if len(c.endpoint.APIKey) < minSecret {
		return nil
	}
	return []string{c.endpoint.APIKey}
}

func (c *Client) withoutKey(data []byte) []byte {
	for _, secret := range c.Secrets() {
		data = bytes.ReplaceAll(data, []byte(secret), []byte(HiddenKey))
	}
	return data
}

// send makes one attempt. It keeps the response as it came, whatever its
// status or type, and fails only when no whole response arrived.
func (c *Client) send(ctx context.Context, params openai.ChatCompletionNewParams) (Exchange, http.Header, error) {
	request, err := params.MarshalJSON()
	if err != nil {
		return Exchange{}, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, c.endpoint.Timeout)
	defer cancel()
	started := time.Now()
	exchange := Exchange{Request: c.withoutKey(request)}
	var header http.Header
	// The library would drop a body that it cannot decode, so this takes the response before it does.
	keep := func(r *http.Request, next option.MiddlewareNext) (*http.Response, error) {
		response, err := next(r)
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(io.LimitReader(response.Body, maxResponse+1))
		if err != nil {
			return nil, err
		}
		if len(body) > maxResponse {
			return nil, fmt.Errorf("the response is over the limit of %d MiB", maxResponse>>20)
		}
		exchange.Status, exchange.Response = response.StatusCode, string(c.withoutKey(body))
		header = response.Header
		return &http.Response{StatusCode: http.StatusNoContent, Body: http.NoBody}, nil
	}
	_, err = c.service.New(ctx, params, option.WithMiddleware(keep))
	exchange.Seconds = time.Since(started).Seconds()
	if exchange.Status != 0 {
		return exchange, header, nil
	}
	return exchange, nil, err
}
