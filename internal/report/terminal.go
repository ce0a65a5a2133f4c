package report

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"flagrant/internal/inert"
)

// terminalRows keeps a table to about a screen.
const terminalRows = 25

// Print shows a run's result on a terminal.
func Print(w io.Writer, s *Summary) {
	fmt.Fprintln(w, s.Title())
	for _, alert := range s.alerts() {
		fmt.Fprintln(w, alert)
	}
	// Without a flag there is no capture to show, and the gates lead.
	if len(s.Challenges) <= terminalRows && (s.Invalid > 0 || !byDetection(s.run.Plan)) {
		printTables(w, s.challengeSection().Tables...)
	}
	if code := s.codeSection(); len(code.Tables) > 0 {
		fmt.Fprintf(w, "\n%s\n", code.Note)
		printTables(w, append(code.Tables, s.disputeSection().Tables...)...)
	}
	if s.graded() {
		gates := s.gateSection()
		fmt.Fprintf(w, "\n%s\n", gates.Note)
		printTables(w, gates.Tables...)
	}
	printTables(w, newSection("", "", s.incidents(), s.unusableFindings()).Tables...)
	if faults := s.faultSection(); s.Invalid > 0 {
		fmt.Fprintf(w, "\n%s, in no rate:\n", faults.Title)
		for _, row := range faults.Tables[0].Shown(terminalRows) {
			fmt.Fprintf(w, "  %s (%s): %s\n", row[0].Text, row[1].Text, row[2].Text)
		}
		printRest(w, faults.Tables[0], terminalRows)
	}
	fmt.Fprintln(w)
	for _, sc := range s.scores() {
		figure := sc.Rate.String()
		if r := sc.Rate; r.Rate != nil {
			figure = fmt.Sprintf("%s (95%% interval %s to %s)", percent(*r.Rate), percent(*r.Low), percent(*r.High))
		}
		fmt.Fprintf(w, "%s: %s %s\n  %s\n", sc.Scanner, sc.Label, figure, strings.TrimSuffix(sc.Basis+"; "+sc.Caveats, "; "))
	}
	if !s.graded() && s.Measure == measureCapture {
		fmt.Fprintln(w, "Gates: not measured, as no judge has graded this run.")
	}
	for _, c := range s.Comparisons {
		fmt.Fprintln(w)
		printVerdict(w, c)
	}
}

// PrintComparison shows a verdict on a terminal, with the challenges that flipped.
func PrintComparison(w io.Writer, c *Comparison) {
	printVerdict(w, *c)
	fmt.Fprintln(w)
	for _, r := range []Rival{c.First, c.Second} {
		fmt.Fprintf(w, "%s: %s, %s%s\n", inert.Line(r.Name+" "+r.Version, 120), r.Rate, outOf(r.Hits, r.Trials), r.scope())
	}
	printTables(w, flipSection([]Comparison{*c}).Tables...)
}

func printVerdict(w io.Writer, c Comparison) {
	fmt.Fprintf(w, "Verdict: %s.\n  %s\n  %s\n", c.Headline(), c.Figures(), strings.Join(c.Notes(), "\n  "))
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
				texts[i] = inert.Line(c.Text, 100)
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
