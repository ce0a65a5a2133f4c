package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"flagrant/internal/inert"
	"flagrant/internal/report"
	"flagrant/internal/results"
)

func newReportCommand() *cobra.Command {
	var out string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "report RUN...",
		Short: "Rewrite a run's reports, or merge shards into one run",
		Long: `Rewrite results.json, report.md, report.html and trials.csv from a run folder.

Several folders must be shards of one plan. They are copied into a new run, and
left as they are.`,
		Example: `  flagrant report benchmark-results/weekly
  flagrant report shard-1 shard-2 shard-3 --out weekly`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, dirs []string) error {
			if out == "" && len(dirs) > 1 {
				out = filepath.Join(results.DefaultDir, "merged-"+time.Now().Format("20060102-150405"))
			}
			dir := dirs[0]
			if out != "" {
				if err := mergeShards(out, dirs); err != nil {
					return err
				}
				dir = out
			}
			summary, err := rewriteReports(dir)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd, summary)
			}
			report.Print(cmd.OutOrStdout(), summary)
			_, err = fmt.Fprintln(cmd.OutOrStdout(), "\nReport:", inert.Text(filepath.Join(dir, report.HTMLFile)))
			return err
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "the new `folder` for merged shards (default benchmark-results/merged-TIME)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print results.json")
	return cmd
}

func mergeShards(out string, dirs []string) error {
	runs, err := readRuns(dirs)
	if err != nil {
		return err
	}
	if err := results.CheckMerge(out, runs); err != nil {
		return usage(err)
	}
	var derived []string
	for _, view := range report.Views() {
		derived = append(derived, view.File)
	}
	return results.Merge(out, runs, derived)
}

func rewriteReports(dir string) (*report.Summary, error) {
	run, unlock, err := loadLocked(dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	return report.Write(run)
}

// loadLocked reads a run whose reports are to be rewritten. Nothing else can
// write it until unlock is called.
func loadLocked(dir string) (run *results.Run, unlock func(), err error) {
	unlock = func() {}
	// A folder that is no run gets no lock file, and readRuns says what is wrong with it.
	if _, err := os.Stat(filepath.Join(dir, results.PlanFile)); err == nil {
		if unlock, err = results.Lock(dir); err != nil {
			return nil, nil, err
		}
	}
	runs, err := readRuns([]string{dir})
	if err == nil {
		_, err = results.LoadReview(dir)
		err = usage(err)
	}
	if err != nil {
		unlock()
		return nil, nil, err
	}
	return runs[0], unlock, nil
}

// maxStoredTrials keeps a damaged or hostile plan from using up the memory.
const maxStoredTrials = 5_000_000

// readRuns loads run folders. Naming something that is not one is wrong usage.
func readRuns(dirs []string) ([]*results.Run, error) {
	runs := make([]*results.Run, len(dirs))
	for i, dir := range dirs {
		if info, err := os.Stat(dir); err == nil && !info.IsDir() {
			return nil, usage(fmt.Errorf("%s is a file: name the run folder, which holds %s", dir, results.PlanFile))
		}
		var err error
		if runs[i], err = results.Load(dir); errors.Is(err, fs.ErrNotExist) {
			return nil, usage(err)
		} else if err != nil {
			return nil, err
		}
		plan := runs[i].Plan
		if trials := float64(plan.Replicates) * float64(len(plan.Challenges)) * float64(len(plan.Scanners)); trials < 1 || trials > maxStoredTrials {
			return nil, fmt.Errorf("%s plans %.0f trials, and a run has from 1 to %d: restore it from a copy of the run",
				filepath.Join(dir, results.PlanFile), trials, maxStoredTrials)
		}
	}
	return runs, nil
}
