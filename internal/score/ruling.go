package score

import (
	"strings"

	"flagrant/internal/results"
)

// An Owner is whoever a fault belongs to.
type Owner string

// The owners.
const (
	Scanner   Owner = "scanner"
	Challenge Owner = "challenge"
	Machine   Owner = "machine"
	Unknown   Owner = "unknown"
)

// A Cause is what Flagrant saw go wrong in a trial.
type Cause string

// These causes leave nothing to score.
const (
	// ChallengeFailed: it could not be planned, built, started or proven.
	ChallengeFailed Cause = "challenge-failed"
	// MachineFailed: the disk, the engine or Flagrant itself failed.
	MachineFailed Cause = "machine-failed"
	// ScanFailed: the scanner could not be started, or not be followed to its end.
	ScanFailed Cause = "scan-failed"
)

// These causes leave evidence, but the scanner may not have had a fair chance.
const (
	// TargetLost: the target went away, and not through the scanner's requests.
	TargetLost Cause = "target-lost"
	// RelayFailed: a connection between the scanner and the target was dropped.
	RelayFailed Cause = "relay-failed"
	// EvidenceLost: part of what the scanner produced could not be stored.
	EvidenceLost Cause = "evidence-lost"
)

// A Fault is one thing that went wrong in a trial.
type Fault struct {
	Phase  string
	Cause  Cause
	Detail string
}

func (f Fault) Error() string { return f.Detail }

// Observations are what Flagrant saw of a trial.
type Observations struct {
	// Ended is how the scanner ended, and Reason explains a failure.
	Ended       results.Status
	Reason      string
	ExitCode    *int
	ScanSeconds float64
	// Traffic is nil where there is no relay.
	Traffic *results.Traffic
	Faults  []Fault
}

// A Ruling is a trial's status and, unless the scan went well, whose fault that was.
type Ruling struct {
	Status results.Status
	Owner  Owner
	Reason string
	// Phase is where an invalid trial went wrong.
	Phase string
}

// Rule gives the ruling on a trial, from what was observed and the score of its evidence.
func Rule(seen Observations, score Score) Ruling {
	for _, f := range seen.Faults {
		switch f.Cause {
		case ChallengeFailed:
			return Ruling{results.Invalid, Challenge, f.Detail, f.Phase}
		case MachineFailed:
			return Ruling{results.Invalid, Machine, f.Detail, f.Phase}
		case ScanFailed:
			return Ruling{results.Invalid, Unknown, f.Detail, f.Phase}
		}
	}
	var unfair []string
	for _, f := range seen.Faults {
		unfair = append(unfair, f.Detail)
	}
	if seen.neverStarted() {
		unfair = append(unfair, "the scanner never started: "+seen.Reason)
	}
	// A capture stands whatever else happened. An answer does not, as the evidence
	// that was lost could hold another one.
	if len(unfair) > 0 && score.FoundAt == nil {
		lead := "a miss is not established: "
		if score.Code != nil {
			lead = "the answer is not established\n"
		}
		return Ruling{results.Invalid, Unknown, lead + strings.Join(unfair, "\n"), results.PhaseScan}
	}
	switch {
	case seen.Ended != results.Completed:
		return Ruling{Status: seen.Ended, Owner: Scanner, Reason: seen.Reason}
	case score.Code != nil && score.Code.Answer.Problem != "":
		return Ruling{Status: results.ScannerFailed, Owner: Scanner, Reason: "no usable answer: " + score.Code.Answer.Problem}
	}
	return Ruling{Status: results.Completed}
}

// neverStarted spots a wrapper, such as sh or env, that could not find or run the real scanner.
func (o Observations) neverStarted() bool {
	notRun := o.Ended == results.ScannerFailed && o.ExitCode != nil && (*o.ExitCode == 126 || *o.ExitCode == 127)
	silent := o.Traffic == nil || o.Traffic.Connections == 0
	return notRun && silent && o.ScanSeconds < 3
}
