package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"sync"
	"time"

	"flagrant/deploy/engine"
	"flagrant/internal/panics"
	"flagrant/internal/redact"
	"flagrant/internal/results"
	"flagrant/internal/score"
)

// A Job is one attempt at a planned trial.
type Job struct {
	results.Key
	Attempt int
	// Dir is the trial's folder, which gets its record and evidence.
	Dir string
	// Withdrawn is closed if the job is no longer wanted. A scan that has begun goes on.
	Withdrawn <-chan struct{}
	// Phase is told of each phase as it begins.
	Phase func(name string)
}

// ErrWithdrawn is the end of a job that was withdrawn before its scan.
var ErrWithdrawn = errors.New("the trial was withdrawn")

// A trial is a job under way.
type trial struct {
	runner    *Runner
	job       Job
	id        string
	challenge *challenge
	scanner   Scanner
	target    target
	redactor  redact.Redactor

	// view is what the oracle sees of the trial, and proof what it made of that.
	view  score.Trial
	proof score.Proof

	// readyAt is when the target was last seen to be healthy.
	readyAt time.Time
	// isCheck marks a trial that is run for the challenge's sake, and not a scanner's.
	isCheck bool
	// stopRun is a fault that would spoil every later trial too.
	stopRun error

	score  score.Score
	record results.Trial
}

func (r *Runner) newTrial(job Job) *trial {
	t := &trial{runner: r, job: job, id: engine.NewID(), challenge: r.challenges[job.Challenge]}
	t.record = results.Trial{Key: job.Key, Attempt: job.Attempt, Started: time.Now().UTC()}
	// A placeholder key such as "secret" must not blank out part of a right answer.
	t.redactor = r.Redactor.Sparing(score.SetAnswer(&t.record, t.challenge.Challenge, r.Flag))
	t.target = newTarget(t)
	t.view = score.Trial{
		ID: t.id, Challenge: t.challenge.Challenge, Flag: t.record.Flag, NoConfirm: r.NoConfirm,
		Conditions: fmt.Sprint(t.challenge.digest, r.Variables),
		Engine:     r.Engine, Owner: r.Owner, Deploys: r.deploys,
		Store: func(name string, content io.Reader) error {
			return t.storeFile(path.Join(results.EvidenceDir, name), content)
		},
	}
	return t
}

// Run runs one trial, and writes its record into the job's folder. A fault of
// the challenge or the scanner is in the record. An error is a reason to stop
// the run, and comes with a record only if the trial did finish.
func (r *Runner) Run(ctx context.Context, job Job) (results.Trial, error) {
	if r.challenges[job.Challenge] == nil {
		return results.Trial{}, fmt.Errorf("no challenge is called %q here", job.Challenge)
	}
	// The folder may hold half of an attempt that was killed.
	if err := os.RemoveAll(job.Dir); err != nil {
		return results.Trial{}, err
	}
	t := r.newTrial(job)
	err := t.rule(ctx, panics.Catch(func() error { return t.measure(ctx) }))

	// Removing containers takes a while, and a kill during it must not lose the
	// result. So the record is saved before, and again after with the time it took.
	saved := false
	if err == nil && NeedsEngine(t.challenge.Challenge) {
		err = t.save()
		saved = err == nil
	}
	t.enter(ctx, results.PhaseTeardown)
	teardown := panics.Catch(func() error { return t.target.remove(ctx) })
	t.endPhase()
	if err == nil {
		err = t.save()
	}
	if err != nil && !saved {
		return results.Trial{}, errors.Join(teardown, err, os.RemoveAll(job.Dir))
	}
	return t.record, errors.Join(teardown, err, t.stopRun)
}

// measure takes the trial from its plan to its score. An error is what ended it early.
func (t *trial) measure(ctx context.Context) (err error) {
	t.enter(ctx, results.PhasePlan)
	if t.scanner, err = t.runner.scanner(t.job.Scanner, t.challenge); err != nil {
		return fault(results.PhasePlan, results.ChallengeFailed, err)
	}
	if err := t.awaitTurn(ctx); err != nil {
		return err
	}
	releaseSlot := sync.OnceFunc(func() { t.runner.scans.Release(1) })
	defer releaseSlot()
	if err := t.checkBeforeScan(ctx); err != nil {
		return err
	}
	if t.runner.Keep {
		if err := t.target.keep(ctx); err != nil {
			return err
		}
	}

	work, err := t.newWorkFolder()
	if err != nil {
		return err
	}
	defer work.remove()
	outcome, err := t.scan(ctx, work)
	releaseSlot()
	if err != nil {
		return err
	}
	// The oracle stores its files before the scanner's, which could otherwise take their names.
	var unobserved error
	if outcome.Status != "" && ctx.Err() == nil {
		if err := t.challenge.oracle.Observe(ctx, t.oracleView(ctx), t.proof); err != nil {
			unobserved = t.asFault(err)
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}

	// Even a scan that cannot be scored leaves evidence of why.
	t.enter(ctx, results.PhaseStore)
	unstored := t.store(work, outcome)
	// A flag in what could be stored is a capture all the same.
	t.score, err = t.challenge.oracle.Score(score.Stored{Dir: t.job.Dir, Record: t.record, Scanner: t.scanner.Stamp})
	if err := cmp.Or(unobserved, unstored, err); err != nil {
		return err
	}
	t.checkAfterMiss(ctx)
	return nil
}

// awaitTurn prepares the target and takes a scanner's slot, unless the job is withdrawn first.
func (t *trial) awaitTurn(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-t.job.Withdrawn:
			cancel(ErrWithdrawn)
		case <-ctx.Done():
		}
	}()
	err := t.prepare(ctx)
	if err == nil {
		t.enter(ctx, results.PhaseWait)
		err = t.runner.scans.Acquire(ctx, 1)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// prepare brings the target up, proven as far as it can be.
func (t *trial) prepare(ctx context.Context) error {
	if broken := t.challenge.broken.Load(); broken != nil {
		return *broken
	}
	if !t.mustProveSolution() {
		return t.blameEarlierScans(t.start(ctx))
	}
	err := t.startSolvable(ctx)
	if err == nil {
		t.record.Proof = results.ProofSolvable
	}
	return err
}

// start starts the target, and has the oracle prove it.
func (t *trial) start(ctx context.Context) (err error) {
	if err := t.target.start(ctx, &t.view); err != nil {
		return err
	}
	t.readyAt = time.Now()
	t.proof, err = t.challenge.oracle.Prove(ctx, t.oracleView(ctx))
	_, unproven := errors.AsType[score.Unproven](err)
	_, isFault := errors.AsType[results.Fault](err)
	switch {
	case unproven:
		broken := fault(results.PhaseConfirm, results.ChallengeFailed, err)
		t.challenge.broken.Store(&broken)
		return broken
	case isFault:
		return err
	case err != nil:
		// The proof did not get as far as a result, so another attempt is worth making.
		return fault(results.PhaseStart, results.MachineFailed, err)
	case t.proof.Solvable:
		t.record.Proof = results.ProofSolvable
	case t.proof.Present && t.record.Proof == "":
		t.record.Proof = results.ProofPresent
	}
	return nil
}

func (t *trial) oracleView(ctx context.Context) score.Trial {
	view := t.view
	view.Enter = func(phase string) { t.enter(ctx, phase) }
	return view
}

// rule puts the ruling into the record. failure is what ended the trial early, if
// anything did. An error says that there is to be no record, as the run is ending.
func (t *trial) rule(ctx context.Context, failure error) error {
	if errors.Is(failure, ErrWithdrawn) {
		return failure
	}
	if failure != nil {
		t.observe(t.asFault(failure))
	}
	score.Decide(&t.record, t.score)
	if t.record.Status != results.Invalid {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if engine := t.runner.Engine; engine != nil {
		if err := engine.Ping(ctx); err != nil {
			return fmt.Errorf("the Docker engine no longer answers: %w", err)
		}
	}
	return nil
}

func (t *trial) observe(faults ...results.Fault) {
	t.record.Observed.Faults = append(t.record.Observed.Faults, faults...)
}

// asFault takes an error that names no cause for a failure of this machine in the current phase.
func (t *trial) asFault(err error) results.Fault {
	if known, ok := errors.AsType[results.Fault](err); ok {
		return known
	}
	return fault(t.phase().Name, results.MachineFailed, err)
}
