package main

import (
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"flagrant/internal/analysis"
	"flagrant/internal/app"
	"flagrant/internal/report"
)

func newReportCommand() *cobra.Command {
	var out string
	var rescore bool
	cmd := &cobra.Command{
		Use:   "report RUN...",
		Short: "Rewrite a run's reports, or merge shards into one run",
		Long: `Rewrite results.json, report.md, report.html and trials.csv from a run folder.

Several folders must be shards of one plan. They are copied into a new run, and
left as they are.`,
		Example: `  flagrant report benchmark-results/weekly
  flagrant report shard-1 shard-2 shard-3 --out weekly`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, dirs []string) (err error) {
			dir := dirs[0]
			if out != "" || len(dirs) > 1 {
				dir, err = app.Merge(dirs, out)
				if err != nil {
					return err
				}
			}
			summary, err := app.Report(cmd.Context(), dir, rescore)
			return show(cmd, summary, func(w io.Writer, s *analysis.Summary) {
				report.Print(w, s)
				printLine(w, "\nReport: %s", filepath.Join(dir, report.HTMLFile))
			}, err)
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "the new `folder` for merged shards (default benchmark-results/merged-TIME)")
	cmd.Flags().BoolVar(&rescore, "rescore", false, "first bring a run of an earlier method to today's, from its evidence")
	cmd.Flags().Bool("json", false, "print results.json")
	return cmd
}
