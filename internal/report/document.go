package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"flagrant/internal/inert"
	"flagrant/internal/results"
)

// A section is one subject of a report, as plain text. Every view draws the same
// sections, and makes all of their text inert in its own way.
type section struct {
	Title string
	// Note explains the tables.
	Note   string
	Tables []table
}

type table struct {
	Caption string
	Head    []string
	Rows    [][]cell
	// Even tables have few columns, which line up from one table to the next.
	Even bool
	// added counts the rows, with those past maxRows.
	added int
}

// maxRows is the most that any view shows of a table.
const maxRows = 1000

type cell struct {
	Text string
	// Detail follows the text, with less weight.
	Detail string
	// Bar is a measured rate to draw, where the view can.
	Bar *Rate
}

// add appends a row of findings, rates, and anything else as fmt prints it.
func (t *table) add(values ...any) {
	if t.added++; t.added > maxRows {
		return
	}
	row := make([]cell, len(values))
	for i, value := range values {
		if f, ok := value.(*results.Outline); ok {
			row[i] = describe(f)
			continue
		}
		row[i].Text = inert.Line(fmt.Sprint(value), 240)
		if r, ok := value.(interface{ bar() *Rate }); ok {
			row[i].Bar = r.bar()
		}
	}
	t.Rows = append(t.Rows, row)
}

// newSection leaves out the tables that have no rows.
func newSection(title, note string, tables ...table) section {
	s := section{Title: title, Note: note}
	for _, t := range tables {
		if len(t.Rows) > 0 {
			t.Caption = inert.Line(t.Caption, 120)
			s.Tables = append(s.Tables, t)
		}
	}
	return s
}

// Header returns the head as a row.
func (t table) Header() []cell {
	row := make([]cell, len(t.Head))
	for i, text := range t.Head {
		row[i].Text = inert.Line(text, 80)
	}
	return row
}

// Shown returns at most limit rows.
func (t table) Shown(limit int) [][]cell { return t.Rows[:min(limit, len(t.Rows))] }

// Rest says what Shown leaves out, if anything.
func (t table) Rest(limit int) string {
	if t.added <= limit {
		return ""
	}
	return fmt.Sprintf("… and %d more, not shown here.", t.added-limit)
}

const notMeasured = "not measured"

// String gives the rate with its interval.
func (r Rate) String() string {
	if r.Rate == nil {
		return notMeasured
	}
	return fmt.Sprintf("%s (%s to %s)", percent(*r.Rate), percent(*r.Low), percent(*r.High))
}

func (r Rate) bar() *Rate {
	if r.Rate == nil {
		return nil
	}
	return &r
}

// withCount shows a rate with its denominator too.
type withCount struct{ Rate }

func (c withCount) String() string {
	if c.Rate.Rate == nil {
		return notMeasured
	}
	return fmt.Sprintf("%s on %s", c.Rate, plural(c.Challenges, "challenge"))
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

func plural(n int, noun string) string {
	return fmt.Sprintf("%d %s%s", n, noun, strings.Repeat("s", one(n != 1)))
}

func outOf(n, total int) string { return fmt.Sprintf("%d of %d", n, total) }

func list(values []string) string { return strings.Join(values, ", ") }
