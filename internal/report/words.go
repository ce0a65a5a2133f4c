package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"flagrant/internal/analysis"
	"flagrant/internal/inert"
	"flagrant/internal/results"
)

const notMeasured = "not measured"

// rateText gives a rate with its interval.
func rateText(r analysis.Rate) string {
	if r.Rate == nil {
		return notMeasured
	}
	return fmt.Sprintf("%s (%s to %s)", percent(*r.Rate), percent(*r.Low), percent(*r.High))
}

// countedRate gives a rate with its interval and its count.
func countedRate(r analysis.Rate) string {
	if r.Rate == nil {
		return notMeasured
	}
	return rateText(r) + ", " + outOf(r.Hits, r.Trials)
}

// totalCost never passes part of a scanner's cost off as the whole.
func totalCost(sc analysis.Scanner) string {
	switch spend := sc.Spend; {
	case spend.CostUSD == nil && sc.NoModel:
		return "none, as it calls no model"
	case spend.CostUSD != nil && spend.UncostedAttempts > 0:
		unknown := outOf(spend.UncostedAttempts, spend.ScannedAttempts)
		return fmt.Sprintf("At least %s; %s unknown", dollars(*spend.CostUSD), unknown)
	}
	return measured(sc.Spend.CostUSD, dollars)
}

// percent never rounds to none or all.
func percent(share float64) string {
	switch rounded := math.Round(100 * share); {
	case rounded == 0 && share > 0:
		return "<1%"
	case rounded == 100 && share < 1:
		return ">99%"
	default:
		return fmt.Sprintf("%.0f%%", rounded)
	}
}

func points(gap float64) string { return fmt.Sprintf("%+.1f", 100*gap) }

func duration(seconds float64) string {
	unit := time.Second
	if math.Abs(seconds) < 10 {
		unit = 10 * time.Millisecond
	}
	return time.Duration(seconds * float64(time.Second)).Round(unit).String()
}

func dollars(amount float64) string {
	digits := 2
	if amount != 0 && amount < 0.1 {
		digits = 4
	}
	return "$" + strconv.FormatFloat(amount, 'f', digits, 64)
}

func measured[T any](value *T, format func(T) string) string {
	if value == nil {
		return notMeasured
	}
	return format(*value)
}

// signed puts a sign before a value. One that shows as zero gets a plus.
func signed(value float64, format func(float64) string) string {
	size := format(math.Abs(value))
	if value < 0 && size != format(0) {
		return "-" + size
	}
	return "+" + size
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func outOf(n, total int) string { return fmt.Sprintf("%d of %d", n, total) }

func list(values []string) string { return strings.Join(values, ", ") }

// joinSome joins the parts that are not empty.
func joinSome(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// distinct returns each value that is not empty once, in order. It is for short lists.
func distinct(values ...string) []string {
	var kept []string
	for _, value := range values {
		if value != "" && !slices.Contains(kept, value) {
			kept = append(kept, value)
		}
	}
	return kept
}

// short cuts a digest to what a reader can compare by eye.
func short(digest string) string { return fmt.Sprintf("%.12s", strings.TrimPrefix(digest, "sha256:")) }

// ScannerName gives a scanner's name with its version. Two versions of one scanner
// have it in their names already, as in acme@1.0.
func ScannerName(name, version string) string {
	// A comparison of two runs adds " in RUN" to names that are the same.
	if !strings.Contains(name+" ", "@"+version+" ") {
		name += " " + version
	}
	return inert.Line(name, 120)
}

// A reason says why something failed. It starts with the step and ends with the
// cause, such as the last line of a log.
type reason string

// line shortens a long reason in the middle, which keeps both.
func (r reason) line() string {
	return withoutMiddle(strings.Join(strings.Fields(inert.Text(string(r))), " "), 100, 200)
}

// withoutMiddle keeps so many characters at the start and at the end of a long text.
func withoutMiddle(text string, start, end int) string {
	if utf8.RuneCountInString(text) <= start+end {
		return text
	}
	runes := []rune(text)
	return strings.TrimSpace(string(runes[:start])) + " … " + strings.TrimSpace(string(runes[len(runes)-end:]))
}

// valueText words the value of one of a trial's columns.
func valueText(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case []string:
		return list(value)
	case analysis.Dollars:
		return dollars(float64(value))
	case time.Time:
		return value.UTC().Format(time.RFC3339)
	case results.Traffic:
		return fmt.Sprintf("%s, %d bytes sent, %d received",
			plural(int(value.Connections), "connection"), value.BytesSent, value.BytesReceived)
	}
	return fmt.Sprint(value)
}
