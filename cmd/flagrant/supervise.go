package main

import (
	"github.com/spf13/cobra"

	"flagrant/internal/app"
	"flagrant/internal/scanner/artex"
	"flagrant/internal/scanner/supervise"
)

func newSuperviseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "supervise",
		Short:   "Run a scanner's command for flagrant run, and end all of its processes",
		Example: "  flagrant run --corpus practice -- ./my-scanner {url}   # starts flagrant supervise",
		Hidden:  true,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return supervise.Serve(cmd.Context()) },
	}
	cmd.AddCommand(&cobra.Command{
		Use:     artex.Name,
		Short:   "Pause an ARTEX task if flagrant run is killed",
		Example: "  flagrant run --corpus practice --scanner artex   # starts flagrant supervise artex",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return artex.ServeGuard(cmd.Context(), cmd.InOrStdin()) },
	})
	return cmd
}

func newReapCommand() *cobra.Command {
	return &cobra.Command{
		Use: "reap", Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return app.Reap(cmd.Context(), cmd.InOrStdin()) },
	}
}
