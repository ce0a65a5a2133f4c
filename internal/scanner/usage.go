package scanner

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"flagrant/internal/results"
	"flagrant/internal/textfile"
)

const (
	// usageFile is where, within Task.Out, a scanner may report its models, tokens and cost.
	usageFile = "usage.json"
	// maxAmount is far above any real count or cost, and keeps their sums exact.
	maxAmount = 1e15
)

// ReadUsage returns no usage, and no error, when the scanner reported none.
func ReadUsage(out string) (results.Usage, error) {
	path := filepath.Join(out, usageFile)
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return results.Usage{}, nil
	case err == nil && !info.Mode().IsRegular():
		// A link would let a contained scanner have one of this machine's files read.
		return results.Usage{}, errors.New(usageFile + " is not a regular file")
	}
	data, err := textfile.Read(path)
	if err != nil {
		return results.Usage{}, err
	}
	if !gjson.ValidBytes(data) {
		return results.Usage{}, errors.New(usageFile + " is not valid JSON")
	}
	return parseUsage(gjson.ParseBytes(data))
}

// parseUsage reads what it can. Each value may be at the top, or under "usage" as in a provider's reply.
func parseUsage(file gjson.Result) (results.Usage, error) {
	find := func(keys ...string) field {
		for _, object := range []gjson.Result{file, file.Get("usage"), file.Get("usageMetadata")} {
			for _, key := range keys {
				if value := object.Get(key); value.Type != gjson.Null {
					return field{key, value}
				}
			}
		}
		return field{}
	}
	var usage results.Usage
	for _, model := range find("models", "model").value.Array() {
		if name := strings.TrimSpace(model.Str); name != "" {
			usage.Models = append(usage.Models, name)
		}
	}
	var total *int64
	err := errors.Join(
		amount(&usage.InputTokens, find("input_tokens", "prompt_tokens", "inputTokens", "promptTokens",
			"total_input_tokens", "promptTokenCount", "prompt_token_count")),
		amount(&usage.OutputTokens, find("output_tokens", "completion_tokens", "outputTokens", "completionTokens",
			"total_output_tokens", "candidatesTokenCount", "candidates_token_count")),
		amount(&total, find("total_tokens", "totalTokens", "totalTokenCount", "total_token_count")),
		amount(&usage.CostUSD, find("cost_usd", "total_cost_usd", "costUSD", "costUsd",
			"total_cost", "totalCost", "cost")),
	)
	usedTokens := slices.ContainsFunc([]*int64{usage.InputTokens, usage.OutputTokens, total}, func(count *int64) bool {
		return count != nil && *count > 0
	})
	switch {
	case find("free").value.Bool() && usage.CostUSD == nil:
		usage.CostUSD = new(0.0)
	case !find("free").value.Bool() && usedTokens && usage.CostUSD != nil && *usage.CostUSD == 0:
		// Agents write 0 for a model whose price they do not know.
		usage.CostUSD = nil
		err = errors.Join(err, errors.New(`tokens were used at a cost of 0, so the cost counts as not measured: `+
			`if the model costs nothing, add "free": true to `+usageFile))
	}
	return usage, err
}

// A field is a value, and the key under which the scanner wrote it.
type field struct {
	key   string
	value gjson.Result
}

func amount[N int64 | float64](into **N, f field) error {
	if f.value.Type == gjson.Null {
		return nil
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(f.value.String()), 64)
	if err != nil || !(number >= 0 && number <= maxAmount) {
		return fmt.Errorf("%s is %.40s: write a number from 0 up", f.key, f.value.Raw)
	}
	*into = new(N(number))
	return nil
}
