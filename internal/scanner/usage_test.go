package scanner

import (
	"encoding/json"
	"strings"
	"testing"

	"flagrant/internal/testkit"
)

func TestUsageIsReadInItsCommonSpellings(t *testing.T) {
	const tokens, priced = `{"input_tokens":9,"output_tokens":2}`, `{"input_tokens":9,"output_tokens":2,"cost_usd":0.5}`
	for _, c := range []struct{ file, want, warning string }{
		{`{"prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 11}`, tokens, ""},
		{`{"usageMetadata": {"promptTokenCount": 9, "candidatesTokenCount": 2}}`, tokens, ""},
		{`{"inputTokens": 9, "outputTokens": 2, "cost": "0.5"}`, priced, ""},
		{`{"total_cost_usd": 0.5, "usage": {"input_tokens": 9, "output_tokens": 2}}`, priced, ""},
		{`{"model": "m", "usage": {"prompt_tokens": 9}}`, `{"models":["m"],"input_tokens":9}`, ""},
		{`{"input_tokens": 900000, "cost_usd": 0}`, `{"input_tokens":900000}`, `"free": true`},
		{`{"total_tokens": 5, "cost_usd": 0}`, `{}`, "not measured"},
		{`{"input_tokens": 9, "cost_usd": 0, "free": true}`, `{"input_tokens":9,"cost_usd":0}`, ""},
		{`{"input_tokens": 9, "free": true}`, `{"input_tokens":9,"cost_usd":0}`, ""},
		{`{"input_tokens": 0, "cost_usd": 0}`, `{"input_tokens":0,"cost_usd":0}`, ""},
		{`{"prompt_tokens": "many"}`, `{}`, "prompt_tokens is"},
	} {
		usage, warning := ReadUsage(testkit.Files{usageFile: c.file}.Dir(t))
		got, err := json.Marshal(usage)
		testkit.Must(t, err)
		if string(got) != c.want || (warning == nil) != (c.warning == "") ||
			warning != nil && !strings.Contains(warning.Error(), c.warning) {
			t.Errorf("%s: got %s, %v", c.file, got, warning)
		}
	}
}
