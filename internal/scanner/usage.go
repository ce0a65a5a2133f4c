package scanner

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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

// readUsage returns no usage, and no error, when the scanner reported none.
func readUsage(out string) (results.Usage, error) {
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
	var usage results.Usage
	for _, model := range gjson.GetBytes(data, "models").Array() {
		if name := strings.TrimSpace(model.Str); name != "" {
			usage.Models = append(usage.Models, name)
		}
	}
	err = errors.Join(
		amount(data, "input_tokens", &usage.InputTokens),
		amount(data, "output_tokens", &usage.OutputTokens),
		amount(data, "cost_usd", &usage.CostUSD),
	)
	return usage, err
}

func amount[N int64 | float64](data []byte, path string, into **N) error {
	value := gjson.GetBytes(data, path)
	if value.Type == gjson.Null {
		return nil
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(value.String()), 64)
	if err != nil || !(number >= 0 && number <= maxAmount) {
		return fmt.Errorf("%s is %.40s: write a number from 0 up", path, value.Raw)
	}
	*into = new(N(number))
	return nil
}
