package main

import (
	"errors"
	"fmt"

	json "github.com/go-json-experiment/json/v1"
	"github.com/spf13/cobra"

	"flagrant/internal/inert"
	"flagrant/internal/verify"
)

func newVerifyCommand() *cobra.Command {
	var asJSON bool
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
			runs, err := readRuns(dirs)
			if _, damaged := errors.AsType[*json.SyntaxError](err); damaged {
				return exitError{exitInvalid, err}
			} else if err != nil {
				return err
			}
			result, err := verify.Run(cmd.Context(), runs[0])
			if err != nil {
				return err
			}
			if asJSON {
				err = printJSON(cmd, result)
			} else {
				_, err = fmt.Fprint(cmd.OutOrStdout(), inert.Text(result.String()))
			}
			if err == nil && !result.Verified {
				return exitError{exitInvalid, fmt.Errorf("%s does not verify", dirs[0])}
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}
