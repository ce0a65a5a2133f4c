package report

import (
	"maps"
	"slices"
	"strings"

	"flagrant/internal/results"
	"flagrant/internal/stats"
)

// A Check holds the figures of exact (check, rule, file) matches. Its counts
// are those of one round: each case's are the mean of its replicates.
type Check struct {
	Name      string     `json:"name,omitempty"`
	Found     float64    `json:"true_positives"`
	False     float64    `json:"false_positives"`
	Missed    float64    `json:"false_negatives"`
	Precision Proportion `json:"precision"`
	Recall    Proportion `json:"recall"`
	F1        *float64   `json:"f1" jsonschema:"nullable" jsonschema_description:"It is no proportion, and so has no interval."`
}

// A Proportion has its Wilson interval. Its figures are null when N is 0.
type Proportion struct {
	Rate *float64 `json:"rate" jsonschema:"nullable"`
	Low  *float64 `json:"low" jsonschema:"nullable"`
	High *float64 `json:"high" jsonschema:"nullable"`
	N    float64  `json:"n"`
}

func newProportion(hits, misses float64) Proportion {
	if hits+misses == 0 {
		return Proportion{}
	}
	e := stats.Wilson(hits/(hits+misses), hits+misses, stats.Level)
	return Proportion{&e.Rate, &e.Low, &e.High, e.N}
}

func (p Proportion) asRate() Rate { return Rate{Rate: p.Rate, Low: p.Low, High: p.High} }

// checks returns all checks together, and then each. Replicates repeat the same
// flaws, so they must not narrow an interval.
func checks(trials []results.Trial) []Check {
	replicates := map[string]float64{}
	for _, t := range trials {
		replicates[t.Challenge]++
	}
	byName := map[string]Check{"": {}}
	for _, rule := range trials[0].Code.Truth.Rules {
		name, _, _ := strings.Cut(rule, "/")
		byName[name] = Check{}
	}
	for _, t := range trials {
		count := func(flaw results.Flaw, expected, reported bool) {
			for _, name := range []string{"", flaw.Check} {
				c, weight := byName[name], 1/replicates[t.Challenge]
				c.Found += weight * float64(one(expected && reported))
				c.False += weight * float64(one(!expected))
				c.Missed += weight * float64(one(!reported))
				byName[name] = c
			}
		}
		for _, flaw := range t.Code.Answer.Reported {
			count(flaw, slices.Contains(t.Code.Truth.Expected, flaw), true)
		}
		for _, flaw := range absent(t.Code.Truth.Expected, t.Code.Answer.Reported) {
			count(flaw, true, false)
		}
	}
	var all []Check
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		c := byName[name]
		c.Name, c.Precision, c.Recall = name, newProportion(c.Found, c.False), newProportion(c.Found, c.Missed)
		if sum := 2*c.Found + c.False + c.Missed; sum > 0 {
			c.F1 = new(2 * c.Found / sum)
		}
		all = append(all, c)
	}
	return all
}

// absent returns the flaws that are not among others.
func absent(flaws, others []results.Flaw) []results.Flaw {
	return slices.DeleteFunc(slices.Clone(flaws), func(f results.Flaw) bool { return slices.Contains(others, f) })
}
