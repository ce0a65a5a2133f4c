package report

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"flagrant/internal/analysis"
	"flagrant/internal/inert"
	"flagrant/internal/score"
)

// terminalRows keeps a table to about a screen.
const terminalRows = 25

// Print shows a run's result on a terminal.
func Print(w io.Writer, s *analysis.Summary) {
	d := document{s}
	fmt.Fprintln(w, d.title())
	for _, alert := range d.alerts() {
		fmt.Fprintln(w, alert)
	}
	// Without a flag there is no capture to show, and the gates lead.
	if len(d.Challenges) <= terminalRows && (d.Invalid > 0 || !analysis.ByDetection(d.Run.Plan)) {
		printTables(w, d.challengeSection().Tables...)
	} else if d.showsProofs() {
		fmt.Fprintln(w, d.proofCounts())
	}
	if code := d.codeSection(); len(code.Tables) > 0 {
		fmt.Fprintf(w, "\n%s\n", code.Note)
		printTables(w, append(code.Tables, d.disputeSection().Tables...)...)
	}
	if d.graded() {
		gates := d.gateSection()
		fmt.Fprintf(w, "\n%s\n", gates.Note)
		printTables(w, gates.Tables...)
	}
	printTables(w, newSection("", "", d.incidents(), d.unusableFindings()).Tables...)
	if faults := d.faultSection(); d.Invalid > 0 {
		fmt.Fprintf(w, "\n%s, in no rate:\n", faults.Title)
		for _, row := range faults.Tables[0].Shown(terminalRows) {
			fmt.Fprintf(w, "  %s (%s): %s [blame: %s]\n", row[0].Text, row[1].Text, row[2].Text, row[3].Text)
		}
		printRest(w, faults.Tables[0], terminalRows)
	}
	fmt.Fprintln(w)
	for _, h := range d.headlines() {
		figure := notMeasured
		if r := h.Rate; r.Rate != nil {
			figure = fmt.Sprintf("%s (95%% interval %s to %s)", percent(*r.Rate), percent(*r.Low), percent(*r.High))
		}
		fmt.Fprintf(w, "%s: %s %s\n  %s\n", h.Scanner, h.Label, figure, joinSome("; ", h.Basis, h.Caveats))
		for _, line := range h.Also {
			fmt.Fprintf(w, "  %s\n", line)
		}
	}
	if !d.graded() && d.Measure == score.MeasureCapture {
		fmt.Fprintln(w, "Partial credit for findings is not measured, as no judge has graded this run; "+
			"flagrant grade can.")
	}
	for _, c := range d.Comparisons {
		fmt.Fprintln(w)
		printVerdict(w, c)
	}
}

// PrintComparison shows a verdict on a terminal, with the challenges that flipped.
func PrintComparison(w io.Writer, c *analysis.Comparison) {
	printVerdict(w, *c)
	fmt.Fprintln(w)
	for _, side := range []analysis.Compared{c.First, c.Second} {
		name := ScannerName(side.Name, side.Version)
		fmt.Fprintf(w, "%s: %s, %s%s\n", name, rateText(side.Rate), outOf(side.Hits, side.Trials), scope(side.Rate))
	}
	printTables(w, flipSection(*c).Tables...)
}

func printVerdict(w io.Writer, c analysis.Comparison) {
	fmt.Fprintf(w, "Verdict: %s.\n  %s\n  %s\n", c.Headline(), gapText(c), strings.Join(verdictNotes(c), "\n  "))
}

func printTables(w io.Writer, tables ...table) {
	for _, t := range tables {
		fmt.Fprintln(w)
		limit := terminalRows
		if t.Caption != "" {
			// A captioned table is an aside, and must not bury the result.
			limit = 5
			fmt.Fprintln(w, t.Caption+":")
		}
		columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		for _, row := range append([][]cell{t.Header()}, t.Shown(limit)...) {
			texts := make([]string, len(row))
			for i, c := range row {
				texts[i] = c.Text
				if !c.whole {
					texts[i] = inert.Line(c.Text, 100)
				}
			}
			fmt.Fprintln(columns, strings.Join(texts, "\t"))
		}
		_ = columns.Flush()
		printRest(w, t, limit)
	}
}

func printRest(w io.Writer, t table, limit int) {
	if rest := t.Rest(limit); rest != "" {
		fmt.Fprintln(w, rest)
	}
}
