package main

import (
	"errors"

	"github.com/spf13/cobra"

	"flagrant/corpus/practice/reference"
	"flagrant/internal/app"
	"flagrant/internal/scanner/crawler"
)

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
