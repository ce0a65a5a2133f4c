package app

import (
	"context"
	"fmt"

	"flagrant/internal/trial"
)

// Deploy brings one challenge up, and leaves it running.
func Deploy(ctx context.Context, cfg Config) (kept trial.Kept, err error) {
	cfg.Trial.Keep = true
	j, err := newJob(ctx, cfg)
	if err != nil {
		return kept, err
	}
	defer j.release(ctx)
	c := j.corpus.Challenges[0]
	if n := len(j.corpus.Challenges); n > 1 {
		return kept, usagef("--deploy-only brings up one challenge, and %d are selected; "+
			"choose one with --challenge, or use flagrant check", n)
	}
	if !j.kind.Target || c.URL != "" {
		return kept, usagef("--deploy-only has nothing to deploy; give it a compose challenge or an image")
	}
	runner, err := j.openRunner(ctx, func(k trial.Kept) { kept = k })
	if err != nil {
		return kept, err
	}
	if err := runner.Deploy(ctx, c.ID); err != nil {
		return trial.Kept{}, fmt.Errorf("%s: %w", c.ID, err)
	}
	return kept, nil
}
