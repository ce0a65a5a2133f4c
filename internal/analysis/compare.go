package analysis

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"flagrant/internal/inert"
	"flagrant/internal/results"
	"flagrant/internal/score"
	"flagrant/internal/stats"
)

// The verdicts on the second scanner. None says that two scanners are equal.
const (
	Better      = "better"
	Worse       = "worse"
	NotResolved = "not resolved"
)

// ErrNoPairs means that there is nothing to compare.
var ErrNoPairs = errors.New("no challenge has a measured trial of both scanners in the same round: " +
	"finish the runs, and grade those without flags")

// A Comparison is the paired verdict on two scanners. It uses only the rounds
// in which both have a valid trial of a challenge.
type Comparison struct {
	First   Compared `json:"first"`
	Second  Compared `json:"second"`
	Measure string   `json:"measure" jsonschema:"enum=capture,enum=solved,enum=detection,enum=reported"`
	Gap     float64  `json:"gap" jsonschema_description:"The second scanner's rate minus the first's."`
	Low     float64  `json:"low"`
	High    float64  `json:"high"`
	P       float64  `json:"p"`
	Verdict string   `json:"verdict" jsonschema:"enum=better,enum=worse,enum=not resolved"`
	Level   float64  `json:"level" jsonschema_description:"Of the test and the interval. Under 0.05 with several scanners or the sequential rule."`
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

	UncostedPairs int      `json:"uncosted_pairs,omitempty" since:"2" jsonschema_description:"Pairs that lack a cost, where others have one."`
	UnknownBlame  *Recount `json:"unknown_blame,omitempty" since:"2" jsonschema_description:"The same with each trial that had an attempt of unknown blame as a miss."`
}

// Compared is one side of a comparison, with its rate on the paired trials.
type Compared struct {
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

// Headline gives the verdict in words. It is also the reason that a stopped run stores.
func (c Comparison) Headline() string {
	first, second := inert.Line(c.First.Name, 80), inert.Line(c.Second.Name, 80)
	if c.Verdict != NotResolved {
		return fmt.Sprintf("%s is %s than %s", second, c.Verdict, first)
	}
	text := fmt.Sprintf("%s against %s is not resolved", second, first)
	if c.UnknownBlame.Disagrees() {
		text += ", as the verdict depends on attempts of unknown blame"
	}
	if c.WithinMargin {
		text += fmt.Sprintf(", but within the margin of %.3g points", 100*c.Margin)
	}
	return text
}

// compareSides shares the level among that many comparisons. An empty measureName is the challenges' own.
func compareSides(a, b side, measureName string, comparisons int) (*Comparison, error) {
	m, err := chooseMeasure(measureName, a, b)
	if err != nil {
		return nil, err
	}
	plan, rounds := a.run.Plan, min(a.rounds, b.rounds)
	level := min(a.level, b.level) / float64(comparisons)
	p := a.catalogue.pairUp(m.count(a.trials), m.count(b.trials), rounds, level)
	if len(p.used) == 0 {
		return nil, ErrNoPairs
	}
	c := &Comparison{
		First:    Compared{a.label, a.scanner.Version, a.catalogue.rate(p.first)},
		Second:   Compared{b.label, b.scanner.Version, a.catalogue.rate(p.second)},
		Measure:  m.name,
		Gap:      p.Gap,
		Low:      p.Low,
		High:     p.High,
		P:        p.P,
		Verdict:  p.verdict(),
		Level:    level,
		SD:       p.SD,
		Flipped:  flips(p.first, p.second),
		Dropped:  dropped(a, p.used, m, rounds),
		Partial:  a.partial || b.partial,
		Warnings: warnings(a, b),
	}
	c.Detectable = detectable(c.First.Rate, rounds, p.SD, level)
	c.setSpendGaps(a, b, p.used)
	var pairings []pairing
	c.UnknownBlame, pairings = recount(a, b, m, p)
	if c.UnknownBlame.Disagrees() {
		c.Verdict = NotResolved
	}
	if plan.Settings.StopEarly && a.run == b.run {
		c.Round, c.Margin = rounds, plan.Settings.Margin
		c.WithinMargin = !slices.ContainsFunc(pairings, func(p pairing) bool { return p.Differ || !p.Within(c.Margin) })
	}
	return c, nil
}

// A meeting is one round of one challenge, in which each scanner has a trial.
type meeting struct {
	challenge string
	replicate int
}

// A pairing is the test of two scanners under one way of counting.
type pairing struct {
	stats.Difference
	// first and second tally the outcomes that both scanners have, in the same order.
	first, second []tally
	// used holds the meetings that those outcomes come from.
	used map[meeting]bool
	// rounds is how many rounds were tested, and level is that of the test.
	rounds int
	level  float64
}

// pairUp tests the outcomes that both scanners have in so many rounds, if there are any.
func (c catalogue) pairUp(a, b []outcome, rounds int, level float64) pairing {
	type place struct {
		item
		replicate int
	}
	hits := make(map[place]bool, len(b))
	for _, o := range b {
		hits[place{o.item, o.replicate}] = o.hit
	}
	var first, second []outcome
	used := map[meeting]bool{}
	for _, o := range a {
		hit, both := hits[place{o.item, o.replicate}]
		if both && o.replicate <= rounds {
			first = append(first, o)
			second = append(second, outcome{o.item, o.replicate, hit})
			used[meeting{o.challenge, o.replicate}] = true
		}
	}
	p := pairing{first: tallies(first), second: tallies(second), used: used, rounds: rounds, level: level}
	if len(used) > 0 {
		p.Difference = stats.Compare(c.units(p.first), c.units(p.second), level)
	}
	return p
}

func (p pairing) verdict() string {
	switch {
	case !p.Differ:
		return NotResolved
	case p.Gap > 0:
		return Better
	}
	return Worse
}

// detectable says how large a gap could show, in terms of what the rate's units are.
func detectable(r Rate, rounds int, sd, level float64) stats.Sensitivity {
	s := stats.Detectable(r.Units, rounds, sd, level)
	if r.Units < r.Challenges {
		s.Text = strings.Replace(s.Text, "challenges", "groups", 1)
	} else if r.Units > r.Challenges {
		s.Text = strings.Replace(s.Text, "challenges", "entries", 1)
	}
	return s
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
		x, y := a.Change(), b.Change()
		return cmp.Or(cmp.Compare(y*y, x*x), cmp.Compare(x, y))
	})
	return found
}

// Change is the second scanner's share of hits minus the first's.
func (f Flip) Change() float64 { return float64(f.Second-f.First) / float64(f.Of) }

// setSpendGaps says how much more time and money the second side took, per meeting.
func (c *Comparison) setSpendGaps(a, b side, used map[meeting]bool) {
	firsts := make(map[meeting]*results.Trial, len(a.trials))
	for i, t := range a.trials {
		firsts[meeting{t.Challenge, t.Replicate}] = &a.trials[i]
	}
	var seconds, cost float64
	var costed int
	for _, second := range b.trials {
		m := meeting{second.Challenge, second.Replicate}
		if !used[m] {
			continue
		}
		first := firsts[m]
		seconds += second.Seconds(results.PhaseScan) - first.Seconds(results.PhaseScan)
		if second.Usage.CostUSD != nil && first.Usage.CostUSD != nil {
			cost += *second.Usage.CostUSD - *first.Usage.CostUSD
			costed++
		}
	}
	c.SecondsGap, c.CostGap = per(seconds, len(used)), per(cost, costed)
	if costed > 0 {
		c.UncostedPairs = len(used) - costed
	}
	// The published figures of an earlier method must still verify.
	if c.UncostedPairs > 0 && !ofEarlierMethod(a.run.Plan) {
		c.CostGap = nil
	}
}

// dropped lists the planned meetings that the measure could have used, and did not.
func dropped(a side, used map[meeting]bool, m measure, rounds int) []Drop {
	unused := map[string][]int{}
	for _, key := range a.run.Plan.Keys() {
		if key.Scanner == a.scanner.Name && key.Replicate <= rounds && !used[meeting{key.Challenge, key.Replicate}] {
			unused[key.Challenge] = append(unused[key.Challenge], key.Replicate)
		}
	}
	var drops []Drop
	for _, c := range a.run.Plan.Challenges {
		measurable := m.name == score.MeasureDetection || len(m.items(c)) > 0
		if measurable && unused[c.ID] != nil {
			drops = append(drops, Drop{c.ID, unused[c.ID]})
		}
	}
	return drops
}
