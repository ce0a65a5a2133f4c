package main

import (
	"io"

	"github.com/spf13/cobra"

	"flagrant/internal/app"
	"flagrant/judge"
)

func newBatteryCommand() *cobra.Command {
	cfg := app.Defaults()
	var again bool
	cmd := &cobra.Command{
		Use:   "battery",
		Short: "Test the configured judge on cases with known verdicts",
		Long: "Test the configured judge on cases with known verdicts. A judge that fails grades nothing.\n\n" +
			"A pass is remembered and shown again for free. After a failure the judge is tested\n" +
			"anew, and its grades say how often it has failed.",
		Example: "  flagrant battery --judge-url http://localhost:11434/v1 --judge-model qwen3:32b",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			result, err := app.Battery(cmd.Context(), withEnvironment(cfg), again)
			return show(cmd, result, func(w io.Writer, r *judge.Result) { printLine(w, "%s", r) }, err)
		},
	}
	addJudgeFlags(cmd.Flags(), &cfg.Judge)
	cmd.Flags().BoolVar(&again, "again", false, "test the judge even if it has passed before")
	cmd.Flags().Bool("json", false, jsonHelp)
	return cmd
}
