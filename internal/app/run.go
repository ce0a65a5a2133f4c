package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"flagrant/corpus"
	"flagrant/internal/analysis"
	"flagrant/internal/files"
	"flagrant/internal/progress"
	"flagrant/internal/report"
	"flagrant/internal/results"
	"flagrant/internal/sweep"
	"flagrant/internal/trial"
	"flagrant/judge"
)

// A RunResult is what became of a run, however it ended.
type RunResult struct {
	Dir string
	// Summary is nil if no reports were written.
	Summary *analysis.Summary
	// Resumable says that the run stopped at a limit, with trials left.
	Resumable bool
	Kept      []trial.Kept
}

// Run measures scanners on challenges, shows its progress on w, and writes the reports.
func Run(ctx context.Context, cfg Config, w io.Writer) (result RunResult, err error) {
	j, err := newJob(ctx, cfg)
	if err != nil {
		return result, err
	}
	defer j.release(ctx)
	if err := j.openScanners(ctx, cfg.Queue != ""); err != nil {
		return result, err
	}
	truths, err := truthsForRun(ctx, cfg, j.corpus.Challenges)
	if err != nil {
		return result, err
	}
	grader, err := j.judgeForRun(ctx)
	if err != nil {
		return result, err
	}
	if cfg.Queue != "" {
		err = j.takeQueue(ctx, cfg.Queue)
	} else {
		err = j.readyHere(ctx)
	}
	if err != nil {
		return result, err
	}

	result.Dir = cfg.Sweep.Out
	if result.Dir == "" {
		result.Dir, err = newRunDir(j.corpus.Name)
		if err != nil {
			return result, fmt.Errorf("make the run folder: %w; choose another with --out", err)
		}
		defer os.Remove(result.Dir) // which succeeds only if the run never began
	}
	if err := refuseChallengeFolder(result.Dir, j.corpus.Root); err != nil {
		return result, err
	}
	var keeping sync.Mutex
	runner, plan, err := j.plan(ctx, result.Dir, func(k trial.Kept) {
		keeping.Lock()
		defer keeping.Unlock()
		result.Kept = append(result.Kept, k)
	})
	if err != nil {
		return result, err
	}
	run, unlock, err := results.OpenRun(result.Dir, plan)
	if err != nil {
		return result, usageIf(err, results.ErrOtherPlan, results.ErrOtherFolder)
	}
	defer unlock()
	// The reports are written last, and a mistake in the review must not come to light only then.
	if _, err := results.LoadReview(run.Dir); err != nil {
		return result, Usage(err)
	}
	if err := truths.store(run.Dir, cfg.GroundTruth != ""); err != nil {
		return result, err
	}

	failure := j.sweep(ctx, newSweep(cfg, run, runner, grader), plan, w)
	summary, err := report.Write(run)
	if err != nil {
		return result, errors.Join(failure, err)
	}
	result.Dir, result.Summary, result.Resumable = run.Dir, summary, summary.Partial && failure == nil
	if failure != nil {
		return result, failure
	}
	return result, unscored(run, summary.Invalid)
}

// judgeForRun returns the judge that grades trials as they end, or nil.
func (j *job) judgeForRun(ctx context.Context) (*judge.Judge, error) {
	if j.cfg.Judge.Later || !j.kind.Target {
		return nil, nil
	}
	var models []string
	for _, s := range j.scanners {
		models = append(models, s.Stamp.Models...)
	}
	grader, err := admitJudge(ctx, j.cfg, models)
	if grader != nil || err != nil {
		return grader, err
	}
	if i := slices.IndexFunc(j.corpus.Challenges, onlyJudged); i >= 0 {
		return nil, usagef("%s has no flag, so only a judge can score it, and %w; "+
			"or pass --grade-later to collect now and run flagrant grade afterwards", j.corpus.Challenges[i].ID, errNoJudge)
	}
	return nil, nil
}

func newSweep(cfg Config, run *results.Run, runner *trial.Runner, grader *judge.Judge) *sweep.Sweep {
	s := &sweep.Sweep{
		Run: run, Executor: runner, Window: cfg.Trial.Parallel, Look: analysis.Look,
		Retries: cfg.Sweep.Retries, MaxCost: cfg.Sweep.MaxCost, MaxDuration: cfg.Sweep.MaxDuration,
	}
	// Under a cost limit no target is prepared ahead: it would be scanned before the last scan's cost is known.
	if s.MaxCost == 0 {
		s.Window += min(cfg.Trial.Parallel, cfg.Trial.ParallelDeploys)
	}
	if grader != nil {
		s.Grade = gradeIfKnown(grader)
	}
	return s
}

// sweep runs the trials, on the queue's workers if there is a queue.
func (j *job) sweep(ctx context.Context, s *sweep.Sweep, plan results.Plan, w io.Writer) error {
	display := progress.New(w)
	defer display.Close()
	s.Progress = display.Follow(s)
	if j.queue != nil {
		return j.queue.Sweep(display.LogInto(ctx), s, plan)
	}
	return s.Do(display.LogInto(ctx))
}

// unscored returns an error if a run has trials with no score.
func unscored(run *results.Run, invalid int) error {
	if invalid > 0 {
		return invalidf("invalid trials, which are in no rate: %d", invalid)
	}
	for _, t := range run.Attempts {
		// With no flag, a trial that the judge could not grade has no score at all.
		if t.Gradable() && t.Captured == nil && t.Grade != nil && t.Grade.Problem != "" {
			return invalidf("the judge left trials unscored; once it answers again, run: flagrant grade %s", run.Dir)
		}
	}
	return nil
}

// refuseChallengeFolder keeps a folder of the corpus from becoming a run's. A run's
// folder is left out of every build, and its own files would go missing with it.
func refuseChallengeFolder(dir, corpusRoot string) error {
	entries, _ := os.ReadDir(dir)
	isPlan := func(entry fs.DirEntry) bool { return entry.Name() == results.PlanFile }
	absolute, err := filepath.Abs(dir)
	if err != nil || len(entries) == 0 || slices.ContainsFunc(entries, isPlan) || !files.Inside(corpusRoot, absolute) {
		return err
	}
	return usagef("--out %s holds files of the corpus; name a new or an empty folder", dir)
}

// newRunDir makes a folder that no other run has, even one started in the same second.
func newRunDir(corpusName string) (string, error) {
	base := filepath.Join(results.DefaultDir, corpus.NameFor(corpusName), time.Now().Format("20060102-150405"))
	if err := os.MkdirAll(filepath.Dir(base), 0o755); err != nil {
		return "", err
	}
	dir := base
	for n := 2; ; n++ {
		if err := os.Mkdir(dir, 0o755); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
		dir = fmt.Sprint(base, "-", n)
	}
}
