package main

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"flagrant/internal/app"
	"flagrant/internal/inert"
	"flagrant/internal/report"
	"flagrant/internal/trial"
)

// runAndShow does a run, and prints what there is to print however it ends.
func runAndShow(cmd *cobra.Command, cfg app.Config) error {
	result, err := app.Run(cmd.Context(), cfg, cmd.ErrOrStderr())
	notes := cmd.OutOrStdout()
	if wantsJSON(cmd) {
		notes = cmd.ErrOrStderr()
	}
	if result.Summary != nil {
		err = show(cmd, result.Summary, report.Print, err)
		printLine(notes, "\nReport: %s (also report.md and results.json)", filepath.Join(result.Dir, report.HTMLFile))
	}
	if result.Resumable {
		printLine(notes, "To resume, repeat the command with --out %s", result.Dir)
	}
	for _, kept := range result.Kept {
		printKept(notes, kept)
	}
	return err
}

func printKept(w io.Writer, k trial.Kept) {
	printLine(w, "%s is up\n  URL:    %s", k.Challenge, k.URL)
	if k.Flag != "" {
		printLine(w, "  Flag:   %s", k.Flag)
	}
	if len(k.Ports) > 1 {
		printLine(w, "  Ports:  %s", strings.Join(k.Ports, " "))
	}
	printLine(w, "  Remove: flagrant clean %s", k.ID)
}

func printForecast(w io.Writer, f *app.Forecast, parallel int) {
	const shown = 6
	plan := f.Plan
	printLine(w, "Corpus:      %s (challenges: %d, hints: %s)",
		plan.Corpus.Name, len(plan.Challenges), plan.Settings.Hints)
	for _, s := range plan.Scanners {
		printLine(w, "Scanner:     %s", report.ScannerName(s.Name, s.Version))
	}
	printLine(w, "Trials:      %d planned, %d left to run (rounds: %d, at once: %d)",
		len(plan.Keys()), len(f.Pending), plan.Replicates, parallel)
	for _, key := range f.Pending[:min(shown, len(f.Pending))] {
		printLine(w, "             %s, %s, #%d", key.Challenge, key.Scanner, key.Replicate)
	}
	if len(f.Pending) > shown {
		fmt.Fprintln(w, "             ... (--json lists them all)")
	}
	for _, problem := range f.Problems {
		printLine(w, "Cannot run:  %s: %s", problem.ID, inert.Line(problem.Problem, 300))
	}
	printLine(w, "Sensitivity: %s", f.Detectable.Text)
	if f.Seconds == nil {
		fmt.Fprintln(w, "Time, cost:  not known; name an earlier run with --like")
		return
	}
	printLine(w, "Time:        about %s", time.Duration(*f.Seconds*float64(time.Second)).Round(time.Second))
	if f.CostUSD == nil {
		fmt.Fprintln(w, "Cost:        not measured in every scan of the earlier run")
	} else {
		printLine(w, "Cost:        about $%.2f", *f.CostUSD)
	}
}
