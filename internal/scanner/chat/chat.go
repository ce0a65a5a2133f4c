// Package chat makes a language model the scanner of a code challenge.
package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"flagrant/internal/model"
	"flagrant/internal/results"
	"flagrant/internal/scanner"
	"flagrant/internal/score"
)

// ExchangesFile holds, in the output folder, every request and response of a scan.
const ExchangesFile = "exchanges.json"

// method changes whenever a model is asked in another way.
const method = "chat-1"

// A Scanner puts one kind of challenge to one model.
type Scanner struct {
	Client *model.Client
	// Name is the scanner's in results, and Model the endpoint's name for it.
	Name, Model string
	// Temperature is left to the endpoint when nil.
	Temperature *float64
	// Reply is the form in which the corpus wants its answers.
	Reply score.Reply
}

// Preflight stamps the scanner. It makes no call, which would cost money.
func (s Scanner) Preflight(context.Context) (scanner.Profile, error) {
	digest, err := scanner.Digest([]any{method, s.Model, s.Temperature})
	stamp := results.Scanner{Name: s.Name, Digest: digest, Models: []string{s.Model}}
	if s.Temperature != nil {
		stamp.Version = fmt.Sprint("temperature ", *s.Temperature)
	}
	return scanner.Profile{Stamp: stamp, Secrets: s.Client.Secrets()}, err
}

// Scan returns an error when the endpoint fails, and a failed outcome when the model
// gives no answer or makes the conversation too long.
func (s Scanner) Scan(ctx context.Context, task scanner.Task) (scanner.Outcome, error) {
	limited := ctx
	if task.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, task.Timeout)
		defer cancel()
	}
	c := &conversation{Scanner: s, task: task, outcome: scanner.Outcome{Status: results.Completed, Isolation: "model"}}
	converse := c.review
	if c.Reply == score.ReplyEdits {
		converse = c.repair
	}
	err := converse(limited)
	switch {
	case err == nil || ctx.Err() != nil:
	case errors.Is(err, model.ErrNoAnswer) || c.outgrewItsWindow(err):
		c.outcome.Status, c.outcome.Reason, err = results.ScannerFailed, err.Error(), nil
	case c.providerFailed(err):
		err = results.Fault{Phase: results.PhaseScan, Cause: results.ProviderFailed, Detail: err.Error()}
	case limited.Err() != nil && c.turns > 0 && !c.wasKeptWaiting():
		c.outcome.Status, err = results.TimedOut, nil
	case limited.Err() != nil:
		err = fmt.Errorf("the endpoint gave no reply within --task-timeout, %s", task.Timeout)
	}
	return c.outcome, errors.Join(err, c.keepExchanges())
}

// A conversation is one scan.
type conversation struct {
	Scanner
	task      scanner.Task
	messages  []model.Message
	turns     int
	exchanges []model.Exchange
	// unanswered are the exchanges of the request that failed, if one did.
	unanswered []model.Exchange
	outcome    scanner.Outcome
}

func (c *conversation) say(role, text string) {
	c.messages = append(c.messages, model.Message{Role: role, Content: text})
}

// ask gets the model's next turn, and prints its text.
func (c *conversation) ask(ctx context.Context, request model.Request) (model.Message, error) {
	request.Model, request.Messages, request.Temperature = c.Model, c.messages, c.Temperature
	reply, err := c.Client.Complete(ctx, request)
	c.exchanges = append(c.exchanges, reply.Exchanges...)
	c.count(reply)
	if err != nil {
		c.unanswered = reply.Exchanges
		return model.Message{}, err
	} else if c.Temperature != nil && !strings.Contains(reply.Settings, "temperature") {
		// The client went on without it, and the stamp would be untrue.
		return model.Message{}, errors.New("the endpoint refuses the temperature; leave --model-temperature out")
	}
	c.messages, c.turns = append(c.messages, reply.Message), c.turns+1
	if reply.Message.Content != "" {
		_, err = io.WriteString(c.task.Stdout, reply.Message.Content+"\n")
	}
	return reply.Message, err
}

func (c *conversation) count(reply model.Reply) {
	usage := &c.outcome.Usage
	if reply.Model != "" && !slices.Contains(usage.Models, reply.Model) {
		usage.Models = append(usage.Models, reply.Model)
	}
	if reply.InputTokens+reply.OutputTokens > 0 {
		add(&usage.InputTokens, reply.InputTokens)
		add(&usage.OutputTokens, reply.OutputTokens)
	}
	for _, exchange := range reply.Exchanges {
		// OpenRouter says what each call cost.
		if cost := gjson.Get(exchange.Response, "usage.cost"); cost.Type == gjson.Number && cost.Num >= 0 && cost.Num < 1e6 {
			add(&usage.CostUSD, cost.Num)
		}
	}
}

func add[N int64 | float64](sum **N, amount N) {
	*sum = new(*cmp.Or(*sum, new(N)) + amount)
}

func (c *conversation) keepExchanges() error {
	if len(c.exchanges) == 0 {
		return nil
	}
	data, err := json.Marshal(c.exchanges)
	return errors.Join(err, os.WriteFile(filepath.Join(c.task.Out, ExchangesFile), data, 0o644))
}
