package model

import (
	"fmt"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/shared"
)

// A dialect is a way of writing requests. No single one is both accepted and
// honoured everywhere, so a call starts from the zero dialect, which most
// endpoints honour, and gives up what the endpoint refuses by name.
type dialect struct {
	completionTokens bool
	noTemperature    bool
	format           format
}

type format int

const (
	jsonSchema format = iota
	jsonObject
	plainText
)

// adapt changes the dialect to suit an endpoint's complaint, if it can.
func (d *dialect) adapt(r Request, complaint string) bool {
	names := func(words ...string) bool { return containsAny(complaint, words...) }
	switch {
	case !d.completionTokens && names("max_tokens") && names("unsupported", "not supported"):
		d.completionTokens = true
	case !d.noTemperature && r.Temperature != nil && names("temperature"):
		d.noTemperature = true
	case d.format != plainText && r.Schema != nil &&
		names("response_format", "json_schema", "json_object", "structured output"):
		d.format++
	default:
		return false
	}
	return true
}

func (d dialect) describe(r Request) string {
	parts := []string{"max_tokens"}
	if d.completionTokens {
		parts[0] = "max_completion_tokens"
	}
	if r.Temperature != nil && !d.noTemperature {
		parts = append(parts, fmt.Sprint("temperature ", *r.Temperature))
	}
	if r.Schema != nil {
		parts = append(parts, [...]string{"json_schema", "json_object", "no response_format"}[d.format])
	}
	return strings.Join(parts, ", ")
}

func (d dialect) params(r Request, host string) openai.ChatCompletionNewParams {
	p := openai.ChatCompletionNewParams{Model: r.Model}
	for _, m := range r.Messages {
		p.Messages = append(p.Messages, m.param())
	}
	for _, tool := range r.Tools {
		function := shared.FunctionDefinitionParam{Name: tool.Name, Description: openai.String(tool.Description)}
		function.SetExtraFields(map[string]any{"parameters": tool.Parameters})
		p.Tools = append(p.Tools, openai.ChatCompletionFunctionTool(function))
	}
	if d.completionTokens {
		p.MaxCompletionTokens = openai.Int(int64(r.MaxTokens))
	} else {
		p.MaxTokens = openai.Int(int64(r.MaxTokens))
	}
	if r.Temperature != nil && !d.noTemperature {
		p.Temperature = openai.Float(*r.Temperature)
	}
	if r.Schema != nil && d.format == jsonSchema {
		p.ResponseFormat.OfJSONSchema = &shared.ResponseFormatJSONSchemaParam{
			JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{
				Name: "reply", Strict: openai.Bool(true), Schema: r.Schema,
			},
		}
	} else if r.Schema != nil && d.format == jsonObject {
		p.ResponseFormat.OfJSONObject = &shared.ResponseFormatJSONObjectParam{}
	}
	if host == "openrouter.ai" {
		// It would otherwise cut the middle out of a prompt that a small model cannot hold.
		p.SetExtraFields(map[string]any{"plugins": []plugin{{ID: "context-compression"}}})
	}
	return p
}

type plugin struct {
	ID      string `json:"id"`
	Enabled bool   `json:"enabled"`
}

func (m Message) param() openai.ChatCompletionMessageParamUnion {
	switch {
	case m.received != nil:
		return param.Override[openai.ChatCompletionMessageParamUnion](m.received)
	case m.Role == System:
		return openai.SystemMessage(m.Content)
	case m.Role == ToolResult:
		return openai.ToolMessage(m.Content, m.ToolCallID)
	case m.Role == User:
		return openai.UserMessage(m.Content)
	}
	turn := openai.AssistantMessage(m.Content)
	for _, call := range m.ToolCalls {
		function := &openai.ChatCompletionMessageFunctionToolCallParam{ID: call.ID}
		function.Function.Name, function.Function.Arguments = call.Name, call.Arguments
		turn.OfAssistant.ToolCalls = append(turn.OfAssistant.ToolCalls,
			openai.ChatCompletionMessageToolCallUnionParam{OfFunction: function})
	}
	return turn
}

func containsAny(text string, words ...string) bool {
	text = strings.ToLower(text)
	for _, word := range words {
		if strings.Contains(text, word) {
			return true
		}
	}
	return false
}
