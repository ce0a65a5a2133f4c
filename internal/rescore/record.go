package rescore

import (
	"slices"
	"strings"

	"flagrant/internal/results"
	"flagrant/internal/score"
)

// Truths returns the right answer to each code challenge of which a run has a valid trial.
func Truths(run *results.Run) map[string]results.Truth {
	truths := map[string]results.Truth{}
	for _, t := range run.Attempts {
		if t.Code != nil {
			truths[t.Challenge] = t.Code.Truth
		}
	}
	return truths
}

// Record returns an attempt as today's method scores it. It writes nothing.
func Record(run *results.Run, record results.Trial, truths map[string]results.Truth) (results.Trial, error) {
	challenge, scanner := run.Plan.Stamps(record.Key)
	if record.Observed.Ended == "" && len(record.Observed.Faults) == 0 {
		// An invalid trial does not hold its challenge's truth, so it can be scored only with another's.
		// One of a fix task cannot be scored at all unless its patch was tested.
		kind := score.StoredKind(challenge)
		truth, known := truths[record.Challenge]
		observed := !kind.Containers || record.Seconds(results.PhaseTest) > 0
		record.Observed = observations(record, kind.Target || known && observed)
		if known && record.Observed.Ended != "" {
			record.Code = &results.Code{Truth: truth}
		}
	}
	return score.Again(run.TrialDir(record), record, challenge, scanner)
}

// scannersOwnDoing holds parts of the reasons that records of method 1 give for
// invalid trials which the scanner brought about itself.
var scannersOwnDoing = []string{
	"killed under Flagrant's default limit", "the evidence is over the limit", "path too long to store",
	"some evidence could not be read", "established: the scanner never started", "established\nthe scanner never started",
	"supervisor died", "stopped from outside before its time",
}

// observations reads what was observed out of a record of method 1, which holds it only as its status and its reasons.
func observations(r results.Trial, scorable bool) results.Observations {
	seen := results.Observations{Ended: r.Status, Reason: r.Reason, AskedForRetry: r.ExitCode != nil && *r.ExitCode == 75}
	saw := func(phase string, cause results.Cause, detail string) {
		seen.Faults = append(seen.Faults, results.Fault{Phase: phase, Cause: cause, Detail: detail})
	}
	for _, death := range r.TargetDeaths {
		cause := results.TargetBroke
		if strings.HasSuffix(death, "code 137") || strings.HasSuffix(death, "killed and restarted") {
			cause = results.TargetKilled
		}
		saw(results.PhaseScan, cause, "the target broke during the scan: "+death)
	}
	ownDoing := slices.ContainsFunc(scannersOwnDoing, func(part string) bool { return strings.Contains(r.Reason, part) })
	onlyKilled := len(seen.Faults) > 0 && seen.Faults[0].Cause == results.TargetKilled
	switch {
	case r.Status != results.Invalid:
		if strings.HasPrefix(r.Reason, "no usable answer: ") {
			seen.Ended, seen.Reason = results.Completed, ""
		}
		seen.AskedForRetry = seen.AskedForRetry && r.Status == results.ScannerFailed
		return seen
	case r.Fault == results.PhaseScan && scorable && (ownDoing || onlyKilled):
		seen.Ended = results.ScannerFailed
		return seen
	case r.Fault == results.PhaseScan && r.Isolation.Scanner == "model":
		saw(r.Fault, results.ProviderFailed, r.Reason)
	case r.Fault == results.PhaseScan && !r.Scanned():
		saw(results.PhaseStart, results.ChallengeFailed, r.Reason)
	default:
		saw(r.Fault, results.ChallengeFailed, r.Reason)
	}
	seen.Ended, seen.Reason = "", ""
	return seen
}
