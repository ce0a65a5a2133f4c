// Package trial takes one trial through its life cycle: the target comes up and is
// proven, the scanner runs, its evidence is stored, scored and ruled on, and the
// target is torn down. trial.go has those steps in order.
package trial

import (
	"context"
	"errors"
	"net/netip"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"flagrant/corpus"
	"flagrant/deploy/compose"
	"flagrant/deploy/engine"
	"flagrant/flags"
	"flagrant/internal/owner"
	"flagrant/internal/redact"
	"flagrant/internal/results"
	"flagrant/internal/score"
)

// A Runner runs trials on this machine. Set its fields, call Open, and then use it
// from any number of goroutines.
type Runner struct {
	Corpus *corpus.Corpus
	// Engine is nil when no challenge needs one.
	Engine   *engine.Engine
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
	// Variables fill the compose files. Allow lists what the user trusts the corpus with.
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

// A challenge is what a runner learns of one over its trials.
type challenge struct {
	corpus.Challenge
	kind   score.Kind
	oracle score.Oracle
	digest string
	// broken, once set, is why no trial of the challenge can be valid.
	broken atomic.Pointer[results.Fault]
	// scanned is set once any scanner has been let at it.
	scanned atomic.Bool
	// patient is set once its services have started only at Compose's slower pace.
	patient     atomic.Bool
	solvability solvability
}

// Open plans every challenge, and returns their stamps.
func (r *Runner) Open(ctx context.Context) ([]results.Challenge, error) {
	r.deploys = semaphore.NewWeighted(int64(r.Deploys))
	r.scans = semaphore.NewWeighted(int64(r.Scans))
	for _, s := range r.Scanners {
		r.Redactor = r.Redactor.Secrets(s.Secrets...)
	}
	r.challenges = map[string]*challenge{}
	stamps := make([]results.Challenge, len(r.Corpus.Challenges))
	var group errgroup.Group
	group.SetLimit(8)
	for i, loaded := range r.Corpus.Challenges {
		kind := score.KindOf(loaded)
		c := &challenge{Challenge: loaded, kind: kind, oracle: kind.NewOracle()}
		r.challenges[c.ID] = c
		group.Go(func() error {
			plan, unplanned := Plan(ctx, r.Corpus, loaded, r.Settings)
			var inputs []string
			if plan != nil {
				inputs = plan.Inputs
			}
			stamp, unreadable := loaded.Stamp(inputs)
			if err := errors.Join(unplanned, unreadable); err != nil {
				c.broken.Store(new(fault(results.PhasePlan, results.ChallengeFailed, err)))
			}
			c.digest, stamps[i] = stamp.Digest, stamp
			return ctx.Err()
		})
	}
	return stamps, group.Wait()
}

// With returns an open runner for one scanner, with other hints and another time
// limit. It shares this one's slots, and what it has learnt of the challenges.
func (r *Runner) With(scanner Scanner, hints string, timeout time.Duration) *Runner {
	other := *r
	other.Scanners, other.Hints, other.TaskTimeout = []Scanner{scanner}, hints, timeout
	return &other
}

// Plan says why a challenge cannot be run, or how it would be deployed. The
// plan is nil for a challenge that needs no deploying.
func Plan(ctx context.Context, from *corpus.Corpus, c corpus.Challenge, s Settings) (*compose.Plan, error) {
	if c.Problem != nil {
		return nil, c.Problem
	}
	if !isDeployed(c) {
		return nil, score.CheckHints(c, s.Hints)
	}
	return compose.Load(ctx, c, compose.Options{
		ID: engine.NewID(), Flag: flags.Mint(), Root: from.Root, Variables: s.Variables, Allow: s.Allow,
	})
}

// NeedsEngine reports whether a challenge's trials use Docker.
func NeedsEngine(c corpus.Challenge) bool { return isDeployed(c) || score.KindOf(c).Containers }

func isDeployed(c corpus.Challenge) bool { return len(c.ComposeFiles) > 0 || c.Image != "" }
