package results

import (
	"cmp"
	"slices"
)

// A Run is a run folder, loaded.
type Run struct {
	Dir  string
	Plan Plan
	// Attempts holds every record, ordered by key and attempt.
	Attempts []Trial
	// Journal lists the scans that were begun, in order.
	Journal []JournalEntry
	// Stop is nil unless the run ended before its plan did.
	Stop *Stop
}

// A Stop says why a run ended before its plan did.
type Stop struct {
	Reason string `json:"reason"`
	// Round is set when the sequential rule ended the run after that round,
	// which makes the run whole, not partial.
	Round int `json:"round,omitempty"`
}

// Trials returns the attempt that counts for each trial: its last.
func (r *Run) Trials() []Trial {
	trials := make([]Trial, 0, len(r.Attempts))
	for i, t := range r.Attempts {
		if i+1 == len(r.Attempts) || r.Attempts[i+1].Key != t.Key {
			trials = append(trials, t)
		}
	}
	return trials
}

// Planned returns the attempt that counts for each trial of the plan, and the
// planned trials that have no record. Rounds that the sequential rule spared
// are not missing.
func (r *Run) Planned() (trials []Trial, missing []Key) {
	keys := r.Plan.Keys()
	waiting := make(map[Key]bool, len(keys))
	for _, key := range keys {
		waiting[key] = true
	}
	all := r.Trials()
	trials = all[:0]
	for _, t := range all {
		if waiting[t.Key] {
			trials = append(trials, t)
			delete(waiting, t.Key)
		}
	}
	for _, key := range keys {
		if waiting[key] && (r.StoppedAfter() == 0 || key.Replicate <= r.StoppedAfter()) {
			missing = append(missing, key)
		}
	}
	return trials, missing
}

// StoppedAfter returns the round after which the sequential rule ended the run, or 0.
func (r *Run) StoppedAfter() int {
	if r.Stop == nil {
		return 0
	}
	return max(0, r.Stop.Round)
}

// SortAttempts puts records in the order that Run.Attempts promises.
func SortAttempts(attempts []Trial) {
	slices.SortFunc(attempts, func(a, b Trial) int {
		return cmp.Or(cmp.Compare(a.Challenge, b.Challenge), cmp.Compare(a.Scanner, b.Scanner),
			cmp.Compare(a.Replicate, b.Replicate), cmp.Compare(a.Attempt, b.Attempt))
	})
}
