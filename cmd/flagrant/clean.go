package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"flagrant/internal/app"
	"flagrant/internal/inert"
)

func newCleanCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "clean [ID...]",
		Short: "Remove what dead runs left, or the kept targets that you name",
		Long:  "Clean never touches a running trial, nor anything that Flagrant did not make.",
		Example: `  flagrant clean
  flagrant clean 3fa85f645717
  flagrant clean --all`,
		RunE: func(cmd *cobra.Command, ids []string) error {
			result, err := app.Clean(cmd.Context(), ids, all)
			return show(cmd, result, func(w io.Writer, c *app.Cleaning) { printCleaning(w, c, all) }, err)
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "also remove kept targets and caches")
	cmd.Flags().Bool("json", false, jsonHelp)
	return cmd
}

func printCleaning(w io.Writer, c *app.Cleaning, all bool) {
	fmt.Fprintf(w, "Targets removed: %d\n", len(c.Removed))
	if c.Caches {
		fmt.Fprintf(w, "Caches removed; records of build cache still in use: %d\n", c.Held)
	} else if all {
		fmt.Fprintln(w, "The caches stay, as a running trial needs them")
	}
	for _, left := range c.Left {
		why := "its run is still going, or is not visible from here"
		if left.Kept {
			why = "it is kept; name it to remove it"
		}
		fmt.Fprintf(w, "Left %s: %s\n", inert.Line(left.ID, 40), why)
	}
}
