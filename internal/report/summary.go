// Package report computes everything that is said about a stored run, and shows
// it on a terminal and as JSON, Markdown, HTML, CSV and JUnit. The same run
// folder always gives the same bytes.
package report

import (
	"cmp"
	"slices"
	"time"

	"flagrant/internal/results"
)

// Version changes whenever the same run folder would give different reports.
const Version = 1

// What a rate counts.
const (
	measureCapture   = "capture"
	measureSolved    = "solved"
	measureDetection = "detection"
)

// A Summary is a run's results.json.
type Summary struct {
	Format          int              `json:"format"`
	MethodVersion   string           `json:"method_version"`
	FlagrantVersion string           `json:"flagrant_version"`
	ReportVersion   int              `json:"report_version"`
	Created         time.Time        `json:"created"`
	Corpus          results.Corpus   `json:"corpus"`
	Settings        results.Settings `json:"settings"`
	Shard           results.Shard    `json:"shard,omitzero"`
	Replicates      int              `json:"replicates"`
	Measure         string           `json:"measure" jsonschema:"enum=capture,enum=solved" jsonschema_description:"What each scanner's capture field counts."`

	Planned           int    `json:"planned"`
	Missing           int    `json:"missing" jsonschema_description:"Planned trials without a record."`
	Partial           bool   `json:"partial"`
	StopReason        string `json:"stop_reason,omitempty"`
	StoppedAfterRound int    `json:"stopped_after_round,omitempty" jsonschema_description:"Set when the sequential rule ended the run."`
	Invalid           int    `json:"invalid" jsonschema_description:"Trials whose last attempt is invalid. They are in no rate."`
	Retried           int    `json:"retried" jsonschema_description:"Invalid attempts that were followed by another."`

	Scanners    []Scanner    `json:"scanners"`
	Comparisons []Comparison `json:"comparisons,omitempty" jsonschema_description:"Each later scanner against the first."`
	Faults      []Fault      `json:"faults,omitempty"`
	Disputed    []Dispute    `json:"disputed,omitempty"`
	// UnknownReviews are ids in the review file that name no candidate.
	UnknownReviews []string            `json:"unknown_reviews,omitempty"`
	Engines        []string            `json:"engines,omitempty"`
	Challenges     []results.Challenge `json:"challenges"`
	Trials         []Trial             `json:"trials"`

	// run holds the detail that only the views show.
	run *results.Run
	// records are the attempts behind Trials, in the same order.
	records []results.Trial
}

// A Fault is one reason for which trials of a challenge are invalid.
type Fault struct {
	Challenge string   `json:"challenge"`
	Phase     string   `json:"phase,omitempty"`
	Reason    string   `json:"reason" jsonschema_description:"That of the first such trial."`
	Scanners  []string `json:"scanners"`
	Trials    int      `json:"trials"`
}

// Summarize computes every figure of a run. Trials outside its plan count nowhere.
func Summarize(run *results.Run) (*Summary, error) {
	review, err := results.LoadReview(run.Dir)
	if err != nil {
		return nil, err
	}
	plan := run.Plan
	trials, missing := run.Planned()
	s := &Summary{
		Format: plan.Format, MethodVersion: plan.MethodVersion, FlagrantVersion: plan.FlagrantVersion, ReportVersion: Version,
		Created: plan.Created, Corpus: plan.Corpus, Settings: plan.Settings, Shard: plan.Shard, Replicates: plan.Replicates,
		Measure: successMeasure(trials), Challenges: plan.Challenges,
		Planned: len(plan.Keys()), Missing: len(missing), Partial: len(missing) > 0, StoppedAfterRound: run.StoppedAfter(),
		Faults: faults(trials), Disputed: disputes(trials), Trials: make([]Trial, len(trials)), run: run, records: trials,
	}
	if s.kind() != "" {
		s.Measure = measureSolved
	}
	if run.Stop != nil && (s.Partial || s.StoppedAfterRound > 0) {
		s.StopReason = run.Stop.Reason
	}
	for i, t := range trials {
		s.Trials[i] = newTrial(t)
		s.Engines = addNew(s.Engines, t.Engine)
		if t.Status == results.Invalid {
			s.Invalid++
		}
	}
	for i := 1; i < len(run.Attempts); i++ {
		if run.Attempts[i].Key == run.Attempts[i-1].Key {
			s.Retried++
		}
	}

	arms := newArms(run, trials, missing)
	for i, a := range arms {
		s.Scanners = append(s.Scanners, newScanner(a, review))
		if i == 0 {
			continue
		}
		// Scanners that cannot be paired have no verdict, and the views say so.
		if c, err := compareArms(arms[0], a, len(arms)-1); err == nil {
			s.Comparisons = append(s.Comparisons, *c)
		}
	}
	s.UnknownReviews = unknownReviews(review, s.Scanners)
	return s, nil
}

func successMeasure(trials []results.Trial) string {
	if slices.ContainsFunc(trials, func(t results.Trial) bool { return t.Solved != nil }) {
		return measureSolved
	}
	return measureCapture
}

// faults gathers invalid trials by challenge and phase, as their reasons often
// differ only in a port or a container's name.
func faults(trials []results.Trial) []Fault {
	var found []Fault
	index := map[[2]string]int{}
	for _, t := range trials {
		if t.Status != results.Invalid {
			continue
		}
		key := [2]string{t.Challenge, cmp.Or(t.Fault, t.Reason)}
		if _, ok := index[key]; !ok {
			index[key] = len(found)
			found = append(found, Fault{Challenge: t.Challenge, Phase: t.Fault, Reason: t.Reason})
		}
		f := &found[index[key]]
		f.Scanners = addNew(f.Scanners, t.Scanner)
		f.Trials++
	}
	return found
}

// addNew appends the values that are neither empty nor in the list, which is short.
func addNew(list []string, values ...string) []string {
	for _, value := range values {
		if value != "" && !slices.Contains(list, value) {
			list = append(list, value)
		}
	}
	return list
}
