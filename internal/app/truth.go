package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/rs/zerolog"

	"flagrant/corpus"
	"flagrant/groundtruth"
	"flagrant/internal/results"
	"flagrant/internal/score"
	"flagrant/judge"
)

// truths holds what each challenge is graded against, by its id.
type truths map[string]groundtruth.File

// store writes the truths into a run folder. What the folder already has stays
// unless renew is set, since an earlier grading may have stored a newer version.
func (t truths) store(dir string, renew bool) error {
	for id, truth := range t {
		if _, err := groundtruth.Stored(dir, id); err == nil && !renew {
			continue
		}
		if err := groundtruth.Store(dir, id, truth); err != nil {
			return err
		}
	}
	return nil
}

// onlyJudged reports whether nothing but a judge can score a challenge.
func onlyJudged(c corpus.Challenge) bool {
	kind := score.KindOf(c)
	return kind.Target && !kind.Flag
}

// takeGoals gives each challenge that has neither a flag nor a goal the goal of its ground truth.
func takeGoals(c *corpus.Corpus, groundTruth string) error {
	if groundTruth != "" && len(c.Challenges) > 1 {
		return fmt.Errorf("--ground-truth describes one challenge, and %d are selected; "+
			"choose one with --challenge, or name each one's file in --overrides", len(c.Challenges))
	}
	for i, challenge := range c.Challenges {
		if onlyJudged(challenge) && challenge.Goal == "" {
			truth, _ := groundtruth.For(challenge, groundTruth) // truthsForRun reports the error
			c.Challenges[i].Goal = truth.GoalTemplate
		}
	}
	return nil
}

// truthsForRun reads the ground truth of each challenge that a judge can grade. One
// unreadable file among many is only a warning, so that it does not stop a sweep.
func truthsForRun(ctx context.Context, cfg Config, challenges []corpus.Challenge) (truths, error) {
	found := truths{}
	for _, c := range challenges {
		if !score.KindOf(c).Target {
			continue
		}
		truth, err := groundtruth.For(c, cfg.GroundTruth)
		switch {
		case err != nil && len(challenges) == 1:
			return nil, Usage(err)
		case err != nil:
			warnUngraded(ctx, c.ID, err)
		case onlyJudged(c) && !cfg.Judge.Later && !slices.ContainsFunc(truth.Entries, groundtruth.Entry.Gradable):
			return nil, usagef("%s has no flag and no ground truth, so nothing could be scored; "+
				"give it --ground-truth, or pass --grade-later to only collect findings", c.ID)
		default:
			found[c.ID] = truth
		}
	}
	return found, nil
}

// newerTruths reads the ground truth that the Config names for challenges of a stored
// run, from a file or a corpus. If it names none, it only checks that the run has its own.
func newerTruths(ctx context.Context, cfg Config, dir string, ids []string) (truths, error) {
	var source *corpus.Corpus
	if cfg.Corpus.Name != "" {
		var err error
		source, err = cfg.Corpus.open(ctx)
		if err != nil {
			return nil, err
		}
	}
	renew := source != nil || cfg.GroundTruth != ""
	found := truths{}
	for _, id := range ids {
		stored, err := groundtruth.Stored(dir, id)
		if errors.Is(err, fs.ErrNotExist) && !renew && len(ids) > 1 {
			warnUngraded(ctx, id, err)
			continue
		}
		if err != nil && (!renew || !errors.Is(err, fs.ErrNotExist)) {
			return nil, err
		}
		if !renew {
			continue
		}
		var c corpus.Challenge
		if source != nil {
			at := slices.IndexFunc(source.Challenges, func(c corpus.Challenge) bool { return c.ID == id })
			if at < 0 {
				return nil, fmt.Errorf("the corpus %s has no challenge %s: name the run's own corpus", cfg.Corpus.Name, id)
			}
			c = source.Challenges[at]
		}
		if c.Problem != nil {
			return nil, c.Problem
		}
		// Ground truth for another image than the one that was scanned is refused.
		c.Image = stored.Image
		truth, err := groundtruth.For(c, cfg.GroundTruth)
		switch {
		case err == nil:
			found[id] = truth
		case len(ids) > 1:
			warnUngraded(ctx, id, err)
		default:
			return nil, err
		}
	}
	return found, nil
}

func warnUngraded(ctx context.Context, id string, why error) {
	zerolog.Ctx(ctx).Warn().Msgf("the gates of %s will not be measured: %v", id, why)
}

// gradeIfKnown returns a judge's Grade, which leaves a trial ungraded if the run
// has no ground truth for its challenge.
func gradeIfKnown(grader *judge.Judge) func(context.Context, *results.Run, results.Trial) (*results.Grade, error) {
	return func(ctx context.Context, run *results.Run, t results.Trial) (*results.Grade, error) {
		if _, err := groundtruth.Stored(run.Dir, t.Challenge); errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
		return grader.Grade(ctx, run, t)
	}
}
