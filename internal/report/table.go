package report

import (
	"cmp"
	"fmt"

	"flagrant/internal/analysis"
	"flagrant/internal/inert"
	"flagrant/internal/results"
)

// A document is a summary, to be put into words.
type document struct{ *analysis.Summary }

// A section is one topic of a report, as plain text. Every view draws the same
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
	Bar *analysis.Rate
	// whole says that the text is as short as it may be, so no view cuts it again.
	whole bool
}

// add appends a row of cells, findings, rates, and anything else as fmt prints it.
func (t *table) add(values ...any) {
	t.added++
	if t.added > maxRows {
		return
	}
	row := make([]cell, len(values))
	for i, value := range values {
		switch value := value.(type) {
		case cell:
			row[i] = value
		case reason:
			row[i] = cell{Text: value.line(), whole: true}
		case *results.Outline:
			row[i] = findingCell(value)
		case analysis.Rate:
			row[i] = rateCell(value)
		default:
			row[i].Text = inert.Line(fmt.Sprint(value), 240)
		}
	}
	t.Rows = append(t.Rows, row)
}

func rateCell(r analysis.Rate) cell {
	if r.Rate == nil {
		return cell{Text: notMeasured}
	}
	return cell{Text: rateText(r), Bar: &r}
}

// withCount shows a rate with its denominator too.
func withCount(r analysis.Rate) cell {
	c := rateCell(r)
	if r.Rate != nil {
		c.Text += " on " + plural(r.Challenges, "challenge")
	}
	return c
}

func findingCell(f *results.Outline) cell {
	detail := list(distinct(f.Severity, cmp.Or(f.CWE, f.Class), f.Location))
	if f.Summary != "" && f.Summary != f.Title {
		detail = joinSome(". ", detail, f.Summary)
	}
	return cell{Text: inert.Line(f.Title, 140), Detail: inert.Line(detail, 300)}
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

// byScanner starts a table that has a column for each scanner.
func (d document) byScanner(head ...string) table {
	even := len(head) == 1 && len(d.Scanners) <= 2
	for _, sc := range d.Scanners {
		head = append(head, sc.Name)
	}
	return table{Head: head, Even: even}
}

// across adds a row to a table from byScanner.
func (d document) across(t *table, label string, value func(analysis.Scanner) any) {
	row := []any{label}
	for _, sc := range d.Scanners {
		row = append(row, value(sc))
	}
	t.add(row...)
}
