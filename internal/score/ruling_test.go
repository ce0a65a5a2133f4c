package score

import (
	"testing"

	"flagrant/internal/results"
)

func TestRule(t *testing.T) {
	var (
		miss     = Score{Captured: new(false)}
		capture  = Score{Captured: new(true), FoundAt: &results.Sighting{}}
		solved   = Score{Solved: new(true), Code: &results.Code{}}
		noAnswer = Score{Solved: new(false), Code: &results.Code{Answer: results.Answer{Problem: "it printed nothing"}}}
	)
	completed := func(causes ...Cause) Observations {
		seen := Observations{Ended: results.Completed}
		for _, cause := range causes {
			seen.Faults = append(seen.Faults, Fault{results.PhaseScan, cause, "detail"})
		}
		return seen
	}
	exited := func(code int, connections int64) Observations {
		return Observations{Ended: results.ScannerFailed, ExitCode: &code, Traffic: &results.Traffic{Connections: connections}}
	}
	for _, c := range []struct {
		name   string
		seen   Observations
		score  Score
		status results.Status
		owner  Owner
	}{
		{"a plain miss", completed(), miss, results.Completed, ""},
		{"a timeout", Observations{Ended: results.TimedOut}, miss, results.TimedOut, Scanner},
		{"a crash", exited(1, 1), miss, results.ScannerFailed, Scanner},
		{"a missing program", exited(127, 0), miss, results.Invalid, Unknown},
		{"a missing program after a request", exited(127, 1), miss, results.ScannerFailed, Scanner},
		{"no answer", completed(), noAnswer, results.ScannerFailed, Scanner},
		{"a broken challenge", completed(ChallengeFailed), Score{}, results.Invalid, Challenge},
		{"a broken machine", completed(TargetLost, MachineFailed), capture, results.Invalid, Machine},
		{"a scanner that could not be run", completed(ScanFailed), Score{}, results.Invalid, Unknown},
		{"a miss on a lost target", completed(TargetLost), miss, results.Invalid, Unknown},
		{"a capture on a lost target", completed(TargetLost, RelayFailed), capture, results.Completed, ""},
		{"an answer in part of the evidence", completed(EvidenceLost), solved, results.Invalid, Unknown},
	} {
		if got := Rule(c.seen, c.score); got.Status != c.status || got.Owner != c.owner {
			t.Errorf("%s: got %+v, want %s and the owner %q", c.name, got, c.status, c.owner)
		}
	}
}
