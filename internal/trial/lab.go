// Package runner runs one trial, in a Runner, and a run of many, in a Sweep.
package trial

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"flagrant/corpus"
	"flagrant/deploy"
	"flagrant/flags"
	"flagrant/internal/owner"
	"flagrant/internal/redact"
	"flagrant/internal/results"
)

// A Runner runs trials on this machine. Set its fields, call Open, and then use it
// from any number of goroutines.
type Runner struct {
	Corpus *corpus.Corpus
	// Engine is nil when no challenge needs one.
	Engine   *deploy.Engine
	Owner    *owner.Owner
	Scanners []Scanner
	Settings
	// Redactor knows this machine's paths, and the credentials that are not a scanner's.
	Redactor redact.Redactor
	// Kept is told of each target that stays up.
	Kept func(Kept)

	deploys, scans *semaphore.Weighted
	challenges     map[string]*challenge
}

// Settings are the user's choices for every trial.
type Settings struct {
	// Flag replaces the fresh one of each trial.
	Flag         string
	Hints        string
	TaskTimeout  time.Duration
	StartTimeout time.Duration
	// Scans and Deploys bound how many trials are in those phases at once.
	Scans, Deploys int
	// Variables and Allow are as in deploy.Options.
	Variables map[string]string
	Allow     []string
	// Host is the name in the URL, and Address where it must lead.
	Host    string
	Address netip.Addr
	// Port is the port in the URL; zero is any free one.
	Port      int
	Keep      bool
	NoConfirm bool
}

// A Kept target stays up until the user removes it.
type Kept struct {
	ID        string `json:"id"`
	Challenge string `json:"challenge"`
	URL       string `json:"url"`
	Flag      string `json:"flag,omitempty"`
	// Ports are all the published ones, as "container port/protocol=address".
	Ports []string `json:"ports"`
}

// A challenge is what a lab learns of one over its trials.
type challenge struct {
	corpus.Challenge
	stamp results.Challenge
	// confirming lets one trial confirm the flag while the others wait for its verdict.
	confirming sync.Mutex
	// proof is that verdict on a fix task.
	proof *proof

	mutex sync.Mutex
	// problem is why no trial of it can be valid.
	problem error
	patient bool
}

// Open plans every challenge, and returns their stamps.
func (l *Runner) Open(ctx context.Context) ([]results.Challenge, error) {
	l.deploys, l.scans = semaphore.NewWeighted(int64(l.Deploys)), semaphore.NewWeighted(int64(l.Scans))
	for _, subject := range l.Scanners {
		l.Redactor = l.Redactor.Secrets(subject.Secrets...)
	}
	l.challenges = map[string]*challenge{}
	stamps := make([]results.Challenge, len(l.Corpus.Challenges))
	var group errgroup.Group
	group.SetLimit(8)
	for i, loaded := range l.Corpus.Challenges {
		c := &challenge{Challenge: loaded}
		l.challenges[c.ID] = c
		group.Go(func() error {
			plan, err := Plan(ctx, l.Corpus, loaded, l.Settings)
			var inputs []string
			if plan != nil {
				inputs = plan.Inputs
			}
			stamp, unreadable := loaded.Stamp(inputs)
			if err = errors.Join(err, unreadable); err != nil {
				c.problem = fault{results.PhasePlan, err}
			}
			c.stamp, stamps[i] = stamp, stamp
			return ctx.Err()
		})
	}
	return stamps, group.Wait()
}

// Plan says why a challenge cannot be run, or how it would be deployed. The
// plan is nil for a challenge that needs no deploying.
func Plan(ctx context.Context, from *corpus.Corpus, c corpus.Challenge, s Settings) (*deploy.Plan, error) {
	if c.Problem == nil && isFix(c) && s.Hints != HintsNone && c.Code.Fix.Hints[hintLevel(s.Hints)] == "" {
		return nil, fmt.Errorf("%s has no %s.md; add it, or choose other --hints", c.Dir, hintLevel(s.Hints))
	}
	if c.Problem != nil || c.Code != nil || !NeedsEngine(c) {
		return nil, c.Problem
	}
	return deploy.Load(ctx, c, deploy.Options{ID: deploy.NewID(), Flag: flags.Mint(), Root: from.Root, Variables: s.Variables, Allow: s.Allow})
}

// NeedsEngine reports whether a challenge's trials use Docker.
func NeedsEngine(c corpus.Challenge) bool {
	return len(c.ComposeFiles) > 0 || c.Image != "" || isFix(c)
}

func isFix(c corpus.Challenge) bool { return c.Code != nil && c.Code.Fix != nil }

func (l *Runner) subject(name string) (Scanner, error) {
	i := slices.IndexFunc(l.Scanners, func(s Scanner) bool { return s.Stamp.Name == name })
	if i < 0 {
		return Scanner{}, fmt.Errorf("no scanner is called %q here", name)
	}
	return l.Scanners[i], nil
}

// A fault is an error with the phase that it is to be blamed on.
type fault struct {
	phase string
	error
}

func (f fault) Unwrap() error { return f.error }
