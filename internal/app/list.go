package app

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"flagrant/internal/trial"
)

// A Listing describes a challenge, and says whether it can run.
type Listing struct {
	ID       string   `json:"id"`
	Runnable bool     `json:"runnable"`
	Problem  string   `json:"problem"`
	Title    string   `json:"title,omitempty"`
	Level    int      `json:"level,omitempty"`
	Tags     []string `json:"tags,omitempty"`
	Target   string   `json:"target,omitempty"`
}

// List loads and plans the challenges, without Docker or Go.
func List(ctx context.Context, cfg Config) ([]Listing, error) {
	cfg.Corpus.onlyListed = true
	selected, err := selectChallenges(ctx, cfg)
	if err != nil {
		return nil, err
	}
	return selected.list(ctx), nil
}

func (s selection) list(ctx context.Context) []Listing {
	listings := make([]Listing, len(s.corpus.Challenges))
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for i, c := range s.corpus.Challenges {
		group.Go(func() error {
			plan, err := trial.Plan(ctx, s.corpus, c, trial.Settings{Hints: s.hints, Variables: s.variables, Allow: s.allow})
			listings[i] = Listing{ID: c.ID, Runnable: err == nil, Title: c.Title, Level: c.Level, Tags: c.Tags}
			if err != nil {
				listings[i].Problem = err.Error()
			} else if plan != nil {
				listings[i].Target = plan.Target()
			}
			return nil
		})
	}
	_ = group.Wait()
	return listings
}
