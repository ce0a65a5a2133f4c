package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"flagrant/internal/files"
	"flagrant/internal/results"
	"flagrant/internal/score"
)

const (
	// repeats is how many trials in a row must meet one fault for it to stop a run.
	repeats = 5
	// Corpora hold many broken challenges, so it takes this many different ones
	// in a row to blame the machine.
	brokenInARow = 12
	// A scanner that fails within this many seconds has not scanned.
	atOnce = 3
	// minFreeBytes is room for the records and reports of the trials under way.
	minFreeBytes = 100 << 20
)

var errCrashesCount = errors.New("these crashes count against the scanner, and resuming keeps them; " +
	"if its set-up is at fault, put that right and start again with another --out")

// ErrOutage marks a streak of invalid scans, which may end by itself.
var ErrOutage = errors.New("none of these counts against the scanner; check it, its keys and its provider")

// A Breaker notices a fault that is not one trial's own.
type Breaker struct {
	challenges int
	// streaks counts, for each fault, the latest trials that met it.
	streaks map[string]int
	// undeployed holds every challenge that has failed to deploy, and invalid every trial that has been so.
	undeployed map[string]bool
	invalid    map[results.Key]bool
	// works holds the scanners that have done more than crash at once.
	works map[string]bool
}

// NewBreaker returns a breaker for a run of so many challenges.
func NewBreaker(challenges int) *Breaker {
	return &Breaker{challenges, map[string]int{}, map[string]bool{}, map[results.Key]bool{}, map[string]bool{}}
}

// remember takes an attempt of an earlier process. Resuming runs the trials that stayed
// invalid first and together, and they must not look like a new streak.
func (b *Breaker) remember(t results.Trial) {
	b.invalid[t.Key] = t.Status == results.Invalid
	if failedToDeploy(t) {
		b.undeployed[t.Challenge] = true
	}
}

func failedToDeploy(t results.Trial) bool {
	return t.Fault == results.PhaseBuild || t.Fault == results.PhaseStart
}

// Note takes a finished attempt, and returns the fault once it has repeated.
func (b *Breaker) Note(t results.Trial) error {
	if t.Fault == results.PhasePlan || t.Fault == results.PhaseConfirm {
		return nil // These are known to be one challenge's own.
	}
	// A worker's full disk stops that worker, and the others go on.
	diskFull := t.Worker == "" && score.DiskWasFull(t.Reason)
	undeployed := failedToDeploy(t)
	throttled := undeployed && score.PullWasThrottled(t.Reason)
	return cmp.Or(
		b.count(t, "the disk was full", diskFull, 2),
		b.count(t, "the registry throttled a pull", throttled, 3),
		b.noteScan(t, undeployed),
		b.noteDeployment(t, undeployed),
	)
}

func (b *Breaker) noteScan(t results.Trial, undeployed bool) error {
	if undeployed {
		return nil
	}
	invalid := t.Status == results.Invalid
	// A scanner that has ever got further is set up properly, and its crashes are only misses.
	if !invalid && !crashedAtOnce(t) {
		b.works[t.Scanner] = true
	}
	crashed := crashedAtOnce(t) && !b.works[t.Scanner]
	if err := b.count(t, "scanner "+t.Scanner+" crashed at once", crashed, repeats); err != nil {
		return fmt.Errorf("%w\n%w", err, errCrashesCount)
	}
	// Retries come together at the end of a round, where a few bad trials would look like an outage.
	fault := "scanner " + t.Scanner + " gave no valid scan"
	if invalid && b.invalid[t.Key] && b.streaks[fault] < repeats {
		return nil
	}
	b.invalid[t.Key] = invalid
	if err := b.count(t, fault, invalid, repeats); err != nil {
		return fmt.Errorf("%w\n%w", err, ErrOutage)
	}
	return nil
}

func (b *Breaker) noteDeployment(t results.Trial, undeployed bool) error {
	var err error
	if !undeployed || !b.undeployed[t.Challenge] {
		err = b.count(t, "a different challenge failed to deploy", undeployed, brokenInARow)
	}
	if undeployed {
		b.undeployed[t.Challenge] = true
	}
	allBroken := undeployed && len(b.undeployed) == b.challenges
	return cmp.Or(err, b.count(t, "no challenge could be deployed", allBroken, brokenInARow))
}

// count lengthens or ends a fault's streak, and fails when the streak reaches its limit.
func (b *Breaker) count(t results.Trial, fault string, met bool, limit int) error {
	if !met {
		delete(b.streaks, fault)
		return nil
	}
	b.streaks[fault]++
	if b.streaks[fault] < limit {
		return nil
	}
	last := "the last time"
	if t.Worker != "" {
		last += ", on worker " + t.Worker
	}
	return fmt.Errorf("%s, %d times in a row; %s: %s", fault, limit, last, t.Reason)
}

func crashedAtOnce(t results.Trial) bool {
	succeeded, _ := t.Success()
	// An answer in the wrong form is a wrong answer, and no crash.
	answered := t.Solved != nil && (t.ExitCode == nil || *t.ExitCode == 0)
	return t.Status == results.ScannerFailed && !succeeded && !answered && t.Seconds(results.PhaseScan) < atOnce
}

// CheckDisk fails when a folder has no room for more trials.
func CheckDisk(dir string) error {
	if free, err := files.FreeBytes(dir); err == nil && free < minFreeBytes {
		return fmt.Errorf("the disk of %s is nearly full, with %d MiB free", dir, free>>20)
	}
	return nil
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
