package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/rs/zerolog"

	"flagrant/deploy"
	"flagrant/flags"
	"flagrant/internal/owner"
	"flagrant/internal/panics"
	"flagrant/internal/redact"
	"flagrant/internal/results"
	"flagrant/internal/scanner"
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

// A venue is where a trial takes place.
type venue interface {
	// prepare does all that can be done before a scanner is free.
	prepare(ctx context.Context) error
	// open lets the scanner in, and says in the task how.
	open(ctx context.Context, task *scanner.Task) error
	// close shuts the scanner out. Its error says that the scanner was not
	// given a fair chance, so that a miss is not established.
	close(ctx context.Context) error
	// remove is called however far the rest got.
	remove(ctx context.Context) error
}

// A trial is a job under way.
type trial struct {
	*Runner
	job       Job
	id        string
	challenge *challenge
	subject   Scanner
	record    results.Trial
	redactor  redact.Redactor
}

func (l *Runner) newTrial(job Job) (*trial, venue) {
	t := &trial{Runner: l, job: job, id: deploy.NewID(), challenge: l.challenges[job.Challenge]}
	t.record = results.Trial{Key: job.Key, Attempt: job.Attempt, Started: time.Now().UTC()}
	if t.challenge.Kind != results.KindFindings && t.challenge.Code == nil {
		t.record.Flag = cmp.Or(l.Flag, flags.Mint())
	}
	t.redactor = l.Redactor.Sparing(t.record.Flag)
	if code := t.challenge.Code; code != nil {
		// A placeholder key such as "secret" must not blank out part of a right answer.
		t.redactor = t.redactor.Sparing(fmt.Sprint(code.Truth.Class, code.Truth.Rules, code.Truth.Expected))
	}
	switch {
	case isFix(t.challenge.Challenge):
		return t, &fixing{labelled: labelled{trial: t}}
	case t.challenge.Code != nil:
		return t, &labelled{trial: t}
	case t.challenge.URL != "":
		return t, existing{t}
	}
	return t, &deployed{trial: t}
}

// Run runs one trial, and writes its record into the job's folder. A fault of
// the challenge or the scanner is in the record. An error is a reason to stop
// the run, and comes with a record only if the trial did finish.
func (l *Runner) Run(ctx context.Context, job Job) (results.Trial, error) {
	if l.challenges[job.Challenge] == nil {
		return results.Trial{}, fmt.Errorf("no challenge is called %q here", job.Challenge)
	}
	t, place := l.newTrial(job)
	// The folder may hold half of an attempt that was killed.
	if err := os.RemoveAll(job.Dir); err != nil {
		return results.Trial{}, err
	}
	err := t.conclude(ctx, panics.Catch(func() error { return t.play(ctx, place) }))
	// The record must outlive a kill during teardown, unless that is over at once.
	if _, brief := place.(*labelled); err == nil && !brief {
		err = t.save()
	}
	t.enter(ctx, results.PhaseTeardown)
	teardown := panics.Catch(func() error { return place.remove(ctx) })
	if t.endPhase(); err == nil {
		err = t.save()
	}
	if _, unsaved := os.Stat(filepath.Join(job.Dir, results.RecordFile)); err != nil && unsaved != nil {
		return results.Trial{}, errors.Join(teardown, err, os.RemoveAll(job.Dir))
	}
	return t.record, errors.Join(teardown, err)
}

// play takes the trial from its plan to its score.
func (t *trial) play(ctx context.Context, place venue) (err error) {
	t.enter(ctx, results.PhasePlan)
	if t.subject, err = t.Runner.subject(t.job.Scanner); err != nil {
		return err
	}
	program, err := t.subject.forChallenge(t.challenge.Challenge, place)
	if err != nil {
		return err
	}
	release, err := t.awaitTurn(ctx, place)
	if err != nil {
		return err
	}
	defer release()
	work, err := t.Owner.TempDir()
	if err != nil {
		return err
	}
	defer owner.RemoveAll(work) //nolint:errcheck // the owner's folder goes at exit
	t.redactor = t.redactor.Path(filepath.Join(work, filesDir), "{out}")

	outcome, doubt, err := t.scan(ctx, place, program, work)
	release()
	if err != nil {
		err = fault{results.PhaseScan, err}
	} else if task, isFix := place.(*fixing); isFix && ctx.Err() == nil {
		err = task.test(ctx)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	t.enter(ctx, results.PhaseStore)
	// Even a scan that cannot be scored leaves evidence of why.
	incomplete, unstored := t.store(work, outcome)
	if err := cmp.Or(err, unstored); err != nil {
		return err
	}
	if t.challenge.Code != nil {
		return t.scoreCode(errors.Join(doubt, incomplete))
	}
	return t.score(errors.Join(doubt, incomplete))
}

// awaitTurn prepares the venue and waits for a free scanner slot, unless the job is withdrawn first.
func (t *trial) awaitTurn(ctx context.Context, place venue) (release func(), err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-t.job.Withdrawn:
			cancel(ErrWithdrawn)
		case <-ctx.Done():
		}
	}()
	if err = t.challenge.knownProblem(); err == nil {
		err = place.prepare(ctx)
	}
	if err == nil {
		t.enter(ctx, results.PhaseWait)
		release, err = acquire(ctx, t.scans)
	}
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return release, err
}

// conclude puts a fault on record. It returns an error if there is to be no
// record, because the trial was cut short through no fault of its own.
func (t *trial) conclude(ctx context.Context, err error) error {
	if err == nil || errors.Is(err, ErrWithdrawn) {
		return err
	} else if ctx.Err() != nil {
		return ctx.Err()
	}
	if t.Engine != nil {
		if gone := t.Engine.Ping(ctx); gone != nil {
			return fmt.Errorf("the Docker engine no longer answers: %w", gone)
		}
	}
	t.record.Status, t.record.Reason, t.record.Captured = results.Invalid, err.Error(), nil
	t.record.Fault = t.record.Timeline[len(t.record.Timeline)-1].Name
	if f, ok := errors.AsType[fault](err); ok {
		t.record.Fault = f.phase
	}
	return nil
}

func (t *trial) save() error {
	r := &t.record
	for _, text := range []*string{&r.Reason, &r.FindingsError, &r.ScannerStatus} {
		*text = t.redactor.String(*text)
	}
	for _, texts := range [][]string{r.TargetDeaths, r.Isolation.Refused, r.Usage.Models} {
		for i := range texts {
			texts[i] = t.redactor.String(texts[i])
		}
	}
	return results.WriteJSON(filepath.Join(t.job.Dir, results.RecordFile), r)
}

// enter ends the current phase and begins another.
func (t *trial) enter(ctx context.Context, phase string) {
	t.endPhase()
	t.record.Timeline = append(t.record.Timeline, results.Phase{Name: phase, Offset: t.elapsed()})
	zerolog.Ctx(ctx).Debug().Str("challenge", t.job.Challenge).Str("trial", t.id).Msg(phase)
	if t.job.Phase != nil {
		t.job.Phase(phase)
	}
}

func (t *trial) endPhase() {
	if n := len(t.record.Timeline); n > 0 {
		last := &t.record.Timeline[n-1]
		last.Seconds = math.Round((t.elapsed()-last.Offset)*1000) / 1000
	}
}

// elapsed returns the seconds since the trial began, to the millisecond.
func (t *trial) elapsed() float64 { return float64(time.Since(t.record.Started).Milliseconds()) / 1000 }
