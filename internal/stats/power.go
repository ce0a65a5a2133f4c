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
		return Sensitivity{Text: fmt.Sprintf("With one challenge, no verdict is possible with fewer than %d replicates, and it holds for that challenge only.", need)}
	}
	if need := int(math.Ceil(math.Log2(2 / level))); challenges < need {
		return Sensitivity{Text: fmt.Sprintf("With %d challenges, no verdict is possible: at least %d must differ, however many replicates are run.", challenges, need)}
	} else if challenges < 30 {
		return Sensitivity{Text: fmt.Sprintf("With %d challenges, no verdict is possible unless at least %d of them differ, however many replicates are run.", challenges, need)}
	}
	if sd == 0 {
		// Scanners' true rates differ by a fixed spread, and replicates average the rest away.
		sd = math.Sqrt(0.0837 + 0.1867/float64(replicates))
	}
	const fourInFive = 0.841621 // The normal deviate for 80% power.
	gap := (quantile(level) + fourInFive) * sd / math.Sqrt(float64(challenges))
	return Sensitivity{&gap, fmt.Sprintf("With %d challenges, a true gap of about %.0f points or more is found four times in five.", challenges, 100*gap)}
}
