package stats

import (
	"math"
	"slices"
)

// A Difference is the second scanner's rate minus the first's.
type Difference struct {
	Gap, Low, High float64
	// P is two-sided.
	P float64
	// SD is the spread of the units' gaps, with one imaginary win and one
	// imaginary loss added so that it is never zero. A single unit has no SD, and gets 0.
	SD float64
	// Differ needs both the test and the interval. The test alone assumes
	// symmetric gaps, and raises false alarms when they are not.
	Differ bool
}

// Compare tests two scanners on the same units, one or more, in the same order.
func Compare(first, second []Unit, level float64) Difference {
	var d Difference
	if len(first) == 1 {
		d = compareOne(first[0].pooled(), second[0].pooled(), level)
	} else {
		gaps := make([]float64, len(first))
		for i := range gaps {
			gaps[i] = second[i].mean(Count.Share) - first[i].mean(Count.Share)
		}
		d = compareGaps(gaps, level)
	}
	d.Differ = d.P <= level && (d.Low > 0 || d.High < 0)
	return d
}

// Within reports whether the whole interval lies inside plus and minus the margin.
func (d Difference) Within(margin float64) bool { return d.Low > -margin && d.High < margin }

func (u Unit) pooled() (sum Count) {
	for _, c := range u {
		sum.Hits += c.Hits
		sum.Trials += c.Trials
	}
	return sum
}

// compareGaps pads the gaps with a win and a loss, as Bonett and Price do.
func compareGaps(gaps []float64, level float64) Difference {
	gap, _ := moments(gaps)
	if math.Abs(gap) < tolerance {
		gap = 0
	}
	u, v := moments(append(gaps, 1, -1))
	half := quantile(level) * math.Sqrt(v/float64(len(gaps)+2))
	return Difference{Gap: gap, Low: max(u-half, -1), High: min(u+half, 1), P: signFlip(gaps), SD: math.Sqrt(v)}
}

// compareOne gives Fisher's exact test, and Newcombe's interval.
func compareOne(first, second Count, level float64) Difference {
	a := Wilson(first.Share(), float64(first.Trials), level)
	b := Wilson(second.Share(), float64(second.Trials), level)
	gap := b.Rate - a.Rate
	return Difference{
		Gap: gap, P: fisher(first, second),
		Low:  gap - math.Hypot(b.Rate-b.Low, a.High-a.Rate),
		High: gap + math.Hypot(b.High-b.Rate, a.Rate-a.Low),
	}
}

// fisher returns twice the smaller tail.
func fisher(a, b Count) float64 {
	hits := a.Hits + b.Hits
	var below, above float64
	for k := max(0, hits-b.Trials); k <= min(hits, a.Trials); k++ {
		chance := math.Exp(logChoose(a.Trials, k) + logChoose(b.Trials, hits-k) - logChoose(a.Trials+b.Trials, hits))
		if k <= a.Hits {
			below += chance
		}
		if k >= a.Hits {
			above += chance
		}
	}
	return min(1, 2*below, 2*above)
}

func logChoose(n, k int) float64 {
	logFactorial := func(n int) float64 {
		value, _ := math.Lgamma(float64(n + 1))
		return value
	}
	return logFactorial(n) - logFactorial(k) - logFactorial(n-k)
}

// tolerance absorbs the rounding in sums of fractions.
const tolerance = 1e-9

// signFlip returns the share of all ways to sign the gaps whose sum is at least
// as far from zero as the real one. That is twice the chance that a random
// subset of their sizes weighs no more than the lighter side does.
func signFlip(gaps []float64) float64 {
	gaps = slices.DeleteFunc(slices.Clone(gaps), func(g float64) bool { return math.Abs(g) < tolerance })
	scale := commonScale(gaps)
	sizes := make([]int, len(gaps))
	var wins, losses int
	for i, g := range gaps {
		sizes[i] = int(math.Round(math.Abs(g) * scale))
		if g > 0 {
			wins += sizes[i]
		} else {
			losses += sizes[i]
		}
	}
	chances := make([]float64, min(wins, losses)+1)
	chances[0] = 1
	for _, size := range sizes {
		for weight := len(chances) - 1; weight >= 0; weight-- {
			chance := chances[weight]
			if weight >= size {
				chance += chances[weight-size]
			}
			if chance < 1e-300 { // Arithmetic on smaller numbers is many times slower.
				chance = 0
			}
			chances[weight] = chance / 2
		}
	}
	var tail float64
	for _, chance := range chances {
		tail += chance
	}
	return min(1, 2*tail)
}

// commonScale returns the least factor that makes every gap whole. When very
// uneven replicate counts make that too costly, it returns the finest one that
// is affordable; the test stays exact for the gaps as rounded.
func commonScale(gaps []float64) float64 {
	const steps, coarsest, finest = 2e8, 60, 27720
	n := float64(len(gaps))
	limit := math.Floor(min(max(steps/(n*n), coarsest), finest))
	for scale := 1.0; scale < limit; scale++ {
		fractional := func(g float64) bool { return math.Abs(g*scale-math.Round(g*scale)) > tolerance }
		if !slices.ContainsFunc(gaps, fractional) {
			return scale
		}
	}
	return limit
}
