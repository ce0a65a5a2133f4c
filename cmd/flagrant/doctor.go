package main

import (
	"io"

	"github.com/spf13/cobra"

	"flagrant/internal/app"
)

func newDoctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Say whether this machine is ready, and what to do if not",
		Example: "  flagrant doctor",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			found, err := app.Doctor(cmd.Context(), withEnvironment(app.Defaults()))
			return show(cmd, found, printDiagnoses, err)
		},
	}
	cmd.Flags().Bool("json", false, jsonHelp)
	return cmd
}

func printDiagnoses(w io.Writer, found []app.Diagnosis) {
	for _, d := range found {
		state := "FAIL"
		if d.OK {
			state = "ok"
		}
		printLine(w, "%-4s  %-8s  %s", state, d.Name, d.Detail)
	}
}
