package sweep

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"flagrant/internal/results"
)

const (
	// firstWait is how long a trial waits before its first retry. Each later wait is twice as long.
	firstWait = 2 * time.Second
	// firstPause is how long the whole run pauses when one scanner's trials keep
	// being invalid. Each later pause is three times as long.
	firstPause = 15 * time.Second
	// longestWait bounds both.
	longestWait = 10 * time.Minute
)

// grown returns first multiplied by factor so many times, up to longestWait.
func grown(first time.Duration, factor float64, times int) time.Duration {
	return time.Duration(min(float64(first)*math.Pow(factor, float64(times)), float64(longestWait)))
}

// mayPass reports whether an invalid attempt's fault is one that time may cure,
// as an outage is. Such a trial is never given up: resuming runs it again.
func mayPass(t results.Trial) bool {
	return t.Status == results.Invalid && t.Blame != results.OwnerChallenge
}

// challengeGetsAnotherTry is true of a challenge that failed to build or start,
// until it has used up its retries. One that cannot be planned or proven gets none.
func (s *Sweep) challengeGetsAnotherTry(t results.Trial) bool {
	return t.Blame == results.OwnerChallenge && failedToDeploy(t) && t.Attempt <= s.Retries
}

// retries holds the trials that wait to be tried again, and the run's pause.
type retries struct {
	// used counts each trial's retries in this process.
	used map[results.Key]int
	// waiting is ordered by time.
	waiting []waitingTrial

	// pauses counts those of the present outage, which is that of one scanner.
	pauses        int
	pausedScanner string
	pausedAt      time.Time
	// pausedUntil is zero unless the run is paused.
	pausedUntil time.Time
}

type waitingTrial struct {
	key   results.Key
	until time.Time
}

// retry arranges another attempt at a trial, and reports whether there will be one.
func (d *dispatcher) retry(t results.Trial) bool {
	r := &d.retries
	if d.challengeGetsAnotherTry(t) {
		d.backlog.add(t.Key)
		return true
	}
	if !mayPass(t) || r.used[t.Key] >= d.Retries {
		return false
	}
	until := time.Now().Add(grown(firstWait, 2, r.used[t.Key]))
	r.used[t.Key]++
	place, _ := slices.BinarySearchFunc(r.waiting, until, func(w waitingTrial, at time.Time) int {
		return w.until.Compare(at)
	})
	r.waiting = slices.Insert(r.waiting, place, waitingTrial{t.Key, until})
	return true
}

// pause answers an outage that a job has shown. The run pauses as often as a
// trial is retried, and then stops.
func (d *dispatcher) pause(ctx context.Context, job *runningJob, scanner string, outage error) {
	r := &d.retries
	switch {
	case !job.started.After(r.pausedAt):
		// The job began before the last pause, so it does not say whether that helped.
	case r.pauses >= d.Retries:
		d.fail(outage)
	default:
		length := grown(firstPause, 3, r.pauses)
		zerolog.Ctx(ctx).Warn().Msgf("pausing for %s: %s", length, firstLine(outage.Error()))
		r.pauses, r.pausedScanner = r.pauses+1, scanner
		r.pausedAt, r.pausedUntil = time.Now(), time.Now().Add(length)
		// What the outage cost does not count against any trial's retries.
		clear(r.used)
		for _, job := range d.running {
			job.withdraw()
		}
	}
}

// alarm rings when a wait or the pause is over. It is nil if there is neither.
func (r *retries) alarm() <-chan time.Time {
	switch {
	case !r.pausedUntil.IsZero():
		return time.After(time.Until(r.pausedUntil))
	case len(r.waiting) > 0:
		return time.After(time.Until(r.waiting[0].until))
	}
	return nil
}

// wake ends the pause, and moves the trials that have waited long enough to the backlog.
func (d *dispatcher) wake() {
	r := &d.retries
	r.pausedUntil = time.Time{}
	for len(r.waiting) > 0 && !r.waiting[0].until.After(time.Now()) {
		d.backlog.add(r.waiting[0].key)
		r.waiting = r.waiting[1:]
	}
}
