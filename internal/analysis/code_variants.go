package analysis

import "flagrant/internal/results"

// Consistency says whether a vulnerability is detected however it is written.
// A scanner that minds the wording differs more across variants than across runs.
type Consistency struct {
	Name           string   `json:"name,omitempty"`
	Detected       Rate     `json:"detected" jsonschema_description:"The share of flawed variants that were detected."`
	AcrossVariants *float64 `json:"differs_across_variants" jsonschema:"nullable" jsonschema_description:"How often trials of two variants of one vulnerability differ."`
	AcrossRuns     *float64 `json:"differs_across_runs" jsonschema:"nullable" jsonschema_description:"How often two trials of one variant differ. Null without replicates."`
}

// consistency takes trials of flawed variants.
func (c catalogue) consistency(name string, trials []results.Trial) Consistency {
	counted := tallies(successes(trials))
	var acrossRuns, acrossVariants []float64
	// For each group: its variants, and the sums of their shares and of their variances.
	type sums struct{ variants, shares, variances float64 }
	groups := map[string]*sums{}
	var order []*sums
	for _, t := range counted {
		share, n := t.Share(), float64(t.Trials)
		if t.Trials > 1 {
			acrossRuns = append(acrossRuns, 2*share*(1-share)*n/(n-1))
		}
		group := c[t.challenge].Group
		if groups[group] == nil {
			groups[group] = &sums{}
			order = append(order, groups[group])
		}
		g := groups[group]
		g.variants++
		g.shares += share
		g.variances += share * (1 - share)
	}
	for _, g := range order {
		if g.variants > 1 {
			// This is the sum, over pairs of different variants, of one's share times the other's misses.
			differing := g.shares*(g.variants-g.shares) - g.variances
			acrossVariants = append(acrossVariants, max(0, 2*differing/(g.variants*(g.variants-1))))
		}
	}
	return Consistency{name, c.rate(counted), meanOf(acrossVariants), meanOf(acrossRuns)}
}

func meanOf(values []float64) *float64 {
	if len(values) == 0 {
		return nil
	}
	var sum float64
	for _, value := range values {
		sum += value
	}
	return new(sum / float64(len(values)))
}
