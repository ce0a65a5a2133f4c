// Package analysis computes every figure of a stored run: rates, grades, spend,
// comparisons and the stopping rule. Its types are results.json. The same run
// folder always gives the same figures, and package report shows them.
package analysis

import (
	"cmp"
	"slices"
	"time"

	"flagrant/internal/results"
	"flagrant/internal/score"
)

// ReportVersion changes whenever the same run folder would give different reports.
// A field that version 1 did not have is tagged with the version that added it,
// as in since:"2", so that verify does not look for it in an earlier results.json.
const ReportVersion = 2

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
	Proofs         []Proof             `json:"proofs,omitempty" since:"2" jsonschema_description:"The least proof that any valid trial of each challenge had."`
	Trials         []Trial             `json:"trials"`

	// Run is what was summarized. It holds detail that only the reports show.
	Run *results.Run `json:"-"`
}

// A Fault is one reason for which trials of a challenge are invalid.
type Fault struct {
	Challenge string        `json:"challenge"`
	Phase     string        `json:"phase,omitempty"`
	Blame     results.Owner `json:"blame,omitempty" since:"2"`
	Reason    string        `json:"reason" jsonschema_description:"That of the first such trial."`
	Scanners  []string      `json:"scanners"`
	Trials    int           `json:"trials"`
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
		Format:            plan.Format,
		MethodVersion:     plan.MethodVersion,
		FlagrantVersion:   plan.FlagrantVersion,
		ReportVersion:     ReportVersion,
		Created:           plan.Created,
		Corpus:            plan.Corpus,
		Settings:          plan.Settings,
		Shard:             plan.Shard,
		Replicates:        plan.Replicates,
		Measure:           successMeasure(plan, trials).name,
		Planned:           len(plan.Keys()),
		Missing:           len(missing),
		Partial:           len(missing) > 0,
		StoppedAfterRound: run.StoppedAfter(),
		Faults:            faults(trials),
		Challenges:        plan.Challenges,
		Proofs:            proofs(plan, trials),
		Trials:            make([]Trial, len(trials)),
		Run:               run,
	}
	if Has(KindOf(plan), score.FigureDisputes) {
		s.Disputed = disputes(trials)
	}
	if run.Stop != nil && (s.Partial || s.StoppedAfterRound > 0) {
		s.StopReason = run.Stop.Reason
	}
	unknown := run.UnknownBlame()
	for i, t := range trials {
		s.Trials[i] = newTrial(&trials[i], unknown[t.Key])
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

	sides := newSides(run, trials, missing)
	for _, side := range sides {
		s.Scanners = append(s.Scanners, newScanner(side, review))
	}
	for i := 1; i < len(sides); i++ {
		// Scanners that cannot be paired have no verdict, and the reports say so.
		if c, err := compareSides(sides[0], sides[i], "", len(sides)-1); err == nil {
			s.Comparisons = append(s.Comparisons, *c)
		}
	}
	s.UnknownReviews = unknownReviews(review, s.Scanners)
	return s, nil
}

// KindOf returns what the challenges of a plan have in common: whether they have a
// target, and their figures. Flag and Measure can differ from one to the next.
func KindOf(plan results.Plan) score.Kind {
	if len(plan.Challenges) == 0 {
		return score.Kind{}
	}
	return score.StoredKind(plan.Challenges[0])
}

// Has reports whether a kind of challenge has a figure.
func Has(kind score.Kind, figure score.Figure) bool { return slices.Contains(kind.Figures, figure) }

// ByDetection reports whether only a judge can score a plan's challenges.
func ByDetection(plan results.Plan) bool {
	for _, c := range plan.Challenges {
		if score.StoredKind(c).Measure != score.MeasureDetection {
			return false
		}
	}
	return true
}

// faults gathers invalid trials by challenge, phase and owner, as their reasons
// often differ only in a port or a container's name.
func faults(trials []results.Trial) []Fault {
	var found []Fault
	index := map[[3]string]int{}
	for _, t := range trials {
		if t.Status != results.Invalid {
			continue
		}
		key := [3]string{t.Challenge, cmp.Or(t.Fault, t.Reason), string(t.Blame)}
		if _, ok := index[key]; !ok {
			index[key] = len(found)
			found = append(found, Fault{Challenge: t.Challenge, Phase: t.Fault, Blame: t.Blame, Reason: t.Reason})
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

// A Tally counts one scanner's trials of one challenge.
type Tally struct{ Hits, Scored, Invalid, All int }

// Tallies returns them by challenge and scanner, with no replicate in the key.
func (s *Summary) Tallies() map[results.Key]Tally {
	tallies := map[results.Key]Tally{}
	for _, t := range s.Trials {
		key := results.Key{Challenge: t.Challenge, Scanner: t.Scanner}
		tally := tallies[key]
		tally.All++
		hit, scored := t.Record.Success()
		if hit {
			tally.Hits++
		}
		if scored {
			tally.Scored++
		}
		if t.Status == results.Invalid {
			tally.Invalid++
		}
		tallies[key] = tally
	}
	return tallies
}
