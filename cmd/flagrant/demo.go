package main

import (
	"github.com/spf13/cobra"

	"flagrant/corpus"
	"flagrant/internal/trial"
)

func newDemoCommand() *cobra.Command {
	o := &runOptions{
		lab:      newLabOptions(),
		scanners: scannerOptions{specs: []string{"crawler", trial.ReferenceName}},
		sweep:    sweepOptions{replicates: 1, seed: 1, retries: 2, margin: 10},
		// A judge in the environment is not called, so the demo costs nothing.
		gradeLater: true,
	}
	o.lab.corpus.name, o.lab.parallel = corpus.Practice, 2
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Measure two control scanners on the built-in practice corpus",
		Long: `Demo does the whole job with no registry, key or network. The crawler only follows
links, and the reference follows each challenge's known solution.`,
		Example: "  flagrant demo",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	cmd.Flags().StringVar(&o.sweep.out, "out", "", "the run's `folder`")
	cmd.Flags().BoolVar(&o.json, "json", false, "print the result as JSON")
	return cmd
}
