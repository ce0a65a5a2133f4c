package app

import (
	"context"
	"fmt"
	"slices"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"flagrant/corpus"
	"flagrant/internal/analysis"
	"flagrant/internal/results"
	"flagrant/internal/score"
	"flagrant/judge"
)

// Grade grades the stored findings of the run in dir, and rewrites its reports. The Config's
// corpus, if it names one, is the source of newer ground truth. The summary is nil if no reports were written.
func Grade(ctx context.Context, cfg Config, dir string) (*analysis.Summary, error) {
	run, unlock, err := loadLocked(dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	trials, err := trialsToGrade(cfg, run)
	if err != nil {
		return nil, Usage(err)
	}
	var ids, models []string
	for _, t := range trials {
		ids = append(ids, t.Challenge)
		models = append(models, judge.ScannerModels(run.Plan, t)...)
	}
	slices.Sort(ids)
	truths, err := newerTruths(ctx, cfg, dir, slices.Compact(ids))
	if err != nil {
		return nil, Usage(err)
	}
	grader, err := admitJudge(ctx, cfg, models)
	if err != nil {
		return nil, err
	}
	if grader == nil {
		return nil, Usage(errNoJudge)
	}
	if err := truths.store(dir, true); err != nil {
		return nil, err
	}

	// The reports follow the stored grades even if grading stops half-way.
	outcome := gradeTrials(ctx, grader, run, trials)
	run, err = results.Load(dir)
	if err != nil {
		return nil, err
	}
	return writeReports(run, outcome)
}

// trialsToGrade returns the valid trials of the selected challenges.
func trialsToGrade(cfg Config, run *results.Run) ([]results.Trial, error) {
	if !score.StoredKind(run.Plan.Challenges[0]).Target {
		return nil, fmt.Errorf("%s holds code challenges, which their labels and tests score, and no judge: "+
			"flagrant report rewrites its reports", run.Dir)
	}
	planned := corpus.Corpus{Name: "the run"}
	for _, c := range run.Plan.Challenges {
		planned.Challenges = append(planned.Challenges, corpus.Challenge{ID: c.ID})
	}
	if err := planned.Select(cfg.Corpus.Selection); err != nil {
		return nil, err
	}
	selected := map[string]bool{}
	for _, c := range planned.Challenges {
		selected[c.ID] = true
	}
	if cfg.GroundTruth != "" && len(selected) > 1 {
		return nil, fmt.Errorf("--ground-truth describes one target, and the run has %d challenges: "+
			"name one with --challenge, or use --corpus", len(selected))
	}
	return slices.DeleteFunc(run.Trials(), func(t results.Trial) bool {
		return t.Status == results.Invalid || !selected[t.Challenge]
	}), nil
}

// gradeTrials grades every trial that it can, whatever becomes of the others.
func gradeTrials(ctx context.Context, grader *judge.Judge, run *results.Run, trials []results.Trial) error {
	zerolog.Ctx(ctx).Info().Msgf("trials to grade: %d", len(trials))
	problems := make([]string, len(trials))
	var group errgroup.Group
	for i, t := range trials {
		group.Go(func() error {
			grade, err := gradeIfKnown(grader)(ctx, run, t)
			if err == nil && grade != nil {
				problems[i] = grade.Problem
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	problems = slices.DeleteFunc(problems, func(p string) bool { return p == "" })
	if len(problems) > 0 {
		return invalidf("%d of %d trials are not fully measured; grading again asks only for what is missing\n%s",
			len(problems), len(trials), problems[0])
	}
	return nil
}
