package analysis

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"flagrant/internal/analysis/analysistest"
	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

func compare(t *testing.T, run *results.Run, first, second string) *Comparison {
	t.Helper()
	c, err := Compare(Choice{run, first}, Choice{run, second}, "")
	testkit.Must(t, err)
	return c
}

func TestVerdicts(t *testing.T) {
	for _, c := range []struct{ a, b, want string }{
		{"0 0 0 0 0 0", "1 1 1 1 1 1", "better 1 0.03125 6 []"},
		{"1 1 1 1 1 1", "0 0 0 0 t f", "worse -1 0.03125 6 []"},
		{"0 0 0 0 0 1", "1 1 1 1 1 1", "not resolved 0.833333 0.0625 5 []"},
		{"0 0 0 0 0 x", "1 1 1 1 1 1", "not resolved 1 0.0625 5 [{c06 [1]}]"},
		{"0x 1.", "01 11", "not resolved 0 1 0 [{c01 [2]} {c02 [2]}]"},
		{"0000", "1111", "better 1 0.028571 1 []"},
	} {
		got := compare(t, newRun("a: "+c.a, "b: "+c.b), "", "")
		equal(t, c.want, got.Verdict, got.Gap, got.P, len(got.Flipped), got.Dropped)
	}
}

func TestAChallengeWithoutAFlagIsNotADroppedPair(t *testing.T) {
	run := newRun("a: 1 0", "b: 1 1")
	run.Plan.Challenges[0].Flagless = true
	run.Attempts[0].Captured, run.Attempts[1].Captured = nil, nil
	c := compare(t, run, "", "")
	equal(t, "capture 1 []", c.Measure, c.First.Challenges, c.Dropped)
}

func TestSeveralScannersShareTheLevel(t *testing.T) {
	run := newRun("a: 0 0 0 0 0 0", "b: 1 1 1 1 1 1", "c: 0 0 0 0 0 0")
	c := compare(t, run, "", "b")
	equal(t, "0.025 0.03125 not resolved 0.016667", c.Level, c.P, c.Verdict, compare(t, run, "b", "c").Level)
	if _, err := Compare(Choice{Run: run}, Choice{Run: run}, ""); err == nil || !strings.Contains(err.Error(), "--second") {
		t.Errorf("with no scanner named: %v", err)
	}
}

func TestWithoutFlagsDetectionsOfOneJudgeAreCompared(t *testing.T) {
	run := edit(newRun("a: 1", "b: 1"), func(t *results.Trial) {
		pattern := map[string]string{"a": "nnnn ", "b": "YYYY "}[t.Scanner]
		t.Captured, t.Grade = nil, analysistest.Grade(nil, strings.Fields(strings.Repeat(pattern, 8))...)
	})
	run.Plan.Challenges[0].Flagless = true
	c := compare(t, run, "", "")
	equal(t, "detection better 1 8 With 8 entries", c.Measure, c.Verdict, c.Gap, len(c.Flipped), c.Detectable.Text[:14])
	run.Attempts[1].Grade.Stamp.JudgeModel = "judge-2"
	_, err := Compare(Choice{Run: run}, Choice{Run: run}, "")
	if err == nil || !strings.Contains(err.Error(), "judge-1") || !strings.Contains(err.Error(), "judge-2") {
		t.Errorf("with two judges: %v", err)
	}
}

// randomWords returns so many challenges' outcomes, in the letters of analysistest.Plan.
func randomWords(random *rand.Rand, challenges, replicates int) string {
	letters := strings.Repeat("1", random.IntN(30)) + strings.Repeat("0", random.IntN(30)) + "tfx."
	var words []byte
	for range challenges {
		words = append(words, ' ')
		for range replicates {
			words = append(words, letters[random.IntN(len(letters))])
		}
	}
	return string(words)
}

func TestPropertiesOfRandomRuns(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	opposite := map[string]string{Better: Worse, Worse: Better, NotResolved: NotResolved}
	seen := map[string]bool{}
	for range 300 {
		challenges, replicates := 1+random.IntN(16), 1+random.IntN(4)
		a, b := "a:"+randomWords(random, challenges, replicates), "b:"+randomWords(random, challenges, replicates)
		holds := func(what string, ok bool) {
			if !ok {
				t.Fatalf("it is not so that %s, in\n%s\n%s", what, a, b)
			}
		}
		near := func(x, y float64) bool { return math.Abs(x-y) < 1e-9 }
		rate := func(line string) Rate { return summarize(t, newRun(line)).Scanners[0].Capture }

		r := rate(a)
		holds("hits are captures", r.Hits == strings.Count(a, "1"))
		holds("only no trial is no rate", (r.Rate == nil) == (r.Trials == 0))
		if r.Rate != nil {
			holds("a rate lies in its interval", 0 <= *r.Low && *r.Low <= *r.Rate && *r.Rate <= *r.High && *r.High <= 1)
			holds("an invalid trial is as one not run", *rate(strings.ReplaceAll(a, "x", ".")).Low == *r.Low)
			holds("a failure is a miss", *rate(strings.NewReplacer("t", "0", "f", "0").Replace(a)).Rate == *r.Rate)
		}

		run := newRun(a, b)
		apart, err := Compare(Choice{Run: newRun(a)}, Choice{Run: newRun(b)}, "")
		if errors.Is(err, ErrNoPairs) {
			holds("no pairs give no verdict", len(summarize(t, run).Comparisons) == 0)
			continue
		}
		testkit.Must(t, err)
		c, back := summarize(t, run).Comparisons[0], compare(t, run, "b", "a")
		seen[c.Verdict] = true
		holds("two runs give the verdict of one", apart.Verdict == c.Verdict && apart.P == c.P && apart.Low == c.Low)
		holds("swapping mirrors", back.Verdict == opposite[c.Verdict] && near(back.P, c.P) && near(back.Low, -c.High))
		holds("the gap is that of the rates", near(c.Gap, *c.Second.Rate.Rate-*c.First.Rate.Rate))
		pairs := c.First.Trials
		for _, drop := range c.Dropped {
			pairs += len(drop.Replicates)
		}
		holds("each pair is used or dropped", pairs == challenges*replicates)
	}
	equal(t, "3", len(seen))
}
