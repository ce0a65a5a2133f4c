package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"flagrant/internal/app"
	"flagrant/internal/findings"
	"flagrant/internal/inert"
	"flagrant/internal/results"
	"flagrant/internal/scanner/crawler"
)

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
	return func(page crawler.Page) { fmt.Fprintln(cmd.OutOrStdout(), inert.Text(page.String())) }
}

// writeControlFindings writes a control scanner's report, when it runs in a trial.
func writeControlFindings(found ...findings.Finding) error {
	out := os.Getenv("FLAGRANT_OUT")
	if out == "" {
		return nil
	}
	return results.WriteJSON(filepath.Join(out, "findings.json"), append([]findings.Finding{}, found...))
}
