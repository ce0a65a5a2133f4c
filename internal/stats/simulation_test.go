package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// A world draws challenges whose true rates follow Beta(0.3, 0.3): most are
// nearly always or nearly never captured, and the mean is one half.
type world struct {
	*rand.Rand
	// quantiles are sorted draws of the distribution.
	quantiles []float64
}

func newWorld() world {
	w := world{Rand: rand.New(rand.NewPCG(1, 2))}
	for len(w.quantiles) < 50_000 {
		// Jöhnk's method, with each draw mirrored to make the mean exact.
		if x, y := math.Pow(w.Float64(), 1/0.3), math.Pow(w.Float64(), 1/0.3); x+y <= 1 {
			w.quantiles = append(w.quantiles, x/(x+y), y/(x+y))
		}
	}
	slices.Sort(w.quantiles)
	return w
}

func (w world) rateAt(normal float64) float64 {
	return w.quantiles[int(math.Erfc(-normal/math.Sqrt2)/2*float64(len(w.quantiles)-1))]
}

// rates returns two scanners' true rates, correlated by 0.8. The second is the
// first's equal, but for a share of its misses that makes it better by gap.
func (w world) rates(challenges int, gap float64) (first, second []float64) {
	for range challenges {
		z := w.NormFloat64()
		rate := w.rateAt(0.8*z + 0.6*w.NormFloat64())
		first, second = append(first, w.rateAt(z)), append(second, rate+2*gap*(1-rate))
	}
	return first, second
}

// play adds rounds to the units, which may be nil.
func (w world) play(units []Unit, rates []float64, rounds int) []Unit {
	for i, rate := range rates {
		if i == len(units) {
			units = append(units, Unit{{}})
		}
		for range rounds {
			units[i][0].Trials++
			if w.Float64() < rate {
				units[i][0].Hits++
			}
		}
	}
	return units
}

const sweeps = 3000

// share returns how often, in percent, a simulated sweep says yes.
func share(sweep func() bool) (percent float64) {
	for range sweeps {
		if sweep() {
			percent += 100.0 / sweeps
		}
	}
	return percent
}

func TestIntervalsCoverTheTruthWherePoolingDoesNot(t *testing.T) {
	w := newWorld()
	coverage := func(challenges, replicates int, estimate func([]Unit) Estimate) float64 {
		return share(func() bool {
			rates, _ := w.rates(challenges, 0)
			e := estimate(w.play(nil, rates, replicates))
			return e.Low <= 0.5 && 0.5 <= e.High
		})
	}
	for size, want := range map[[2]int]float64{
		{8, 1}: 92.8, {8, 5}: 95.1, {30, 3}: 94.7, {104, 5}: 94.8, {104, 10}: 94.7,
	} {
		w.Rand = rand.New(rand.NewPCG(3, 4))
		if got := coverage(size[0], size[1], Rate); math.Abs(got-want) > 1.5 {
			t.Errorf("%v: coverage %.1f%%, want about %.1f%%", size, got, want)
		}
	}
	pooled := func(units []Unit) Estimate { return Rate([]Unit{{slices.Concat(units...).pooled()}}) }
	if got := coverage(104, 5, pooled); math.Abs(got-71.5) > 3 {
		t.Errorf("pooled coverage %.1f%%, want about 71.5%%", got)
	}
}

func TestVerdictsRarelyPartEqualScanners(t *testing.T) {
	w := newWorld()
	for _, c := range []struct {
		challenges, replicates int
		want                   float64
	}{{8, 5, 0.1}, {30, 3, 1.9}, {104, 1, 2.9}, {104, 5, 3.9}} {
		got := share(func() bool {
			a, b := w.rates(c.challenges, 0)
			return Compare(w.play(nil, a, c.replicates), w.play(nil, b, c.replicates), Level).Differ
		})
		if got > 5 || math.Abs(got-c.want) > 1.2 {
			t.Errorf("%+v: %.1f%% false verdicts", c, got)
		}
	}
}

func TestTheSequentialRuleKeepsItsLevelAndSavesTrials(t *testing.T) {
	w := newWorld()
	simulate := func(gap float64) (differ, meanRounds float64) {
		differ = share(func() bool {
			a, b := w.rates(104, gap)
			var first, second []Unit
			for round := 1; round <= 5; round++ {
				meanRounds += 1.0 / sweeps
				first, second = w.play(first, a, 1), w.play(second, b, 1)
				if d := Compare(first, second, LookLevel(round, 5)); d.Differ || d.Within(0.1) {
					return d.Differ
				}
			}
			return false
		})
		return differ, meanRounds
	}
	if differ, _ := simulate(0); math.Abs(differ-2.1) > 1 {
		t.Errorf("%.1f%% false verdicts, want about 2.1%%", differ)
	}
	if differ, rounds := simulate(0.2); differ < 99 || rounds > 1.5 {
		t.Errorf("a gap of 20 points was found in %.1f%% of sweeps, after %.2f of 5 rounds", differ, rounds)
	}
}

func TestSignFlipAgreesWithCountingEverySigning(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 300 {
		gaps := make([]float64, 2+random.IntN(9))
		for i := range gaps {
			trials := 1 + random.IntN(10)
			gaps[i] = float64(random.IntN(2*trials+1)-trials) / float64(trials)
		}
		sum := func(signs int) (total float64) {
			for i, gap := range gaps {
				total += gap * float64(1-signs>>i&1*2)
			}
			return math.Abs(total)
		}
		var want float64
		for signs := range 1 << len(gaps) {
			if sum(signs) >= sum(0)-tolerance {
				want += math.Pow(0.5, float64(len(gaps)))
			}
		}
		near(t, gaps, []float64{signFlip(gaps)}, want)
	}
}

func TestSignFlipCopesWithManyUnevenCounts(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	gaps := make([]float64, 2000)
	var sum, squares float64
	for i := range gaps {
		trials := 10 + random.IntN(40)
		gaps[i] = float64(random.IntN(2*trials+1)-trials) / float64(trials)
		sum, squares = sum+gaps[i], squares+gaps[i]*gaps[i]
	}
	if got, normal := signFlip(gaps), math.Erfc(math.Abs(sum)/math.Sqrt(2*squares)); math.Abs(got-normal) > 0.01 {
		t.Errorf("p = %v, but the normal approximation gives %v", got, normal)
	}
}
