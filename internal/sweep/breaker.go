package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"flagrant/internal/files"
	"flagrant/internal/results"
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

// A Breaker notices a fault that is not one trial's own.
type Breaker struct {
	challenges int
	// streaks counts, for each fault, the latest trials that met it.
	streaks map[string]int
	// undeployed holds every challenge that has failed to deploy, and invalid every trial that has been so.
	undeployed map[string]bool
	invalid    map[results.Key]bool
}

// NewBreaker returns a breaker for a run of so many challenges.
func NewBreaker(challenges int) *Breaker {
	return &Breaker{challenges, map[string]int{}, map[string]bool{}, map[results.Key]bool{}}
}

// Note takes a finished attempt, and returns the fault once it has repeated.
func (b *Breaker) Note(t results.Trial) error {
	if t.Fault == results.PhasePlan || t.Fault == results.PhaseConfirm {
		return nil // These are known to be one challenge's own.
	}
	// A worker's full disk stops that worker, and the others go on.
	diskFull := t.Worker == "" && mentions(t, "no space left on device")
	undeployed := t.Fault == results.PhaseBuild || t.Fault == results.PhaseStart
	throttled := undeployed && mentions(t, "toomanyrequests", "too many requests")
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
	if err := b.count(t, "scanner "+t.Scanner+" crashed at once", crashedAtOnce(t), repeats); err != nil {
		return fmt.Errorf("%w\n%w", err, errCrashesCount)
	}
	invalid := t.Status == results.Invalid
	// Retries come together at the end of a round, where a few bad trials would look like a streak.
	if invalid && b.invalid[t.Key] {
		return nil
	}
	b.invalid[t.Key] = invalid
	return b.count(t, "scanner "+t.Scanner+" gave no valid scan", invalid, repeats)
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

func mentions(t results.Trial, phrases ...string) bool {
	reason := strings.ToLower(t.Reason)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(reason, phrase) })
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
