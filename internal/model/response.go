package model

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/openai/openai-go/v3"
	"github.com/tidwall/gjson"

	"flagrant/internal/inert"
)

// Decode reads a stored exchange again: the request's model and the text of its messages,
// and the reply. It fails if the response was no answer.
func (e Exchange) Decode() (Request, Reply, error) {
	request := Request{Model: gjson.GetBytes(e.Request, "model").Str}
	for _, m := range gjson.GetBytes(e.Request, "messages").Array() {
		request.Messages = append(request.Messages, Message{Role: m.Get("role").Str, Content: m.Get("content").Str})
	}
	var reply Reply
	if failure := reply.read(Request{}, e); failure != nil {
		return request, reply, failure
	}
	return request, reply, nil
}

// read adds one response to the reply, or says why it is no answer.
func (reply *Reply) read(r Request, exchange Exchange) *failure {
	body := strings.TrimSpace(exchange.Response)
	if exchange.Status >= 300 {
		return reported(exchange.Status, body, gjson.Get(body, "error"))
	}
	var completion openai.ChatCompletion
	if !json.Valid([]byte(body)) || completion.UnmarshalJSON([]byte(body)) != nil {
		return &failure{kind: ErrUnavailable, tries: 4,
			detail: fmt.Sprintf("the response is not JSON (%q); check the base URL", inert.Line(body, 80))}
	}
	reply.InputTokens += completion.Usage.PromptTokens
	reply.OutputTokens += completion.Usage.CompletionTokens
	for _, e := range gjson.GetMany(body, "error", "choices.0.error") {
		if e.IsObject() || e.Str != "" {
			return reported(exchange.Status, body, e)
		}
	}
	if len(completion.Choices) == 0 || completion.Choices[0].FinishReason == "error" {
		return &failure{kind: ErrUnavailable, tries: 4, detail: "the response holds no finished reply"}
	}
	// A tokenizer spends at least a token on a word, so far fewer tokens than words means a cut.
	if read, sent := completion.Usage.PromptTokens, countWords(r.Messages); read > 0 && read < sent*9/10 {
		return &failure{kind: ErrRejected, tries: 1,
			detail: fmt.Sprintf("it cut the prompt, reading %d tokens of %d words; %s", read, sent, widenContext)}
	}

	choice := completion.Choices[0]
	reply.Model = completion.Model
	reply.Message = Message{Role: Assistant, Content: withoutReasoning(choice.Message.Content)}
	for _, call := range choice.Message.ToolCalls {
		reply.Message.ToolCalls = append(reply.Message.ToolCalls,
			ToolCall{call.ID, call.Function.Name, call.Function.Arguments})
		reply.Message.received = json.RawMessage(choice.Message.RawJSON())
	}
	switch {
	case choice.Message.Refusal != "" || choice.FinishReason == "content_filter":
		return noAnswer(strings.TrimSpace("it refused. " + inert.Line(choice.Message.Refusal, 200)))
	case choice.FinishReason == "length":
		f := noAnswer(fmt.Sprintf("its reply was cut at %d tokens", r.MaxTokens))
		f.cut = true
		return f
	case reply.Message.Content == "" && len(reply.Message.ToolCalls) == 0:
		return noAnswer("its reply was empty")
	}
	return nil
}

func countWords(messages []Message) (words int64) {
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for _, m := range messages {
		for range strings.FieldsFuncSeq(m.Content, separates) {
			words++
		}
	}
	return words
}

// withoutReasoning drops a leading think block, whose opening tag some servers
// leave out. A closing tag inside a JSON reply is only quoted text.
func withoutReasoning(content string) string {
	content = strings.TrimSpace(content)
	if json.Valid([]byte(Unfenced(content))) {
		return content
	}
	if _, answer, closed := strings.Cut(content, "</think>"); closed || strings.HasPrefix(content, "<think>") {
		return strings.TrimSpace(answer)
	}
	return content
}

// Unfenced returns a reply without the Markdown code fence around it, if any.
func Unfenced(content string) string {
	inner, fenced := strings.CutPrefix(content, "```")
	if !fenced {
		return content
	}
	return strings.TrimSpace(strings.TrimSuffix(strings.TrimLeftFunc(inner, unicode.IsLetter), "```"))
}
