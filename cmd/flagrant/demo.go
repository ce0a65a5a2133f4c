package main

import (
	"github.com/spf13/cobra"

	"flagrant/corpus"
	"flagrant/internal/app"
	"flagrant/internal/trial"
)

func newDemoCommand() *cobra.Command {
	cfg := app.Defaults()
	cfg.Corpus.Name = corpus.Practice
	cfg.Scanners.Specs = []string{"crawler", trial.ReferenceName}
	cfg.Trial.Parallel = 2
	// A judge in the environment is not called, so the demo costs nothing.
	cfg.Judge.Later = true
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Measure two control scanners on the built-in practice corpus",
		Long: `Demo does the whole job with no registry, key or network. The crawler only follows
links, and the reference follows each challenge's known solution.`,
		Example: "  flagrant demo",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return runAndShow(cmd, withEnvironment(cfg)) },
	}
	cmd.Flags().StringVar(&cfg.Sweep.Out, "out", "", "the run's `folder`")
	cmd.Flags().Bool("json", false, jsonHelp)
	return cmd
}
