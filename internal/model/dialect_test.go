package model

import (
	"strings"
	"testing"
)

func TestOnlyOpenRouterIsToldNotToCompress(t *testing.T) {
	for host, want := range map[string]bool{"openrouter.ai": true, "localhost": false} {
		body, err := dialect{}.params(Request{Model: "m"}, host).MarshalJSON()
		if err != nil || strings.Contains(string(body),
			`"plugins":[{"id":"context-compression","enabled":false}]`) != want {
			t.Errorf("%s gets %s, %v", host, body, err)
		}
	}
}

func FuzzResponse(f *testing.F) {
	f.Add(200, `{"choices":[{"message":{"content":"<think>a</think>b"}}],"usage":{"prompt_tokens":9}}`)
	f.Add(200, `{"error":{"code":429}}`)
	f.Add(400, `{"error":"no"}`)
	f.Fuzz(func(t *testing.T, status int, body string) {
		var reply Reply
		failure := reply.read(Request{}, Exchange{Status: status, Response: body})
		if failure == nil && (status >= 300 || (reply.Message.Content == "" && reply.Message.ToolCalls == nil)) {
			t.Errorf("took %d %q for an answer", status, body)
		}
	})
}
