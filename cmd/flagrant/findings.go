package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"flagrant/internal/app"
	"flagrant/internal/findings"
	"flagrant/internal/inert"
)

func newFindingsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "findings FILE",
		Short: "Show how a scanner's report is read",
		Long: `Show how a scanner's report is read.

FILE is Flagrant's JSON or JSON Lines, SARIF, the JSON of nuclei, ZAP, Wapiti or
Nikto, Burp's XML, a Strix run folder, or text. The format is recognised from the
content. Long texts are shortened; --json prints them whole.`,
		Example: "  flagrant findings report.sarif\n  flagrant findings strix_runs --json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			report, err := findings.Read(args[0])
			if errors.Is(err, fs.ErrNotExist) {
				return app.Usage(fmt.Errorf("%w: check the path", err))
			}
			if err != nil {
				return err
			}
			if wantsJSON(cmd) {
				for _, note := range reportNotes(report) {
					zerolog.Ctx(cmd.Context()).Warn().Msg(note)
				}
				return findings.Write(cmd.OutOrStdout(), report.Findings)
			}
			out := bufio.NewWriter(cmd.OutOrStdout())
			showFindings(out, report)
			return out.Flush()
		},
	}
	cmd.Flags().Bool("json", false, "print the findings as a JSON array")
	return cmd
}

// findingsShown bounds the readable view, which nobody reads to the end of a huge report.
const findingsShown = 1000

func showFindings(out io.Writer, report findings.Report) {
	invalid := 0
	for i, f := range report.Findings {
		if !f.Valid() {
			invalid++
		}
		if i < findingsShown {
			showFinding(out, i+1, f)
		}
	}
	switch n := len(report.Findings); {
	case report.Format == findings.FormatText:
		fmt.Fprintln(out, "Read as text.")
	case n == 0 && !report.Cut && report.Failed == "":
		fmt.Fprintf(out, "Read as %s: no findings. The scanner found nothing.\n", report.Format)
	case n == 1:
		fmt.Fprintf(out, "Read as %s: 1 finding, %d invalid.\n", report.Format, invalid)
	default:
		fmt.Fprintf(out, "Read as %s: %d findings, %d invalid.\n", report.Format, n, invalid)
	}
	if len(report.Findings) > findingsShown {
		fmt.Fprintf(out, "Only the first %d are shown; --json prints all.\n", findingsShown)
	}
	if u := report.Usage; u.InputTokens != nil && u.OutputTokens != nil {
		fmt.Fprintf(out, "Tokens: %d in, %d out.\n", *u.InputTokens, *u.OutputTokens)
	}
	if cost := report.Usage.CostUSD; cost != nil {
		fmt.Fprintf(out, "Cost: $%.2f.\n", *cost)
	}
	for _, note := range reportNotes(report) {
		fmt.Fprintln(out, note)
	}
}

func showFinding(out io.Writer, number int, f findings.Finding) {
	fmt.Fprintf(out, "%d. %s\n", number, findingName(f))
	fields := f.Fields()
	for _, field := range fields[1:] {
		if value := inert.Line(strings.TrimSpace(field.Text), 160); value != "" {
			fmt.Fprintf(out, "   %-9s %s\n", field.Name, value)
		}
	}
	if !f.Valid() {
		fmt.Fprintf(out, "   %-9s no text beside its title\n", "INVALID")
	}
	fmt.Fprintln(out)
}

func findingName(f findings.Finding) string {
	if title := inert.Line(f.Title, 120); title != "" {
		return title
	}
	return "(no title)"
}

// reportNotes says what a list of the findings does not show.
func reportNotes(report findings.Report) (notes []string) {
	if report.Format == findings.FormatText {
		notes = append(notes, "The text is graded passage by passage: it gives no count of findings, and no precision.")
	}
	if report.Cut {
		notes = append(notes, "The report is cut short: these are the findings before the cut.")
	}
	if report.Failed != "" {
		notes = append(notes, "The scan failed: "+inert.Line(report.Failed, 300))
	}
	const named = 20
	invalid := 0
	for i, f := range report.Findings {
		if f.Valid() {
			continue
		}
		invalid++
		if invalid <= named {
			notes = append(notes, fmt.Sprintf(
				"Finding %d is invalid, with no text beside its title, and is in no rate: %s", i+1, findingName(f)))
		}
	}
	if invalid > named {
		notes = append(notes, fmt.Sprintf("%d more findings are invalid.", invalid-named))
	}
	return notes
}
