package score

import (
	"slices"
	"strings"

	"flagrant/internal/results"
)

// A Ruling is a trial's status and, unless the scan went well, whose fault that was.
type Ruling struct {
	Status results.Status
	Owner  results.Owner
	Reason string
	// Phase is where an invalid trial went wrong.
	Phase string
}

// Rule gives the ruling on a trial. Of the record it reads only what Flagrant
// observed: Observed, Traffic and the scanner's isolation.
//
// A trial is excused to the challenge, the machine or the provider only on
// evidence that the scanner cannot make. What the scanner may have caused has
// the owner unknown, and a verdict must then also hold with it as a miss.
func Rule(record results.Trial, score Score) Ruling {
	seen := record.Observed
	has := func(cause results.Cause) bool {
		return slices.ContainsFunc(seen.Faults, func(f results.Fault) bool { return f.Cause == cause })
	}
	contacted := record.Traffic == nil || record.Traffic.Connections > 0
	captured := score.Captured != nil && *score.Captured

	// Whatever else went wrong, a flag that the scanner shows is a capture.
	if captured && contacted {
		return counted(seen, score)
	}
	for _, f := range seen.Faults {
		// A target that the scanner killed is also one that no longer answers.
		if owner := ownerOf(f, record); owner != results.OwnerScanner &&
			(f.Cause != results.TargetBroke || !has(results.TargetKilled)) {
			return Ruling{results.Invalid, owner, f.Detail, f.Phase}
		}
	}
	switch {
	case seen.AskedForRetry:
		return unknown("the scanner asked for a retry", seen)
	case !contacted:
		return unknown("the scanner never contacted the target", seen)
	}
	return counted(seen, score)
}

// counted gives the ruling on a trial that counts in the rates.
func counted(seen results.Observations, score Score) Ruling {
	failed := func(reason string) Ruling {
		return Ruling{Status: results.ScannerFailed, Owner: results.OwnerScanner, Reason: reason}
	}
	for _, f := range seen.Faults {
		spoiledItsOutput := f.Cause == results.OutputUnusable && seen.Ended == results.Completed && score.FoundAt == nil
		if spoiledItsOutput || seen.Ended == "" {
			return failed(f.Detail)
		}
	}
	switch {
	case seen.Ended != results.Completed:
		return Ruling{Status: seen.Ended, Owner: results.OwnerScanner, Reason: seen.Reason}
	case score.Code != nil && score.Code.Answer.Problem != "":
		return failed("no usable answer: " + score.Code.Answer.Problem)
	}
	return Ruling{Status: results.Completed}
}

func unknown(reason string, seen results.Observations) Ruling {
	if seen.Reason != "" {
		reason += ": " + seen.Reason
	} else if seen.Ended == results.TimedOut {
		reason += ", and ran out of time"
	}
	return Ruling{results.Invalid, results.OwnerUnknown, reason, results.PhaseScan}
}

// ownerOf says whose fault one fault is.
func ownerOf(f results.Fault, record results.Trial) results.Owner {
	scanHadBegun := slices.Contains([]string{results.PhaseScan, results.PhaseTest, results.PhaseStore}, f.Phase)
	// Only a scanner in our container, or a model, is known to be unable to reach the engine.
	isolation := record.Isolation.Scanner
	confined := strings.HasPrefix(isolation, "container") || isolation == "model"
	switch {
	case f.Cause == results.OutputUnusable, f.Cause == results.TargetKilled:
		return results.OwnerScanner
	case f.Cause == results.ProviderFailed:
		return results.OwnerProvider
	case f.Cause == results.StoppedThroughEngine && confined:
		return results.OwnerMachine
	case scanHadBegun:
		return results.OwnerUnknown
	case f.Cause == results.ChallengeFailed && !DiskWasFull(f.Detail) && !PullWasThrottled(f.Detail):
		return results.OwnerChallenge
	}
	return results.OwnerMachine
}

// DiskWasFull reports whether an error's text says so.
func DiskWasFull(text string) bool { return mentions(text, "no space left on device") }

// PullWasThrottled reports whether an error's text says that a registry limited our pulls.
func PullWasThrottled(text string) bool {
	return mentions(text, "toomanyrequests", "too many requests", "pull rate limit")
}

func mentions(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// Decide puts the ruling into a record and, if the trial is valid, its score.
func Decide(record *results.Trial, score Score) {
	ruling := Rule(*record, score)
	record.Status, record.Reason, record.Fault, record.Blame = ruling.Status, ruling.Reason, ruling.Phase, ""
	if ruling.Status == results.Invalid {
		record.Blame, score = ruling.Owner, Score{WrongFlags: score.WrongFlags}
	}
	record.Captured, record.Reported = score.Captured, score.Reported
	record.FoundAt, record.WrongFlags = score.FoundAt, score.WrongFlags
	record.Solved, record.Code = score.Solved, score.Code
}
