package app

import (
	"testing"

	"flagrant/internal/analysis"
)

func TestAFloorIsAShareOrAPercentage(t *testing.T) {
	for text, want := range map[string]float64{"0.6": 0.6, " 60 % ": 0.6, "0": 0, "100%": 1} {
		if floor, err := ParseFloor(text); err != nil || floor.Rate != want {
			t.Errorf("%q: %v, %v", text, floor, err)
		}
	}
	for _, text := range []string{"", "60", "-1%", "NaN", "most"} {
		_, err := ParseFloor(text)
		refused(t, err, "is not a rate")
	}
}

func TestThresholds(t *testing.T) {
	const passes Class = -1
	for name, c := range map[string]struct {
		thresholds Thresholds
		verdict    string
		partial    bool
		want       Class
	}{
		"none set":              {Thresholds{}, analysis.Worse, true, passes},
		"worse":                 {Thresholds{FailIfWorse: true}, analysis.Worse, false, MissedThreshold},
		"not resolved":          {Thresholds{FailIfWorse: true}, analysis.NotResolved, false, passes},
		"at the floor":          {Thresholds{Floor: &Floor{Rate: 0.6 + 1e-12}}, analysis.Worse, false, passes},
		"under the floor":       {Thresholds{Floor: &Floor{Rate: 0.61}}, analysis.Better, false, MissedThreshold},
		"held on part":          {Thresholds{FailIfWorse: true}, analysis.Better, true, Invalid},
		"a miss outranks a gap": {Thresholds{FailIfWorse: true}, analysis.Worse, true, MissedThreshold},
	} {
		comparison := &analysis.Comparison{Verdict: c.verdict, Partial: c.partial}
		comparison.Second.Rate.Rate = new(0.6)
		cases, outcome := c.thresholds.Apply(t.Context(), comparison)
		got, failed := passes, false
		if outcome != nil {
			got = ClassOf(outcome)
		}
		for _, one := range cases {
			failed = failed || one.Failure != ""
		}
		if got != c.want || failed != (c.want != passes) {
			t.Errorf("%s: class %d, want %d; cases %+v", name, got, c.want, cases)
		}
	}
}
