package main

import (
	"github.com/spf13/cobra"

	"flagrant/internal/app"
	"flagrant/internal/report"
)

func newGradeCommand() *cobra.Command {
	cfg := app.Defaults()
	cmd := &cobra.Command{
		Use:   "grade RUN",
		Short: "Grade a run's stored findings again",
		Long: "Grade a run's stored findings, for the first time or with another judge or newer ground\n" +
			"truth, and rewrite its reports. It needs no Docker and no scan, keeps the earlier grades,\n" +
			"and asks the judge nothing that it has already answered.",
		Example: "  flagrant grade benchmark-results/nightly\n" +
			"  flagrant grade benchmark-results/shop --ground-truth shop-v2.json --judge-model qwen3:32b",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, dirs []string) error {
			summary, err := app.Grade(cmd.Context(), withEnvironment(cfg), dirs[0])
			return show(cmd, summary, report.Print, err)
		},
	}
	f := cmd.Flags()
	addGradingFlags(f, &cfg)
	f.StringVar(&cfg.Corpus.Name, "corpus", "", "take each challenge's ground truth from this `corpus`, not from the run")
	f.StringSliceVar(&cfg.Corpus.Selection.IDs, "challenge", nil,
		"grade only this challenge, by `id` or glob (repeatable)")
	f.Bool("json", false, "print the results as JSON")
	return cmd
}
