package analysis

import (
	"slices"

	"flagrant/internal/results"
	"flagrant/internal/stats"
)

// A Rate is a mean over challenges, with its 95% interval. Its figures are null
// when nothing was measured.
type Rate struct {
	Rate       *float64 `json:"rate" jsonschema:"nullable"`
	Low        *float64 `json:"low" jsonschema:"nullable"`
	High       *float64 `json:"high" jsonschema:"nullable"`
	Challenges int      `json:"challenges"`
	Trials     int      `json:"trials" jsonschema_description:"Valid trials; for detections, verdicts on entries."`
	Hits       int      `json:"hits"`
	Units      int      `json:"units" jsonschema_description:"The independent units that the rate is a mean of."`
	OneGroup   bool     `json:"one_group,omitempty" jsonschema_description:"The interval is about one challenge or one group only."`
	EffectiveN float64  `json:"n_eff" jsonschema_description:"The sample size of the Wilson interval."`
}

// An item is what is replicated: a challenge, or one entry of its ground truth.
type item struct{ challenge, entry string }

// An outcome is one measured hit or miss.
type outcome struct {
	item
	replicate int
	hit       bool
}

// A counting is one way to turn a scanner's trials into hits and misses. Every
// rate and every verdict is computed from one.
type counting func([]results.Trial) []outcome

// byTrial returns the counting in which each measured trial is one outcome.
func byTrial(result func(results.Trial) (hit, measured bool)) counting {
	return func(trials []results.Trial) []outcome {
		outcomes := make([]outcome, 0, len(trials))
		for _, t := range trials {
			if hit, measured := result(t); measured {
				outcomes = append(outcomes, outcome{item{challenge: t.Challenge}, t.Replicate, hit})
			}
		}
		return outcomes
	}
}

// successes counts captures, or solutions.
var successes = byTrial(results.Trial.Success)

// reportedFlags counts the captures whose flag is in a finding or in the answer file.
var reportedFlags = byTrial(func(t results.Trial) (hit, measured bool) {
	return isTrue(t.Reported), t.Reported != nil && t.Status != results.Invalid
})

// detections counts a judge's verdicts on the weaknesses that a target has, and
// falseAlarms those on the weaknesses that it is known not to have.
var detections, falseAlarms = byEntry(false), byEntry(true)

// byEntry returns the counting in which each verdict on an entry of the ground truth is one outcome.
func byEntry(absent bool) counting {
	return func(trials []results.Trial) []outcome {
		var outcomes []outcome
		for _, t := range trials {
			for _, entry := range GradedEntries(t) {
				if entry.Detected != nil && entry.Absent == absent {
					outcomes = append(outcomes, outcome{item{t.Challenge, entry.ID}, t.Replicate, *entry.Detected})
				}
			}
		}
		return outcomes
	}
}

// A tally counts the outcomes of one item.
type tally struct {
	item
	stats.Count
}

// tallies keeps the order in which items first appear.
func tallies(outcomes []outcome) []tally {
	var counted []tally
	index := map[item]int{}
	for _, o := range outcomes {
		if _, ok := index[o.item]; !ok {
			index[o.item] = len(counted)
			counted = append(counted, tally{item: o.item})
		}
		c := &counted[index[o.item]]
		c.Trials++
		if o.hit {
			c.Hits++
		}
	}
	return counted
}

// A catalogue holds a plan's challenges by id.
type catalogue map[string]results.Challenge

func newCatalogue(challenges []results.Challenge) catalogue {
	c := make(catalogue, len(challenges))
	for _, challenge := range challenges {
		c[challenge.ID] = challenge
	}
	return c
}

// unitOf names a tally's group or, without one, its challenge.
func (c catalogue) unitOf(t tally) [2]string {
	if group := c[t.challenge].Group; group != "" {
		return [2]string{group, ""}
	}
	return [2]string{"", t.challenge}
}

// units gathers tallies by unitOf. If they all fall in one unit, the interval can
// only be about that unit, and each of its items becomes a unit instead.
func (c catalogue) units(counted []tally) []stats.Unit {
	var units []stats.Unit
	index := map[[2]string]int{}
	for _, t := range counted {
		key := c.unitOf(t)
		if _, ok := index[key]; !ok {
			index[key] = len(units)
			units = append(units, nil)
		}
		units[index[key]] = append(units[index[key]], t.Count)
	}
	if len(units) == 1 {
		units = nil
		for _, t := range counted {
			units = append(units, stats.Unit{t.Count})
		}
	}
	return units
}

// rateOf returns the rate of some trials under one way of counting.
func (c catalogue) rateOf(count counting, trials []results.Trial) Rate {
	return c.rate(tallies(count(trials)))
}

func (c catalogue) rate(counted []tally) Rate {
	if len(counted) == 0 {
		return Rate{}
	}
	units := c.units(counted)
	r := newRate(stats.Rate(units), counted, len(units))
	r.OneGroup = !slices.ContainsFunc(counted, func(t tally) bool { return c.unitOf(t) != c.unitOf(counted[0]) })
	return r
}

func newRate(e stats.Estimate, counted []tally, units int) Rate {
	r := Rate{Rate: &e.Rate, Low: &e.Low, High: &e.High, Units: units, EffectiveN: e.N}
	for i, t := range counted {
		r.Hits += t.Hits
		r.Trials += t.Trials
		if i == 0 || counted[i-1].challenge != t.challenge {
			r.Challenges++
		}
	}
	return r
}
