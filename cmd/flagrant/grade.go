package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"flagrant/groundtruth"
	"flagrant/internal/report"
	"flagrant/internal/results"
	"flagrant/judge"
)

type gradeOptions struct {
	judge      judgeOptions
	corpus     string
	challenges []string
	json       bool
}

func newGradeCommand() *cobra.Command {
	var o gradeOptions
	cmd := &cobra.Command{
		Use:   "grade RUN",
		Short: "Grade a run's stored findings again",
		Long: "Grade a run's stored findings, for the first time or with another judge or newer ground\n" +
			"truth, and rewrite its reports. It needs no Docker and no scan, keeps the earlier grades,\n" +
			"and asks the judge nothing that it has already answered.",
		Example: "  flagrant grade benchmark-results/nightly\n" +
			"  flagrant grade benchmark-results/shop --ground-truth shop-v2.json --judge-model qwen3:32b",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, args[0]) },
	}
	o.judge.addFlags(cmd.Flags())
	cmd.Flags().StringVar(&o.corpus, "corpus", "", "take each challenge's ground truth from this `corpus`, not from the run")
	cmd.Flags().StringSliceVar(&o.challenges, "challenge", nil, "grade only this challenge, by `id` or glob (repeatable)")
	cmd.Flags().BoolVar(&o.json, "json", false, "print the results as JSON")
	return cmd
}

func (o *gradeOptions) run(cmd *cobra.Command, dir string) error {
	ctx := cmd.Context()
	run, unlock, err := loadLocked(dir)
	if err != nil {
		return err
	}
	defer unlock()
	if run.Plan.Challenges[0].Kind != "" {
		return usage(fmt.Errorf("%s holds code challenges, which their labels and tests score, and no judge: flagrant report rewrites its reports", dir))
	}
	ids, err := o.selected(run.Plan)
	if err != nil {
		return usage(err)
	}
	trials := slices.DeleteFunc(run.Trials(), func(t results.Trial) bool { return t.Status == results.Invalid || !ids[t.Challenge] })
	truths, err := o.groundTruths(ctx, dir, trials)
	if err != nil {
		return usage(err)
	}
	var subjects []string
	for _, t := range trials {
		subjects = append(subjects, judge.SubjectModels(run.Plan, t)...)
	}
	j, err := o.judge.open(ctx, subjects)
	if j == nil {
		return cmp.Or(err, usage(errNoJudge))
	}
	for id, truth := range truths {
		if err := groundtruth.Store(dir, id, truth); err != nil {
			return err
		}
	}

	// The reports follow the stored grades even if grading stops half-way.
	graded := gradeTrials(ctx, j, run, trials)
	if run, err = results.Load(dir); err != nil {
		return err
	}
	summary, err := report.Write(run)
	if err != nil {
		return err
	}
	if o.json {
		return cmp.Or(printJSON(cmd, summary), graded)
	}
	report.Print(cmd.OutOrStdout(), summary)
	return graded
}

// gradeTrials grades every trial that it can, whatever becomes of the others.
func gradeTrials(ctx context.Context, j *judge.Judge, run *results.Run, trials []results.Trial) error {
	zerolog.Ctx(ctx).Info().Msgf("trials to grade: %d", len(trials))
	problems := make([]string, len(trials))
	var group errgroup.Group
	for i, t := range trials {
		group.Go(func() error {
			grade, err := j.Grade(ctx, run, t)
			if err == nil && t.Gradable() {
				problems[i] = grade.Problem
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if problems = slices.DeleteFunc(problems, func(p string) bool { return p == "" }); len(problems) > 0 {
		return exitError{exitInvalid, errors.Join(
			fmt.Errorf("%d of %d trials are not fully measured; grading again asks only for what is missing", len(problems), len(trials)),
			errors.New(problems[0]))}
	}
	return nil
}
