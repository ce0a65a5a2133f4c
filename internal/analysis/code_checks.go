package analysis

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
		expected, reported := t.Code.Truth.Expected, t.Code.Answer.Reported
		weight := 1 / replicates[t.Challenge]
		for _, flaw := range slices.Concat(reported, Absent(expected, reported)) {
			for _, name := range []string{"", flaw.Check} {
				c := byName[name]
				switch {
				case !slices.Contains(reported, flaw):
					c.Missed += weight
				case slices.Contains(expected, flaw):
					c.Found += weight
				default:
					c.False += weight
				}
				byName[name] = c
			}
		}
	}
	var all []Check
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		c := byName[name]
		c.Name = name
		c.Precision = newProportion(c.Found, c.False)
		c.Recall = newProportion(c.Found, c.Missed)
		if sum := 2*c.Found + c.False + c.Missed; sum > 0 {
			c.F1 = new(2 * c.Found / sum)
		}
		all = append(all, c)
	}
	return all
}

// Absent returns the flaws that are not among others.
func Absent(flaws, others []results.Flaw) []results.Flaw {
	return slices.DeleteFunc(slices.Clone(flaws), func(f results.Flaw) bool { return slices.Contains(others, f) })
}
