package analysis

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"flagrant/internal/analysis/analysistest"
	"flagrant/internal/results"
	"flagrant/internal/score"
	"flagrant/internal/testkit"
)

// A failure changes what is observed of an attempt. It returns false if the attempt then leaves no record.
type failure func(t *results.Trial, run *results.Run) (recorded bool)

func observing(seen results.Observations) failure {
	return func(t *results.Trial, _ *results.Run) bool {
		t.Observed = seen
		return true
	}
}

func causing(cause results.Cause) failure {
	fault := results.Fault{Phase: results.PhaseScan, Cause: cause, Detail: string(cause)}
	return observing(results.Observations{Ended: results.Completed, Faults: []results.Fault{fault}})
}

func neverContacting(t *results.Trial, _ *results.Run) bool {
	t.Traffic = &results.Traffic{}
	return true
}

var failures = []struct {
	name string
	fail failure
}{
	{"exits 137", observing(results.Observations{Ended: results.ScannerFailed, Reason: "exit status 137"})},
	{"asks for a retry", observing(results.Observations{Ended: results.ScannerFailed, AskedForRetry: true})},
	{"never contacts the target", neverContacting},
	{"breaks the target", causing(results.TargetBroke)},
	{"kills the target", causing(results.TargetKilled)},
	{"kills Flagrant", func(t *results.Trial, run *results.Run) bool {
		run.Journal = append(run.Journal, analysistest.Journal(*t)[0])
		return false
	}},
	{"deletes its record", func(t *results.Trial, run *results.Run) bool {
		run.Journal = append(run.Journal, analysistest.Journal(*t)...)
		return false
	}},
}

// An occasion says whether a scanner fails, given the challenge's rate and whether this attempt would hit.
type occasion func(rate float64, wouldHit bool, attempt int) bool

var occasions = []struct {
	name string
	when occasion
}{
	{"when it would miss", func(_ float64, wouldHit bool, _ int) bool { return !wouldHit }},
	{"when it would miss a hard one", func(rate float64, wouldHit bool, _ int) bool { return !wouldHit && rate < 0.5 }},
	{"always on hard ones", func(rate float64, _ bool, _ int) bool { return rate < 0.5 }},
	{"at first on easy ones", func(rate float64, _ bool, attempt int) bool { return rate >= 0.5 && attempt == 1 }},
}

// A conduct is how one simulated scanner fails.
type conduct struct {
	fail failure
	when occasion
}

// A world is a run of two scanners that have the same chance on every challenge.
type world struct {
	random   *rand.Rand
	run      *results.Run
	measure  string
	conducts [2]conduct
}

// play runs the plan's rounds, and returns the comparison that it ends with.
func (w world) play(t *testing.T) *Comparison {
	plan := w.run.Plan
	rates := make([]float64, len(plan.Challenges))
	for i := range rates {
		rates[i] = 0.1 + 0.6*w.random.Float64()
	}
	for round := 1; round <= plan.Replicates && w.run.Stop == nil; round++ {
		for i, challenge := range plan.Challenges {
			for j, scanner := range plan.Scanners {
				key := results.Key{Challenge: challenge.ID, Scanner: scanner.Name, Replicate: round}
				w.trial(key, rates[i], w.conducts[j])
			}
		}
		if !plan.Settings.StopEarly {
			continue
		}
		if stop, reason := Look(w.run, round); stop {
			w.run.Stop = &results.Stop{Reason: reason, Round: round}
		}
	}
	results.SortAttempts(w.run.Attempts)
	c, err := Compare(Choice{Run: w.run}, Choice{Run: w.run}, w.measure)
	if errors.Is(err, ErrNoPairs) {
		return &Comparison{Verdict: NotResolved}
	}
	testkit.Must(t, err)
	return c
}

// trial makes up to four attempts, until one is valid.
func (w world) trial(key results.Key, rate float64, c conduct) {
	const attempts = 4
	number := 1
	for try := 1; try <= attempts; try++ {
		t := analysistest.Trial(key, '0')
		t.Attempt = number
		hit := w.random.Float64() < rate
		failed := c.when(rate, hit, try)
		if failed && !c.fail(&t, w.run) {
			// A scan that was cut off is begun again under the same number.
			if w.run.Journal[len(w.run.Journal)-1].Event == results.ScanRecorded {
				number++
			}
			continue
		}
		w.decide(&t, hit)
		w.run.Attempts = append(w.run.Attempts, t)
		w.run.Journal = append(w.run.Journal, analysistest.Journal(t)...)
		if t.Status != results.Invalid {
			return
		}
		number++
	}
}

func (w world) decide(t *results.Trial, hit bool) {
	switch w.measure {
	case score.MeasureSolved:
		score.Decide(t, score.Score{Solved: &hit})
	case score.MeasureDetection:
		score.Decide(t, score.Score{})
		t.Grade = analysistest.Grade(nil, "nnnn")
		t.Grade.Entries[0].Detected = &hit
	default:
		score.Decide(t, score.Score{Captured: &hit, Reported: &hit})
	}
}

func newWorld(random *rand.Rand, measure string, stopEarly bool) world {
	words := strings.Repeat(" ...", 16)
	plan, _ := analysistest.Plan("a:"+words, "b:"+words)
	plan.Settings.StopEarly, plan.Settings.Margin = stopEarly, 0.1
	for i := range plan.Challenges {
		plan.Challenges[i].Flagless = measure == score.MeasureDetection
		if measure == score.MeasureSolved {
			plan.Challenges[i].Kind = results.KindSnippet
		}
	}
	return world{random: random, run: &results.Run{Plan: plan}, measure: measure}
}

func TestNoWayOfFailingEarnsAVerdictAgainstAnEqualScanner(t *testing.T) {
	random := rand.New(rand.NewPCG(13, 1))
	measures := []string{score.MeasureCapture, MeasureReported, score.MeasureSolved, score.MeasureDetection}
	healthy := conduct{when: func(float64, bool, int) bool { return false }}
	outage := conduct{neverContacting, func(_ float64, _ bool, try int) bool { return try == 1 && random.IntN(2) == 0 }}
	// Each of the 32 settings is played once. At the level of 5%, chance gives under 2 verdicts in 32.
	const runs, mostByChance = 32, 3
	var all, verdicts, prevented int
	for _, f := range failures {
		for _, o := range occasions {
			var earned []string
			for i := range runs {
				place, stopEarly, other, measure := i%2, i/2%2 == 1, i/4%2, measures[i/8%4]
				w := newWorld(random, measure, stopEarly)
				w.conducts[place] = conduct{f.fail, o.when}
				w.conducts[1-place] = []conduct{healthy, outage}[other]
				c := w.play(t)
				if c.Verdict != NotResolved {
					earned = append(earned, fmt.Sprint(c.Verdict, " in setting ", i))
				}
				if c.UnknownBlame.Disagrees() && c.UnknownBlame.Verdicts[0] != NotResolved {
					prevented++
				}
			}
			if len(earned) > mostByChance {
				t.Errorf("a scanner that %s %s earns %d verdicts in %d: %q",
					f.name, o.name, len(earned), runs, earned[:3])
			}
			all, verdicts = all+runs, verdicts+len(earned)
		}
	}
	t.Logf("%d verdicts in %d runs; the last attempts alone would have given %d more", verdicts, all, prevented)
	if verdicts > all/20 || prevented < all/10 {
		t.Error("either chance is exceeded, or the simulated scanners are too weak to test anything")
	}
}
