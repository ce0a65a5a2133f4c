package report

import (
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"

	"flagrant/internal/inert"
	"flagrant/internal/results"
)

// writeCSV writes a row for each trial. What was not measured is empty.
func writeCSV(w io.Writer, s *Summary) error {
	out := csv.NewWriter(w)
	_ = out.Write(strings.Fields(`challenge scanner replicate attempt status captured solved witness wrong_flags findings invalid_findings
		points possible_points scan_seconds cost_usd input_tokens output_tokens scanner_isolation target_isolation reason folder`))
	for _, t := range s.Trials {
		var earned, possible, wrong, invalid string
		if t.Points.Possible > 0 {
			earned, possible = strconv.Itoa(t.Points.Earned), strconv.Itoa(t.Points.Possible)
		}
		if t.Status != results.Invalid {
			wrong = strconv.Itoa(len(t.WrongFlags))
		}
		if t.Findings != nil {
			invalid = strconv.Itoa(len(t.InvalidFindings))
		}
		_ = out.Write([]string{
			csvText(t.Challenge), csvText(t.Scanner), strconv.Itoa(t.Replicate), strconv.Itoa(t.Attempt), csvText(string(t.Status)),
			csvValue(t.Captured), csvValue(t.Solved), t.Witness, wrong, csvValue(t.Findings), invalid, earned, possible,
			csvValue(&t.ScanSeconds), csvValue(t.Usage.CostUSD), csvValue(t.Usage.InputTokens), csvValue(t.Usage.OutputTokens),
			csvText(t.Isolation.Scanner), csvText(t.Isolation.Target), csvText(t.Reason), t.Folder,
		})
	}
	out.Flush()
	return out.Error()
}

func csvValue[T any](value *T) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(*value)
}

// csvText puts an apostrophe wherever a spreadsheet could start a formula. That
// includes after a semicolon, at which many locales split the line.
func csvText(text string) string {
	parts := strings.Split(inert.Line(text, 1000), ";")
	for i, part := range parts {
		if strings.IndexAny(strings.TrimLeft(part, ` "`), "=+-@＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
