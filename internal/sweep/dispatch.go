package sweep

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"flagrant/internal/panics"
	"flagrant/internal/results"
	"flagrant/internal/trial"
)

// maxGrading bounds the evidence that is in memory while it waits for the judge.
const maxGrading = 64

// A runningJob is a job that the executor has.
type runningJob struct {
	started time.Time
	// unwanted is closed, and withdrawn set, when the job should not begin its scan.
	unwanted  chan struct{}
	withdrawn bool
	// scanned says that the job has left the window.
	scanned bool
}

func (j *runningJob) withdraw() {
	if !j.withdrawn {
		j.withdrawn = true
		close(j.unwanted)
	}
}

// A dispatcher is a sweep under way. One goroutine owns its state; the jobs'
// goroutines send it functions to run.
type dispatcher struct {
	*Sweep
	calls            chan func()
	backlog          backlog
	running          map[results.Key]*runningJob
	window, inWindow int
	grading          int
	graders          chan struct{}
	// attempts holds each trial's last attempt.
	attempts map[results.Key]int
	// round is the last round that may start, and reached the last that has a record.
	round, reached int

	spending spending
	retries  retries
	breaker  *Breaker
	stop     *results.Stop
	failure  error
	// ungraded is why a grade could not be stored.
	ungraded error
}

func newDispatcher(s *Sweep) *dispatcher {
	d := &dispatcher{
		Sweep:    s,
		calls:    make(chan func()),
		backlog:  newBacklog(s.Run.Plan.Replicates, s.Pending()),
		running:  map[results.Key]*runningJob{},
		window:   s.Window,
		graders:  make(chan struct{}, maxGrading),
		attempts: s.Run.LastAttempts(),
		retries:  retries{used: map[results.Key]int{}},
		round:    s.Run.Plan.Replicates,
		breaker:  NewBreaker(len(s.Run.Plan.Challenges)),
	}
	if s.Run.Stop != nil && s.Run.Stop.Round > 0 {
		d.stop = s.Run.Stop
	} else if s.Run.Plan.Settings.StopEarly {
		d.round = 1
	}
	for _, t := range s.Run.Attempts {
		d.count(t)
		d.breaker.remember(t)
	}
	for _, key := range s.Underway {
		d.backlog.begin(key)
	}
	return d
}

func (d *dispatcher) count(t results.Trial) {
	d.reached = max(d.reached, t.Replicate)
	d.spending.add(t)
	if t.Status != results.Invalid {
		d.backlog.begin(t.Key)
	}
}

func (d *dispatcher) run(ctx context.Context) {
	for i, t := range d.Run.Attempts {
		if t.Grade == nil || t.Grade.Problem != "" {
			d.grade(ctx, i)
		}
	}
	var deadline <-chan time.Time
	if d.MaxDuration > 0 {
		deadline = time.After(d.MaxDuration)
	}
	interrupted := ctx.Done()
	for {
		if reason := d.spending.over(d.MaxCost); reason != "" {
			d.halt(&results.Stop{Reason: reason}, nil)
		}
		d.launch(ctx)
		// A run that is ending does not sit out a wait. Resuming runs those trials again.
		var alarm <-chan time.Time
		if d.stop == nil && ctx.Err() == nil {
			alarm = d.retries.alarm()
		}
		// A round is over only when it is graded, as without flags its verdict comes from the grades.
		if len(d.running) == 0 && d.grading == 0 && alarm == nil {
			if d.nextRound(ctx) {
				continue
			}
			return
		}
		select {
		case call := <-d.calls:
			call()
		case d.window = <-d.Windows:
		case <-alarm:
			d.wake()
		case <-interrupted:
			interrupted = nil
		case <-deadline:
			d.halt(&results.Stop{Reason: fmt.Sprintf("it reached --max-duration %s", d.MaxDuration)}, nil)
		}
	}
}

// nextRound looks at a finished round of a plan that stops early, and reports whether another may start.
func (d *dispatcher) nextRound(ctx context.Context) bool {
	if d.round == d.Run.Plan.Replicates || d.stop != nil || ctx.Err() != nil || d.backlog.holds(d.round) {
		return false
	}
	// A resumed run has already passed the looks before its latest round.
	if d.round >= d.reached {
		if stop, reason := d.Look(d.Run, d.round); stop {
			d.stop = &results.Stop{Reason: reason, Round: d.round}
			return false
		}
	}
	d.round++
	return true
}

// launch fills the window from the backlog.
func (d *dispatcher) launch(ctx context.Context) {
	for d.inWindow < d.window && ctx.Err() == nil && d.failure == nil && d.retries.pausedUntil.IsZero() {
		key, ok := d.backlog.take(d.round, d.stop != nil)
		if !ok {
			return
		}
		if err := CheckDisk(d.Run.Dir); err != nil {
			d.fail(err)
			return
		}
		d.start(ctx, key)
	}
}

// start returns once the executor has the job, so that it gets them in order.
func (d *dispatcher) start(ctx context.Context, key results.Key) {
	running := &runningJob{started: time.Now(), unwanted: make(chan struct{})}
	d.running[key] = running
	d.inWindow++
	accepted := make(chan struct{})
	accept := sync.OnceFunc(func() { close(accepted) })
	job := trial.Job{Key: key, Attempt: d.attempts[key] + 1, Withdrawn: running.unwanted}
	job.Dir = d.Run.TrialDir(results.Trial{Key: key, Attempt: job.Attempt})
	log := &scanLog{dir: d.Run.Dir, entry: results.JournalEntry{Key: key, Attempt: job.Attempt}}
	log.continued = slices.Contains(d.Underway, key) && d.retries.used[key] == 0
	job.Phase = func(phase string) {
		accept()
		log.enter(phase)
		d.calls <- func() {
			if phase == results.PhaseScan {
				d.backlog.begin(key)
			}
			// With a limit on cost, the next job waits to learn what this one spent.
			if phase == results.PhaseStore && d.MaxCost == 0 {
				d.leaveWindow(running)
			}
			d.Progress(Event{Key: key, Phase: phase})
		}
	}
	go func() {
		record, err := d.Executor.Run(ctx, job)
		accept()
		log.end(record)
		d.calls <- func() {
			d.Run.Journal = append(d.Run.Journal, log.written...)
			d.finish(ctx, key, record, errors.Join(err, log.err))
		}
	}()
	<-accepted
}

func (d *dispatcher) leaveWindow(r *runningJob) {
	if !r.scanned {
		r.scanned = true
		d.inWindow--
	}
}

// finish takes a job's result.
func (d *dispatcher) finish(ctx context.Context, key results.Key, record results.Trial, err error) {
	job := d.running[key]
	d.leaveWindow(job)
	delete(d.running, key)
	if unexpected := without(err, trial.ErrWithdrawn, context.Canceled); unexpected != nil {
		d.fail(unexpected)
	} else if record.Status == "" && !job.withdrawn && ctx.Err() == nil {
		// Starting it again could go on for ever.
		d.fail(errors.Join(fmt.Errorf("a trial of %s ended with no record", key.Challenge), err))
	}
	if record.Status == "" {
		d.backlog.add(key)
		d.Progress(Event{Key: key})
		return
	}
	d.Run.Attempts, d.attempts[key] = append(d.Run.Attempts, record), record.Attempt
	d.count(record)
	d.spending.noteIfUncosted(record, d.Run.Plan)
	if record.Status != results.Invalid && record.Scanner == d.retries.pausedScanner {
		d.retries.pauses = 0
	}
	fault := d.breaker.Note(record)
	if errors.Is(fault, ErrOutage) {
		d.pause(ctx, job, record.Scanner, fault)
		fault = nil
	}
	d.Progress(Event{Key: key, Trial: &record, Again: d.retry(record)})
	if fault != nil && (d.inWindow > 0 || d.backlog.holds(d.Run.Plan.Replicates) || len(d.retries.waiting) > 0) {
		d.fail(fault)
	}
	d.grade(ctx, len(d.Run.Attempts)-1)
}

// without drops expected errors from one that may join several.
func without(err error, expected ...error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var rest error
		for _, part := range joined.Unwrap() {
			rest = errors.Join(rest, without(part, expected...))
		}
		return rest
	}
	if slices.ContainsFunc(expected, func(e error) bool { return errors.Is(err, e) }) {
		return nil
	}
	return err
}

// fail stops the sweep for a fault. Scans that have begun go on.
func (d *dispatcher) fail(err error) {
	failure := fmt.Errorf("the run stopped: %w", err)
	if !errors.Is(err, errCrashesCount) {
		failure = fmt.Errorf("%w\nrepeat the command with --out %s to resume it", failure, d.Run.Dir)
	}
	d.halt(&results.Stop{Reason: firstLine(err.Error())}, failure)
}

// halt keeps the first reason to stop, except that a fault outranks a limit.
func (d *dispatcher) halt(stop *results.Stop, failure error) {
	if d.failure != nil || d.stop != nil && failure == nil {
		return
	}
	d.stop, d.failure = stop, failure
	for key, r := range d.running {
		if failure != nil || !d.backlog.begun[pairOf(key)] {
			r.withdraw()
		}
	}
}

// grade grades an attempt behind the scans. A judge's outage is in the grade, and costs no scan.
func (d *dispatcher) grade(ctx context.Context, attempt int) {
	record := d.Run.Attempts[attempt]
	if d.Grade == nil || record.Status == results.Invalid {
		return
	}
	d.grading++
	go func() {
		var grade *results.Grade
		err := panics.Catch(func() (err error) {
			d.graders <- struct{}{}
			defer func() { <-d.graders }()
			if ctx.Err() != nil {
				return ctx.Err()
			}
			grade, err = d.Grade(ctx, &results.Run{Dir: d.Run.Dir, Plan: d.Run.Plan}, record)
			return err
		})
		d.calls <- func() {
			d.grading--
			if grade != nil {
				d.Run.Attempts[attempt].Grade = grade
			}
			if err != nil && ctx.Err() == nil {
				d.ungraded = fmt.Errorf("grade %s: %w; flagrant grade %s tries again", record.Challenge, err, d.Run.Dir)
			}
		}
	}()
}
