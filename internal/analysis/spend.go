package analysis

import (
	"slices"

	"flagrant/internal/results"
)

// Spend is what a scanner's trials took. A figure that was not measured is null.
type Spend struct {
	ScanSeconds       float64  `json:"scan_seconds" jsonschema_description:"Over valid trials."`
	MedianSeconds     *float64 `json:"median_seconds" jsonschema:"nullable"`
	SecondsPerCapture *float64 `json:"seconds_per_capture" jsonschema:"nullable" jsonschema_description:"The time of captures and misses, per capture."`
	CostUSD           *float64 `json:"cost_usd" jsonschema:"nullable" jsonschema_description:"As the scanner reported it, invalid attempts included. A lower bound if uncosted_attempts is not 0."`
	ScannedAttempts   int      `json:"scanned_attempts" since:"2"`
	UncostedAttempts  int      `json:"uncosted_attempts" since:"2" jsonschema_description:"Scanned attempts whose cost is unknown. A scanner without a model has none."`
	CostedTrials      int      `json:"costed_trials" jsonschema_description:"The valid trials that reported a cost."`
	CostPerTrial      *float64 `json:"cost_per_trial" jsonschema:"nullable"`
	CostPerCapture    *float64 `json:"cost_per_capture" jsonschema:"nullable"`
	InputTokens       *int64   `json:"input_tokens" jsonschema:"nullable"`
	OutputTokens      *int64   `json:"output_tokens" jsonschema:"nullable"`
}

func newSpend(side side) Spend {
	var s Spend
	for _, t := range side.run.Attempts {
		if t.Scanner == side.scanner.Name {
			s.countAttempt(t, side.scanner)
			addMeasured(&s.CostUSD, t.Usage.CostUSD)
			addMeasured(&s.InputTokens, t.Usage.InputTokens)
			addMeasured(&s.OutputTokens, t.Usage.OutputTokens)
		}
	}
	// A scan that left no record may have cost money too.
	for _, lost := range slices.Concat(side.run.CutOff(), side.run.Deleted()) {
		if lost.Scanner == side.scanner.Name {
			s.countAttempt(results.Trial{Timeline: []results.Phase{{Name: results.PhaseScan}}}, side.scanner)
		}
	}
	var times []float64
	var cost, scoredCost, scoredSeconds float64
	var captures, costedCaptures int
	for _, t := range side.trials {
		if t.Status == results.Invalid {
			continue
		}
		hit, scored := t.Success()
		seconds := t.Seconds(results.PhaseScan)
		times = append(times, seconds)
		s.ScanSeconds += seconds
		if scored {
			scoredSeconds += seconds
		}
		if hit {
			captures++
		}
		if t.Usage.CostUSD == nil {
			continue
		}
		s.CostedTrials++
		cost += *t.Usage.CostUSD
		if scored {
			scoredCost += *t.Usage.CostUSD
		}
		if hit {
			costedCaptures++
		}
	}
	if n := len(times); n > 0 {
		slices.Sort(times)
		s.MedianSeconds = new((times[(n-1)/2] + times[n/2]) / 2)
	}
	s.SecondsPerCapture = per(scoredSeconds, captures)
	// The trials that lack a cost are often the longest, so a mean of the others would
	// mislead. The published figures of an earlier method must still verify.
	if s.CostedTrials == len(times) || ofEarlierMethod(side.run.Plan) {
		s.CostPerTrial = per(cost, s.CostedTrials)
		s.CostPerCapture = per(scoredCost, costedCaptures)
	}
	return s
}

func (s *Spend) countAttempt(t results.Trial, scanner results.Scanner) {
	if t.Scanned() {
		s.ScannedAttempts++
	}
	if t.CostUnknown(scanner) {
		s.UncostedAttempts++
	}
}

func addMeasured[T int64 | float64](sum **T, value *T) {
	if value == nil {
		return
	}
	if *sum == nil {
		*sum = new(T)
	}
	**sum += *value
}

// per is nil when there is nothing to divide by.
func per(total float64, count int) *float64 {
	if count == 0 {
		return nil
	}
	return new(total / float64(count))
}
