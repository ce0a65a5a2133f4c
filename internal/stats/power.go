package stats

import (
	"fmt"
	"math"
)

// LookLevel returns the level at which the sequential rule tests after a round.
// The levels of all rounds add up to Level, and the last round has most of it.
func LookLevel(round, rounds int) float64 {
	switch {
	case rounds == 1:
		return Level
	case round == rounds:
		return 0.03
	}
	return 0.02 / float64(rounds-1)
}

// A Sensitivity says what a comparison of some size can show.
type Sensitivity struct {
	// Gap is the smallest true gap that is found four times in five. It is null
	// below 30 challenges, where the formula flatters.
	Gap *float64 `json:"gap" jsonschema:"nullable"`
	// Text says so in a sentence or, without a gap, says what a verdict needs.
	Text string `json:"text"`
}

// Detectable returns the sensitivity of a comparison at a level, usually Level.
// sd is the spread of the challenges' gaps in an earlier comparison, or 0 to
// assume that of two unlike scanners.
func Detectable(challenges, replicates int, sd, level float64) Sensitivity {
	if challenges == 1 {
		need := 1
		for fisher(Count{0, need}, Count{need, need}) > level {
			need++
		}
		const text = "With one challenge, a verdict needs at least %d replicates, and holds for that challenge only."
		return Sensitivity{Text: fmt.Sprintf(text, need)}
	}
	if challenges < 30 {
		// If n challenges differ, all the same way, then p is 2 in 2^n.
		need := int(math.Ceil(math.Log2(2 / level)))
		text := "With %d challenges, a verdict needs at least %d of them to differ, however many replicates are run."
		if challenges < need {
			text = "With %d challenges, no verdict is possible: " +
				"at least %d must differ, however many replicates are run."
		}
		return Sensitivity{Text: fmt.Sprintf(text, challenges, need)}
	}
	if sd == 0 {
		// Scanners' true rates differ by a fixed spread, and replicates average the rest away.
		sd = math.Sqrt(0.0837 + 0.1867/float64(replicates))
	}
	const fourInFive = 0.841621 // The normal deviate for 80% power.
	gap := (quantile(level) + fourInFive) * sd / math.Sqrt(float64(challenges))
	const text = "With %d challenges, a true gap of about %.0f points or more is found four times in five."
	return Sensitivity{&gap, fmt.Sprintf(text, challenges, 100*gap)}
}
