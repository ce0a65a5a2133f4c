package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"flagrant/corpus/practice/reference"
	"flagrant/internal/app"
	"flagrant/internal/findings"
	"flagrant/internal/results"
	"flagrant/internal/scanner/artex"
	"flagrant/internal/scanner/crawler"
	"flagrant/internal/scanner/supervise"
)

// Flagrant runs the commands in this file for itself, and its help does not list them.

func newCrawlCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "crawl URL",
		Short:   "Follow a target's links and print its pages (the crawler scanner)",
		Example: "  flagrant crawl http://localhost:8080",
		Hidden:  true,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			browser, err := crawler.NewBrowser(args[0])
			if err != nil {
				return app.Usage(err)
			}
			if err := browser.Crawl(cmd.Context(), pagePrinter(cmd)); err != nil {
				return err
			}
			return writeControlFindings()
		},
	}
}

// pagePrinter prints what a control scanner saw, which makes it evidence.
func pagePrinter(cmd *cobra.Command) func(crawler.Page) {
	return func(page crawler.Page) { printLine(cmd.OutOrStdout(), "%s", page.String()) }
}

// writeControlFindings writes a control scanner's report, when it runs in a trial.
func writeControlFindings(found ...findings.Finding) error {
	out := os.Getenv("FLAGRANT_OUT")
	if out == "" {
		return nil
	}
	return results.WriteJSON(filepath.Join(out, "findings.json"), append([]findings.Finding{}, found...))
}

func newSolveCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "solve ID URL",
		Short:   "Follow the known solution of a practice challenge (the reference scanner)",
		Example: "  flagrant solve bookshop http://localhost:8080",
		Hidden:  true,
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			browser, err := crawler.NewBrowser(args[1])
			if err != nil {
				return app.Usage(err)
			}
			found, err := reference.Solve(cmd.Context(), args[0], browser, pagePrinter(cmd))
			if errors.Is(err, reference.ErrUnknown) {
				return app.Usage(err)
			}
			if err != nil {
				return err
			}
			return writeControlFindings(found...)
		},
	}
}

func newSuperviseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "supervise",
		Short:   "Run a scanner's command for flagrant run, and end all of its processes",
		Example: "  flagrant run --corpus practice -- ./my-scanner {url}   # starts flagrant supervise",
		Hidden:  true,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return supervise.Serve(cmd.Context()) },
	}
	cmd.AddCommand(&cobra.Command{
		Use:     artex.Name,
		Short:   "Pause an ARTEX task if flagrant run is killed",
		Example: "  flagrant run --corpus practice --scanner artex   # starts flagrant supervise artex",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return artex.ServeGuard(cmd.Context(), cmd.InOrStdin()) },
	})
	return cmd
}

func newReapCommand() *cobra.Command {
	return &cobra.Command{
		Use: "reap", Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return app.Reap(cmd.Context(), cmd.InOrStdin()) },
	}
}
