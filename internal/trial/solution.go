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

// A solvability lets one trial run a challenge's solution while the others wait for the result.
type solvability struct {
	once sync.Once
	turn *semaphore.Weighted
}

// await takes the turn, unless the trial is withdrawn first.
func (s *solvability) await(ctx context.Context) (release func(), err error) {
	s.once.Do(func() { s.turn = semaphore.NewWeighted(1) })
	return func() { s.turn.Release(1) }, s.turn.Acquire(ctx, 1)
}

// mustProveSolution reports whether the challenge has a solution that may be run, and is meant to work.
func (t *trial) mustProveSolution() bool {
	r, c := t.runner, t.challenge
	// The solutions of the patched corpus are meant to fail.
	patched := r.Corpus.BuiltIn() && r.Corpus.Name == corpus.PracticePatched
	return c.hasSolution() && isDeployed(c.Challenge) && !r.NoConfirm && !t.isCheck &&
		solutionsAllowed(r.Corpus, r.Allow) && !patched
}

func (c *challenge) hasSolution() bool { return c.kind.Flag && len(c.Solution) > 0 }

// solutionMemory names the file that holds the digest of the images on which the
// challenge's solution last worked.
func (t *trial) solutionMemory() (string, error) {
	dir, err := cachedir.Path("confirmed")
	conditions := fmt.Append(nil, "solution ", t.view.Conditions, len(t.record.Flag))
	return filepath.Join(dir, fmt.Sprintf("%x", sha256.Sum256(conditions))), err
}

// solvedOn returns that digest, or nothing.
func (t *trial) solvedOn() string {
	memory, _ := t.solutionMemory()
	images, _ := os.ReadFile(memory)
	return string(images)
}

// rememberSolution records whether the solution worked on this trial's target.
func (t *trial) rememberSolution(worked bool) error {
	memory, err := t.solutionMemory()
	if err != nil {
		return err
	}
	if !worked {
		return os.RemoveAll(memory)
	}
	return results.WriteFile(memory, []byte(t.view.Target.Images()))
}

// startSolvable starts the target of a challenge whose solution is known to work.
//
// The solution runs in a trial of its own, as it may change its target. The images
// are known only once a target is up, so when they turn out not to be those that
// the solution worked on, this trial's target is started twice.
func (t *trial) startSolvable(ctx context.Context) error {
	t.view.SolutionIsTried = true
	const tries = 2
	var images string
	for range tries {
		if err := t.proveSolution(ctx, images); err != nil {
			return err
		}
		if err := t.start(ctx); err != nil {
			return err
		}
		images = t.view.Target.Images()
		if images == t.solvedOn() {
			return nil
		}
		// The solution's target may need this one's fixed subnets.
		if err := t.replaceTarget(ctx); err != nil {
			return err
		}
	}
	return fault(results.PhaseStart, results.MachineFailed, errors.New("the challenge's images keep changing"))
}

// proveSolution runs the solution, unless it is known to work on these images.
// While they are not known, any will do.
func (t *trial) proveSolution(ctx context.Context, images string) error {
	proven := func() bool {
		solvedOn := t.solvedOn()
		return solvedOn != "" && (images == "" || images == solvedOn)
	}
	if proven() {
		return nil
	}
	t.enter(ctx, results.PhaseConfirm)
	c := t.challenge
	release, err := c.solvability.await(ctx)
	if err != nil {
		return err
	}
	defer release()
	if broken := c.broken.Load(); broken != nil {
		return *broken
	}
	if proven() {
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
	case check.OK:
		return nil
	case check.machineFailed, check.Failed == results.PhaseTeardown:
		return fault(results.PhaseStart, results.MachineFailed, errors.New(check.reason()))
	case check.Failed == stepSolution:
		broken := fault(results.PhaseConfirm, results.ChallengeFailed,
			fmt.Errorf("the challenge is broken, as its own solution fails: %s", check.reason()))
		c.broken.Store(&broken)
		return broken
	}
	return fault(check.Failed, results.ChallengeFailed, errors.New(check.reason()))
}
