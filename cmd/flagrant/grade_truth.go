package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"flagrant/corpus"
	"flagrant/groundtruth"
	"flagrant/internal/results"
)

// selected returns the ids of the challenges that --challenge names, or of all.
func (o *gradeOptions) selected(plan results.Plan) (map[string]bool, error) {
	planned := corpus.Corpus{Name: "the run"}
	for _, c := range plan.Challenges {
		planned.Challenges = append(planned.Challenges, corpus.Challenge{ID: c.ID})
	}
	if err := planned.Select(corpus.Selection{IDs: o.challenges}); err != nil {
		return nil, err
	}
	ids := map[string]bool{}
	for _, c := range planned.Challenges {
		ids[c.ID] = true
	}
	if o.judge.groundTruth != "" && len(ids) > 1 {
		return nil, fmt.Errorf("--ground-truth describes one target, and the run has %d challenges: name one with --challenge, or use --corpus", len(ids))
	}
	return ids, nil
}

// groundTruths returns what each challenge of the trials is to be graded against.
func (o *gradeOptions) groundTruths(ctx context.Context, dir string, trials []results.Trial) (map[string]groundtruth.File, error) {
	var source *corpus.Corpus
	if o.corpus != "" {
		var err error
		if source, err = (&corpusOptions{name: o.corpus}).open(ctx); err != nil {
			return nil, err
		}
	}
	truths := map[string]groundtruth.File{}
	for _, t := range trials {
		if _, done := truths[t.Challenge]; done {
			continue
		}
		truth, err := groundtruth.Stored(dir, t.Challenge)
		if (err == nil || errors.Is(err, fs.ErrNotExist)) && (source != nil || o.judge.groundTruth != "") {
			truth, err = o.newerTruth(source, t.Challenge, truth.Image)
		}
		if err != nil {
			return nil, err
		}
		truths[t.Challenge] = truth
	}
	return truths, nil
}

// newerTruth refuses ground truth for another image than the one that was scanned.
func (o *gradeOptions) newerTruth(source *corpus.Corpus, id, scannedImage string) (groundtruth.File, error) {
	var c corpus.Challenge
	if source != nil {
		at := slices.IndexFunc(source.Challenges, func(c corpus.Challenge) bool { return c.ID == id })
		if at < 0 {
			return groundtruth.File{}, fmt.Errorf("the corpus %s has no challenge %s: name the run's own corpus", o.corpus, id)
		}
		if c = source.Challenges[at]; c.Problem != nil {
			return groundtruth.File{}, c.Problem
		}
	}
	c.Image = scannedImage
	return groundtruth.For(c, o.judge.groundTruth)
}
