package trial

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"flagrant/corpus"
	"flagrant/internal/cachedir"
	"flagrant/internal/results"
)

// solutionTimeout bounds a challenge's own solution. The scanner's limit may be far shorter or longer.
const solutionTimeout = 10 * time.Minute

// A solvability is what is known of whether a challenge's solution works.
type solvability struct {
	// mutex lets one trial run the solution while the others wait for the result.
	mutex sync.Mutex
	// provenInThisRun holds whatever images the challenge was then made from.
	provenInThisRun bool
}

// mustProveSolution reports whether the challenge has a solution that may be run, and is meant to work.
func (t *trial) mustProveSolution() bool {
	r, c := t.runner, t.challenge
	return c.hasSolution() && isDeployed(c.Challenge) && !r.NoConfirm && !t.isCheck &&
		solutionsAllowed(r.Corpus, r.Allow) && r.Corpus.Name != corpus.PracticePatched
}

func (c *challenge) hasSolution() bool { return c.kind.Flag && len(c.Solution) > 0 }

// startSolvable starts the target of a challenge whose solution is known to work.
//
// The solution runs in a trial of its own, as it may change its target. Success
// is remembered in a file that holds the digest of the images that it was run on.
// Those are known only once a target is up, so when they turn out to have changed,
// this trial's target is started twice.
func (t *trial) startSolvable(ctx context.Context) error {
	dir, err := cachedir.Path("confirmed")
	if err != nil {
		return err
	}
	memory := filepath.Join(dir, fmt.Sprintf("%x", sha256.Sum256([]byte("solution "+t.view.Conditions))))
	if images, err := os.ReadFile(memory); err == nil {
		if err := t.start(ctx); err != nil || t.view.Target.Images() == string(images) {
			return err
		}
		// The solution's target may need this one's fixed subnets.
		if err := t.replaceTarget(ctx); err != nil {
			return err
		}
	}
	if err := t.proveSolution(ctx, memory); err != nil {
		return err
	}
	return t.start(ctx)
}

// proveSolution runs the solution, once in a run.
func (t *trial) proveSolution(ctx context.Context, memory string) error {
	t.enter(ctx, results.PhaseConfirm)
	c := t.challenge
	c.solvability.mutex.Lock()
	defer c.solvability.mutex.Unlock()
	if broken := c.broken.Load(); broken != nil {
		return *broken
	}
	if c.solvability.provenInThisRun {
		return nil
	}
	reference, err := Reference(t.runner.Corpus, t.runner.Allow)
	if err != nil {
		return err
	}
	// It is no scan, so it takes no scanner's slot, port or address, and its target is not kept.
	solver := t.runner.With(reference, t.runner.Hints, solutionTimeout)
	solver.scans = semaphore.NewWeighted(1)
	solver.Host, solver.Address, solver.Port, solver.Keep = "", netip.Addr{}, 0, false

	check, err := solver.Check(ctx, c.ID, nil)
	if err == nil && check.Failed == stepSolution {
		// One unlucky try must not take the challenge out of the whole run.
		check, err = solver.Check(ctx, c.ID, nil)
	}
	switch {
	case err != nil:
		return fault(results.PhaseStart, results.MachineFailed, err)
	case check.Failed == stepSolution:
		_ = os.Remove(memory)
		broken := fault(results.PhaseConfirm, results.ChallengeFailed,
			fmt.Errorf("the challenge's own solution fails, so no scanner could be expected to succeed: %s", check.reason()))
		c.broken.Store(&broken)
		return broken
	case check.Failed == results.PhaseTeardown:
		return fault(results.PhaseStart, results.MachineFailed, errors.New(check.reason()))
	case !check.OK:
		return fault(check.Failed, results.ChallengeFailed, errors.New(check.reason()))
	}
	c.solvability.provenInThisRun = true
	return results.WriteFile(memory, []byte(check.images))
}
