package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"flagrant/internal/app"
	"flagrant/internal/inert"
	"flagrant/internal/verify"
)

func newVerifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify RUN",
		Short: "Recompute every figure of a run from its evidence",
		Long: `Check a run folder offline, without changing it: the evidence against its digests,
each capture against the evidence, the trials against the plan, and the reports
against the trials. Any problem exits 3.

` + verify.Scope,
		Example: "  flagrant verify benchmark-results/weekly",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, dirs []string) error {
			result, err := app.Verify(cmd.Context(), dirs[0])
			return show(cmd, result, func(w io.Writer, r *verify.Result) { fmt.Fprint(w, inert.Text(r.String())) }, err)
		},
	}
	cmd.Flags().Bool("json", false, jsonHelp)
	return cmd
}
