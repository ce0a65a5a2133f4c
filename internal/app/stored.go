package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"flagrant/internal/analysis"
	"flagrant/internal/report"
	"flagrant/internal/rescore"
	"flagrant/internal/results"
	"flagrant/internal/verify"
)

// maxStoredTrials keeps a damaged or hostile plan from using up the memory.
const maxStoredTrials = 5_000_000

// Report rewrites the reports of the run in dir. With rescoring, it first brings the run to today's method.
func Report(ctx context.Context, dir string, rescoring bool) (*analysis.Summary, error) {
	run, unlock, err := loadLocked(dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if rescoring {
		if err := rescore.Run(ctx, run, reportFiles()); err != nil {
			return nil, err
		}
		if run, err = results.Load(dir); err != nil {
			return nil, err
		}
	}
	return writeReports(run, nil)
}

// writeReports returns the summary of a run with a job's outcome, or no summary if it cannot be written.
func writeReports(run *results.Run, outcome error) (*analysis.Summary, error) {
	summary, err := report.Write(run)
	if err != nil {
		return nil, err
	}
	return summary, outcome
}

// Merge copies shards of one plan into a new run, and returns its folder. It chooses one if out is empty.
func Merge(shards []string, out string) (string, error) {
	if out == "" {
		out = filepath.Join(results.DefaultDir, "merged-"+time.Now().Format("20060102-150405"))
	}
	runs, err := loadAll(shards)
	if err != nil {
		return "", err
	}
	if err := results.CheckMerge(out, runs); err != nil {
		return "", Usage(err)
	}
	return out, results.Merge(out, runs, reportFiles())
}

func reportFiles() (names []string) {
	for _, view := range report.Views() {
		names = append(names, view.File)
	}
	return names
}

// Verify recomputes every figure of the run in dir. The result is nil if it could not try.
func Verify(ctx context.Context, dir string) (*verify.Result, error) {
	run, err := load(dir)
	if _, damaged := errors.AsType[*json.SyntaxError](err); damaged {
		return nil, Error{Invalid, err}
	}
	if err != nil {
		return nil, err
	}
	result, err := verify.Run(ctx, run)
	if err != nil {
		return nil, err
	}
	if !result.Verified {
		return result, invalidf("%s does not verify", dir)
	}
	return result, nil
}

// loadLocked reads a run whose reports are to be rewritten. Nothing else can
// write it until unlock is called.
func loadLocked(dir string) (run *results.Run, unlock func(), err error) {
	unlock = func() {}
	// A folder that is no run gets no lock file, and load says what is wrong with it.
	if _, err := os.Stat(filepath.Join(dir, results.PlanFile)); err == nil {
		unlock, err = results.Lock(dir)
		if err != nil {
			return nil, nil, err
		}
	}
	run, err = load(dir)
	if err == nil {
		_, err = results.LoadReview(dir)
		err = Usage(err)
	}
	if err != nil {
		unlock()
		return nil, nil, err
	}
	return run, unlock, nil
}

// load reads a run folder. Naming something that is not one is wrong usage.
func load(dir string) (*results.Run, error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, usagef("%s is a file: name the run folder, which holds %s", dir, results.PlanFile)
	}
	run, err := results.Load(dir)
	if err != nil {
		return nil, usageIf(err, fs.ErrNotExist, results.ErrOtherFolder)
	}
	trials := float64(run.Plan.Replicates) * float64(len(run.Plan.Challenges)) * float64(len(run.Plan.Scanners))
	if trials < 1 || trials > maxStoredTrials {
		return nil, fmt.Errorf("%s plans %.0f trials, and a run has from 1 to %d: restore it from a copy of the run",
			filepath.Join(dir, results.PlanFile), trials, maxStoredTrials)
	}
	return run, nil
}

func loadAll(dirs []string) (runs []*results.Run, err error) {
	for _, dir := range dirs {
		run, err := load(dir)
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}
