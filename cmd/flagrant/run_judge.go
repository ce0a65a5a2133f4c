package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/rs/zerolog"

	"flagrant/corpus"
	"flagrant/groundtruth"
	"flagrant/internal/results"
	"flagrant/internal/sweep"
)

// groundTruths returns what each challenge will be graded against, now or later.
func (o *runOptions) groundTruths(ctx context.Context, c *corpus.Corpus) (map[string]groundtruth.File, error) {
	truths := map[string]groundtruth.File{}
	if c.Kind() != "" {
		return truths, nil // an oracle scores code, and no judge
	}
	for _, challenge := range c.Challenges {
		truth, err := groundtruth.For(challenge, o.judge.groundTruth)
		switch {
		case err == nil:
			truths[challenge.ID] = truth
		case o.judge.groundTruth != "" || len(c.Challenges) == 1:
			return nil, usage(err)
		default:
			zerolog.Ctx(ctx).Warn().Msgf("the gates of %s will not be measured: %v", challenge.ID, err)
		}
		if err == nil && challenge.Kind == results.KindFindings && !o.gradeLater && !slices.ContainsFunc(truth.Entries, groundtruth.Entry.Gradable) {
			return nil, usage(fmt.Errorf("%s has no flag and no ground truth, so nothing could be scored; give it --ground-truth, or pass --grade-later to only collect findings", challenge.ID))
		}
	}
	return truths, nil
}

// admitJudge gives the sweep its judge, if there is one, before anything is deployed.
func (o *runOptions) admitJudge(ctx context.Context, sw *sweep.Sweep, plan results.Plan) error {
	if o.gradeLater || plan.Challenges[0].Kind != "" {
		return nil
	}
	var models []string
	for _, s := range plan.Scanners {
		models = append(models, s.Models...)
	}
	judge, err := o.judge.open(ctx, models)
	if err != nil {
		return err
	}
	if judge != nil {
		sw.Grade = judge.Grade
	} else if i := slices.IndexFunc(plan.Challenges, func(c results.Challenge) bool { return c.Flagless }); i >= 0 {
		return usage(fmt.Errorf("%s has no flag, so only a judge can score it, and %w; or pass --grade-later to collect now and run flagrant grade afterwards", plan.Challenges[i].ID, errNoJudge))
	}
	return nil
}
