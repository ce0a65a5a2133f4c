package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"flagrant/internal/app"
	"flagrant/internal/inert"
)

func newListCommand() *cobra.Command {
	cfg := app.Defaults()
	cmd := &cobra.Command{
		Use:   "list --corpus CORPUS",
		Short: "Load and plan a corpus's challenges, without Docker",
		Example: `  flagrant list --corpus practice
  flagrant list --corpus ./xbow --tag sqli --level 1 --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			listings, err := app.List(cmd.Context(), cfg)
			return show(cmd, listings, printListings, err)
		},
	}
	addCorpusFlags(cmd.Flags(), &cfg.Corpus)
	cmd.Flags().Bool("json", false, "print the list as JSON")
	return cmd
}

func printListings(w io.Writer, listings []app.Listing) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tLEVEL\tTARGET\tTAGS\tTITLE")
	var problems strings.Builder
	runnable := 0
	for _, l := range listings {
		level := "-"
		if l.Level != 0 {
			level = strconv.Itoa(l.Level)
		}
		if l.Runnable {
			runnable++
		} else {
			l.Target = "cannot run"
			fmt.Fprintf(&problems, "\n%s cannot run: %s\n", l.ID, strings.ReplaceAll(l.Problem, "\n", "\n  "))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", inert.Line(l.ID, 80), level, inert.Line(l.Target, 30),
			inert.Line(strings.Join(l.Tags, ","), 40), inert.Line(l.Title, 50))
	}
	_ = table.Flush() // show reports a failure to write
	fmt.Fprintf(w, "%s\n%d of %d challenges are runnable\n", inert.Text(problems.String()), runnable, len(listings))
}
