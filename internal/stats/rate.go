// Package stats holds pure functions on counts. Its unit of evidence is the
// challenge, never the trial: replicates of one challenge are strongly
// correlated, so they only sharpen that challenge's rate.
package stats

import "math"

// Level is the usual chance of a false claim: intervals are 95% and tests 5%.
const Level = 0.05

// A Count is the hits in one challenge's valid trials, of which there is at least one.
type Count struct{ Hits, Trials int }

// Share returns the hits as a share of the trials.
func (c Count) Share() float64 { return float64(c.Hits) / float64(c.Trials) }

// A Unit is one independent piece of evidence: a challenge, or several that
// belong together and are averaged first.
type Unit []Count

func (u Unit) mean(value func(Count) float64) float64 {
	var sum float64
	for _, c := range u {
		sum += value(c)
	}
	return sum / float64(len(u))
}

// An Estimate is a rate with its 95% interval.
type Estimate struct {
	Rate, Low, High float64
	// N is the number of independent trials that the evidence is worth.
	N float64
}

// Rate estimates the mean rate on units like these, of which there must be one
// or more. With a single unit the interval is about that unit alone.
func Rate(units []Unit) Estimate {
	shares := make([]float64, len(units))
	var noise float64
	for i, u := range units {
		shares[i] = u.mean(Count.Share)
		noise += u.mean(func(c Count) float64 { return 1 / float64(c.Trials) }) / float64(len(u))
	}
	size := float64(len(units))
	n := size * size / noise
	if len(units) > 1 {
		// The imaginary units keep a few that happen to agree from looking certain.
		u, v := moments(append(shares, 0, 1))
		n = min(n, size*u*(1-u)/v)
	}
	rate, _ := moments(shares)
	return Wilson(rate, n, Level)
}

// Wilson returns the score interval of a rate seen in n independent trials.
func Wilson(rate, n, level float64) Estimate {
	z := quantile(level)
	shrink := 1 + z*z/n
	centre := (rate + z*z/(2*n)) / shrink
	half := z * math.Sqrt(rate*(1-rate)/n+z*z/(4*n*n)) / shrink
	e := Estimate{rate, centre - half, centre + half, n}
	// Rounding must not move an end that is exact.
	if rate == 0 {
		e.Low = 0
	}
	if rate == 1 {
		e.High = 1
	}
	return e
}

// Pass returns the chance that at least one of k tries works (pass@k) and that
// all of them do (pass^k). Every count must have k trials or more. The
// intervals take each unit as one trial, which errs on the wide side.
func Pass(units []Unit, k int) (atLeastOne, all Estimate) {
	var some, every float64
	for _, u := range units {
		some += u.mean(func(c Count) float64 { return 1 - drawsOnly(c.Trials-c.Hits, c.Trials, k) })
		every += u.mean(func(c Count) float64 { return drawsOnly(c.Hits, c.Trials, k) })
	}
	n := float64(len(units))
	return Wilson(some/n, n, Level), Wilson(every/n, n, Level)
}

// drawsOnly is the chance that k draws from n, without replacement, all come from the wanted ones.
func drawsOnly(wanted, n, k int) float64 {
	chance := 1.0
	for i := range k {
		chance *= float64(max(wanted-i, 0)) / float64(n-i)
	}
	return chance
}

// quantile returns the normal deviate that leaves level in the two tails.
func quantile(level float64) float64 { return math.Sqrt2 * math.Erfinv(1-level) }

// moments returns the mean, and the variance with the length as its divisor.
func moments(values []float64) (mean, variance float64) {
	for _, x := range values {
		mean += x
	}
	mean /= float64(len(values))
	for _, x := range values {
		variance += (x - mean) * (x - mean)
	}
	return mean, variance / float64(len(values))
}
