package sweep

import (
	"errors"
	"fmt"
	"strings"

	"flagrant/internal/files"
	"flagrant/internal/results"
)

// spending adds up what a run's attempts report of their cost.
type spending struct {
	dollars  float64
	reported bool
	// finished holds the scanners that have had their chance to report: one scan
	// that ended by itself, or several that were cut short.
	finished map[string]bool
	cutShort map[string]int
}

func (s *spending) add(t results.Trial) {
	if t.Usage.CostUSD != nil {
		s.dollars, s.reported = s.dollars+*t.Usage.CostUSD, true
	}
	if s.finished == nil {
		s.finished, s.cutShort = map[string]bool{}, map[string]int{}
	}
	if t.Status == results.TimedOut || t.Status == results.ScannerFailed {
		s.cutShort[t.Scanner]++
	}
	if t.Status == results.Completed || s.cutShort[t.Scanner] == repeats {
		s.finished[t.Scanner] = true
	}
}

// over returns why a run with this limit must stop, if it must.
func (s *spending) over(limit float64, scanners int) string {
	switch {
	case limit == 0:
		return ""
	case s.dollars >= limit:
		return fmt.Sprintf("it reached --max-cost, with $%.2f spent", s.dollars)
	case !s.reported && len(s.finished) == scanners:
		return "no scanner reports its cost, so --max-cost cannot be kept"
	}
	return ""
}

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

var errCrashesCount = errors.New("these crashes count against the scanner, and resuming keeps them; if its set-up is at fault, put that right and start again with another --out")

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

// Note returns the fault once it has repeated.
func (b *Breaker) Note(t results.Trial) error {
	if t.Fault == results.PhasePlan || t.Fault == results.PhaseConfirm {
		return nil
	}
	var tripped error
	last := "the last time"
	if t.Worker != "" {
		last += ", on worker " + t.Worker
	}
	count := func(fault string, met bool, limit int) {
		if b.streaks[fault]++; !met {
			b.streaks[fault] = 0
		} else if b.streaks[fault] >= limit && tripped == nil {
			tripped = fmt.Errorf("%s, %d times in a row; %s: %s", fault, limit, last, t.Reason)
		}
	}
	reason, invalid := strings.ToLower(t.Reason), t.Status == results.Invalid
	undeployed := t.Fault == results.PhaseBuild || t.Fault == results.PhaseStart
	// A worker's full disk stops that worker, and the others go on.
	count("the disk was full", t.Worker == "" && strings.Contains(reason, "no space left on device"), 2)
	count("the registry throttled a pull", undeployed && (strings.Contains(reason, "toomanyrequests") || strings.Contains(reason, "too many requests")), 3)
	if !undeployed {
		captured, _ := t.Success()
		// An answer in the wrong form is a wrong answer, and no crash.
		answered := t.Code != nil && (t.ExitCode == nil || *t.ExitCode == 0)
		crashed := t.Status == results.ScannerFailed && !captured && !answered && t.Seconds(results.PhaseScan) < atOnce
		count("scanner "+t.Scanner+" crashed at once", crashed, repeats)
		if crashed && tripped != nil {
			return fmt.Errorf("%w\n%w", tripped, errCrashesCount)
		}
	}
	// Retries come together at the end of a round, where a few bad trials would look like a streak.
	if !undeployed && (!invalid || !b.invalid[t.Key]) {
		count("scanner "+t.Scanner+" gave no valid scan", invalid, repeats)
	}
	if !undeployed || !b.undeployed[t.Challenge] {
		count("a different challenge failed to deploy", undeployed, brokenInARow)
	}
	if undeployed {
		b.undeployed[t.Challenge] = true
	} else if invalid {
		b.invalid[t.Key] = true
	}
	count("no challenge could be deployed", undeployed && len(b.undeployed) == b.challenges, brokenInARow)
	return tripped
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
