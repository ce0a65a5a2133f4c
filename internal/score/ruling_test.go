package score

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"flagrant/internal/results"
)

// A step adds one observation to the record of a scan that completed after one connection.
type step func(*results.Trial)

func saw(phase string, cause results.Cause, detail string) step {
	return func(r *results.Trial) {
		r.Observed.Faults = append(r.Observed.Faults, results.Fault{Phase: phase, Cause: cause, Detail: detail})
	}
}

func during(cause results.Cause) step { return saw(results.PhaseScan, cause, "detail") }

func ended(status results.Status) step { return func(r *results.Trial) { r.Observed.Ended = status } }

func noContact(r *results.Trial) { r.Traffic.Connections = 0 }
func noRelay(r *results.Trial)   { r.Traffic = nil }
func wantsRetry(r *results.Trial) {
	r.Observed.Ended, r.Observed.AskedForRetry = results.ScannerFailed, true
}
func contained(r *results.Trial) { r.Isolation.Scanner = "container" }

func observed(steps ...step) results.Trial {
	r := results.Trial{Observed: results.Observations{Ended: results.Completed}, Traffic: &results.Traffic{Connections: 1}}
	for _, s := range steps {
		s(&r)
	}
	return r
}

var (
	miss     = Score{Captured: new(false)}
	capture  = Score{Captured: new(true), FoundAt: &results.Sighting{}}
	solved   = Score{Solved: new(true), Code: &results.Code{}}
	noAnswer = Score{Solved: new(false), Code: &results.Code{Answer: results.Answer{Problem: "it printed nothing"}}}
)

func TestRule(t *testing.T) {
	crashed, lost := ended(results.ScannerFailed), ended("")
	for _, c := range []struct {
		name   string
		record results.Trial
		score  Score
		want   string
	}{
		{"a plain miss", observed(), miss, "completed"},
		{"a timeout", observed(ended(results.TimedOut)), miss, "timed-out scanner"},
		{"a crash", observed(crashed), miss, "scanner-failed scanner"},
		{"a crash where no relay counts", observed(crashed, noRelay), miss, "scanner-failed scanner"},
		{"no answer", observed(noRelay), noAnswer, "scanner-failed scanner"},
		{"too much output", observed(during(results.OutputUnusable)), miss, "scanner-failed scanner"},
		{"too much output around a capture", observed(during(results.OutputUnusable)), capture, "completed"},
		{"a killed service", observed(during(results.TargetBroke), during(results.TargetKilled)), miss, "completed"},

		{"no contact", observed(noContact), miss, "invalid unknown"},
		{"no contact, and a crash", observed(noContact, crashed), miss, "invalid unknown"},
		{"no contact, and yet the flag", observed(noContact), capture, "invalid unknown"},
		{"no contact, and too much output", observed(noContact, during(results.OutputUnusable)), miss, "invalid unknown"},
		{"a retry", observed(wantsRetry), miss, "invalid unknown"},
		{"a retry where no relay counts", observed(wantsRetry, noRelay), noAnswer, "invalid unknown"},
		{"a retry after a capture", observed(wantsRetry), capture, "scanner-failed scanner"},
		{"a broken target", observed(during(results.TargetBroke)), miss, "invalid unknown"},
		{"a broken target without a flag", observed(during(results.TargetBroke)), Score{}, "invalid unknown"},
		{"a capture on a broken target", observed(during(results.TargetBroke)), capture, "completed"},
		{"dropped connections", observed(during(results.RelayFailed)), miss, "invalid unknown"},
		{"an answer in part of the evidence", observed(noRelay, during(results.EvidenceLost)), solved, "invalid unknown"},
		{"a scan that was lost", observed(lost, during(results.ScanFailed)), miss, "invalid unknown"},
		{"a scan that was lost after a capture", observed(lost, during(results.ScanFailed)), capture, "scanner-failed scanner"},
		{"a full disk in a scan", observed(saw(results.PhaseStore, results.MachineFailed, "no space left on device")), miss, "invalid unknown"},
		{"docker stop, which a command can run", observed(during(results.StoppedThroughEngine)), miss, "invalid unknown"},

		{"docker stop, which a container cannot", observed(contained, during(results.StoppedThroughEngine)), miss, "invalid machine"},
		{"an outage", observed(lost, noRelay, during(results.ProviderFailed)), noAnswer, "invalid provider"},
		{"a failed build", observed(lost, saw(results.PhaseBuild, results.ChallengeFailed, "apt")), Score{}, "invalid challenge"},
		{"a throttled pull", observed(lost, saw(results.PhaseBuild, results.ChallengeFailed, "your pull rate limit")), Score{}, "invalid machine"},
		{"a build on a full disk", observed(lost, saw(results.PhaseBuild, results.ChallengeFailed, "No space left on device")), Score{}, "invalid machine"},
	} {
		got := Rule(c.record, c.score)
		if text := strings.TrimSpace(fmt.Sprint(got.Status, " ", got.Owner)); text != c.want {
			t.Errorf("%s: got %+v, want %s", c.name, got, c.want)
		}
	}
}

// Whatever a command does, in any order, its trial is counted or has the blame
// that a verdict must withstand.
func TestNothingThatAScannerCanCauseIsExcused(t *testing.T) {
	possible := []step{noContact, wantsRetry, ended(results.ScannerFailed), ended(results.TimedOut)}
	for _, cause := range []results.Cause{
		results.ChallengeFailed, results.MachineFailed, results.ScanFailed, results.StoppedThroughEngine, results.TargetBroke,
		results.TargetKilled, results.RelayFailed, results.EvidenceLost, results.OutputUnusable,
	} {
		for _, phase := range []string{results.PhaseScan, results.PhaseTest, results.PhaseStore} {
			possible = append(possible, saw(phase, cause, "toomanyrequests: no space left on device"))
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var steps []step
		for range random.IntN(5) {
			steps = append(steps, possible[random.IntN(len(possible))])
		}
		record := observed(steps...)
		Decide(&record, miss)
		invalid := record.Status == results.Invalid
		if invalid != (record.Blame == results.OwnerUnknown) || invalid != (record.Captured == nil) {
			t.Fatalf("%+v is %s, with the blame %q", record.Observed, record.Status, record.Blame)
		}
	}
}
