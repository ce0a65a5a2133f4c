package main

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"flagrant/corpus"
	"flagrant/internal/inert"
	"flagrant/internal/trial"
)

type listing struct {
	ID       string   `json:"id"`
	Runnable bool     `json:"runnable"`
	Problem  string   `json:"problem"`
	Title    string   `json:"title,omitempty"`
	Level    int      `json:"level,omitempty"`
	Tags     []string `json:"tags,omitempty"`
	Target   string   `json:"target,omitempty"`
}

func newListCommand() *cobra.Command {
	var options corpusOptions
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list --corpus CORPUS",
		Short: "Load and plan a corpus's challenges, without Docker",
		Example: `  flagrant list --corpus practice
  flagrant list --corpus ./xbow --tag sqli --level 1 --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var settings trial.Settings
			c, err := options.load(cmd.Context(), &settings)
			if err != nil {
				return err
			}
			listings := listChallenges(cmd.Context(), c, settings)
			if asJSON {
				return printJSON(cmd, listings)
			}
			return printListings(cmd.OutOrStdout(), listings)
		},
	}
	options.addFlags(cmd.Flags())
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the list as JSON")
	return cmd
}

func listChallenges(ctx context.Context, from *corpus.Corpus, settings trial.Settings) []listing {
	listings := make([]listing, len(from.Challenges))
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for i, c := range from.Challenges {
		group.Go(func() error {
			plan, err := trial.Plan(ctx, from, c, settings)
			listings[i] = listing{ID: c.ID, Runnable: err == nil, Title: c.Title, Level: c.Level, Tags: c.Tags}
			if err != nil {
				listings[i].Problem = err.Error()
			} else if plan != nil {
				listings[i].Target = plan.Target()
			}
			return nil
		})
	}
	_ = group.Wait()
	return listings
}

func printListings(w io.Writer, listings []listing) error {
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
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", inert.Line(l.ID, 80), level, inert.Line(l.Target, 30), inert.Line(strings.Join(l.Tags, ","), 40), inert.Line(l.Title, 50))
	}
	err := table.Flush()
	fmt.Fprintf(w, "%s\n%d of %d challenges are runnable\n", inert.Text(problems.String()), runnable, len(listings))
	return err
}
