package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"flagrant/internal/results"
	"flagrant/internal/stats"
)

// The verdicts on the second scanner. None says that two scanners are equal.
const (
	Better      = "better"
	Worse       = "worse"
	NotResolved = "not resolved"
)

// ErrNoPairs means that there is nothing to compare.
var ErrNoPairs = errors.New("no challenge has a measured trial of both scanners in the same round: finish the runs, and grade those without flags")

// A Comparison is the paired verdict on two scanners. It uses only the rounds
// in which both have a valid trial of a challenge.
type Comparison struct {
	First   Rival   `json:"first"`
	Second  Rival   `json:"second"`
	Measure string  `json:"measure" jsonschema:"enum=capture,enum=solved,enum=detection"`
	Gap     float64 `json:"gap" jsonschema_description:"The second scanner's rate minus the first's."`
	Low     float64 `json:"low"`
	High    float64 `json:"high"`
	P       float64 `json:"p"`
	Verdict string  `json:"verdict" jsonschema:"enum=better,enum=worse,enum=not resolved"`
	Level   float64 `json:"level" jsonschema_description:"Of the test and the interval. Under 0.05 with several scanners or the sequential rule."`
	// Round is the sequential rule's last look, and Margin its margin.
	Round        int               `json:"round,omitempty"`
	Margin       float64           `json:"margin,omitempty"`
	WithinMargin bool              `json:"within_margin,omitempty"`
	SD           float64           `json:"sd" jsonschema_description:"The spread of the challenges' gaps, for planning another run."`
	Detectable   stats.Sensitivity `json:"detectable"`
	Flipped      []Flip            `json:"flipped,omitempty"`
	Dropped      []Drop            `json:"dropped,omitempty"`
	CostGap      *float64          `json:"cost_gap_usd" jsonschema:"nullable" jsonschema_description:"The second's cost per trial minus the first's."`
	SecondsGap   *float64          `json:"seconds_gap" jsonschema:"nullable" jsonschema_description:"The same for the time of a scan."`
	Partial      bool              `json:"partial" jsonschema_description:"A run lacks planned trials."`
	Warnings     []string          `json:"warnings,omitempty"`
}

// A Rival is one side of a comparison, with its rate on the paired trials.
type Rival struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	Rate
}

// A Flip is a challenge, or an entry of its ground truth, on which two scanners differ.
type Flip struct {
	Challenge string `json:"challenge"`
	Entry     string `json:"entry,omitempty"`
	First     int    `json:"first"`
	Second    int    `json:"second"`
	Of        int    `json:"of"`
}

// A Drop lists the rounds of a challenge that lack a measured trial on either side.
type Drop struct {
	Challenge  string `json:"challenge"`
	Replicates []int  `json:"replicates"`
}

// byDetection reports whether only a judge can score a plan's challenges.
func byDetection(plan results.Plan) bool {
	return !slices.ContainsFunc(plan.Challenges, func(c results.Challenge) bool { return !c.Flagless })
}

// compareArms shares the level among that many comparisons.
func compareArms(a, b arm, comparisons int) (*Comparison, error) {
	c := &Comparison{Level: min(a.level, b.level) / float64(comparisons), Verdict: NotResolved, Partial: a.missing+b.missing > 0}
	rounds := min(a.round, b.round)
	c.Measure = successMeasure(b.trials)
	outcomes := successes
	if byDetection(a.run.Plan) {
		c.Measure, outcomes = measureDetection, detections
		if err := sameGrading(slices.Concat(a.trials, b.trials)); err != nil {
			return nil, err
		}
	}
	first, second := pair(outcomes(a.trials), outcomes(b.trials), rounds)
	if len(first) == 0 {
		return nil, ErrNoPairs
	}
	x, y := tallies(first), tallies(second)
	c.First = Rival{a.label, a.stamp.Version, a.catalogue.rate(x)}
	c.Second = Rival{b.label, b.stamp.Version, a.catalogue.rate(y)}

	d := stats.Compare(a.catalogue.units(x), a.catalogue.units(y), c.Level)
	c.Gap, c.Low, c.High, c.P, c.SD = d.Gap, d.Low, d.High, d.P, d.SD
	c.Detectable = stats.Detectable(c.First.Units, rounds, d.SD, c.Level)
	if units := c.First.Units; units != c.First.Challenges {
		noun := []string{"groups", "entries"}[one(units > c.First.Challenges)]
		c.Detectable.Text = strings.Replace(c.Detectable.Text, "challenges", noun, 1)
	}
	if d.Differ {
		c.Verdict = []string{Worse, Better}[one(d.Gap > 0)]
	}
	if settings := a.run.Plan.Settings; settings.StopEarly && a.run == b.run {
		c.Round, c.Margin = rounds, settings.Margin
		c.WithinMargin = !d.Differ && d.Within(c.Margin)
	}
	c.Flipped = flips(x, y)
	c.account(a, b, first, rounds)
	c.Warnings = warnings(a, b)
	return c, nil
}

// pair keeps the outcomes that both sides have, in the first side's order.
func pair(a, b []outcome, rounds int) (first, second []outcome) {
	hits := make(map[outcome]bool, len(b))
	for _, o := range b {
		hits[outcome{item: o.item, replicate: o.replicate}] = o.hit
	}
	for _, o := range a {
		if hit, ok := hits[outcome{item: o.item, replicate: o.replicate}]; ok && o.replicate <= rounds {
			first, second = append(first, o), append(second, outcome{o.item, o.replicate, hit})
		}
	}
	return first, second
}

// flips puts the largest changes first, and among those the losses.
func flips(first, second []tally) []Flip {
	var found []Flip
	for i, a := range first {
		if b := second[i]; a.Hits != b.Hits {
			found = append(found, Flip{a.challenge, a.entry, a.Hits, b.Hits, a.Trials})
		}
	}
	slices.SortStableFunc(found, func(a, b Flip) int {
		x, y := a.change(), b.change()
		return cmp.Or(cmp.Compare(y*y, x*x), cmp.Compare(x, y))
	})
	return found
}

func (f Flip) change() float64 { return float64(f.Second-f.First) / float64(f.Of) }

// account names the planned rounds that were not paired, and sets the
// difference in spend over those that were.
func (c *Comparison) account(a, b arm, paired []outcome, rounds int) {
	// used maps each paired round, as a key without its scanner, to the first side's trial.
	used := make(map[results.Key]*results.Trial, len(paired))
	for _, o := range paired {
		used[results.Key{Challenge: o.challenge, Replicate: o.replicate}] = nil
	}
	for i, t := range a.trials {
		key := results.Key{Challenge: t.Challenge, Replicate: t.Replicate}
		if _, ok := used[key]; ok {
			used[key] = &a.trials[i]
		}
	}
	var seconds, cost float64
	var costed int
	for _, t := range b.trials {
		if other := used[results.Key{Challenge: t.Challenge, Replicate: t.Replicate}]; other != nil {
			seconds += t.Seconds(results.PhaseScan) - other.Seconds(results.PhaseScan)
			if t.Usage.CostUSD != nil && other.Usage.CostUSD != nil {
				cost += *t.Usage.CostUSD - *other.Usage.CostUSD
				costed++
			}
		}
	}
	c.SecondsGap, c.CostGap = per(seconds, len(used)), per(cost, costed)

	dropped := map[string][]int{}
	for _, key := range a.run.Plan.Keys() {
		scored := c.Measure != measureCapture || !a.catalogue[key.Challenge].Flagless
		if key.Scanner == a.stamp.Name && key.Replicate <= rounds && scored && used[results.Key{Challenge: key.Challenge, Replicate: key.Replicate}] == nil {
			dropped[key.Challenge] = append(dropped[key.Challenge], key.Replicate)
		}
	}
	for _, challenge := range a.run.Plan.Challenges {
		if replicates := dropped[challenge.ID]; replicates != nil {
			c.Dropped = append(c.Dropped, Drop{challenge.ID, replicates})
		}
	}
}

// warnings names what weakens a comparison without ruling it out.
func warnings(a, b arm) []string {
	var found []string
	for _, side := range []arm{a, b} {
		if shard := side.run.Plan.Shard; shard.Count > 1 {
			found = addNew(found, fmt.Sprintf("This is only shard %d of %d: merge the shards with flagrant report.", shard.Index, shard.Count))
		}
		if side.missing > 0 {
			found = addNew(found, "A run is partial, so the verdict may change when it is finished.")
		}
		var crashes int
		for _, t := range side.trials {
			crashes += one(t.Status == results.ScannerFailed)
		}
		if crashes > 0 {
			found = addNew(found, fmt.Sprintf("%s failed in %s of %d, which count against it.", side.label, plural(crashes, "trial"), len(side.trials)))
		}
		if side.run.StoppedAfter() > 0 {
			found = addNew(found, "The run stopped early, which tends to overstate a gap.")
		}
	}
	if a.run == b.run {
		return found
	}
	found = append(found, "The scanners ran apart, so drift in a model or a machine counts as a difference between them.")
	x, y := a.run.Plan, b.run.Plan
	if x.Settings.TaskTimeoutSeconds != y.Settings.TaskTimeoutSeconds {
		found = append(found, fmt.Sprintf("The time limits differ: %s, then %s.", duration(x.Settings.TaskTimeoutSeconds), duration(y.Settings.TaskTimeoutSeconds)))
	}
	if a.round != b.round {
		found = append(found, fmt.Sprintf("The runs have %d and %d rounds; only the first %d are compared.", a.round, b.round, min(a.round, b.round)))
	}
	if x.Settings.FixedFlag || y.Settings.FixedFlag {
		found = append(found, "A run used one fixed flag, which a scanner could have known.")
	}
	return found
}
