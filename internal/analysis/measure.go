package analysis

import (
	"fmt"
	"slices"

	"flagrant/internal/results"
	"flagrant/internal/score"
)

// MeasureReported counts only the flags that are in a finding or in the scanner's answer file.
const MeasureReported = "reported"

// A measure is what a rate or a verdict counts.
type measure struct {
	name  string
	count counting
	// items returns what a valid trial of a challenge would have hit or missed.
	items func(results.Challenge) []item
}

// successMeasure counts captures or, in code challenges, solutions.
func successMeasure(plan results.Plan, trials []results.Trial) measure {
	m := measure{name: score.MeasureCapture, count: successes, items: flagItems}
	solved := slices.ContainsFunc(trials, func(t results.Trial) bool { return t.Solved != nil })
	if solved || KindOf(plan).Measure == score.MeasureSolved {
		m.name = score.MeasureSolved
		m.items = func(c results.Challenge) []item { return []item{{challenge: c.ID}} }
	}
	return m
}

var reportedMeasure = measure{name: MeasureReported, count: reportedFlags, items: flagItems}

func flagItems(c results.Challenge) []item {
	if !score.StoredKind(c).Flag {
		return nil
	}
	return []item{{challenge: c.ID}}
}

// detectionMeasure learns each challenge's entries from the trials that were graded.
func detectionMeasure(trials []results.Trial) measure {
	entries := map[string][]item{}
	for _, t := range tallies(detections(trials)) {
		entries[t.challenge] = append(entries[t.challenge], t.item)
	}
	graded := map[string]bool{}
	for _, t := range trials {
		if t.Grade != nil && t.Status != results.Invalid {
			graded[t.Challenge] = true
		}
	}
	items := func(c results.Challenge) []item {
		if !graded[c.ID] && score.StoredKind(c).Measure == score.MeasureDetection {
			// However many entries it has, a miss of them all gives the challenge a rate of zero.
			return []item{{challenge: c.ID}}
		}
		return entries[c.ID]
	}
	return measure{name: score.MeasureDetection, count: detections, items: items}
}

// chooseMeasure returns the named measure for comparing two sides or, given no name, their challenges' own.
func chooseMeasure(name string, a, b side) (measure, error) {
	plan := a.run.Plan
	own := successMeasure(plan, b.trials)
	switch {
	case name == MeasureReported && own.name != score.MeasureCapture, name == MeasureReported && ByDetection(plan):
		return measure{}, fmt.Errorf("%s has no flags to report: leave --measure out", a.run.Dir)
	case name == MeasureReported && ofEarlierMethod(plan):
		return measure{}, fmt.Errorf("method %s did not measure reported flags: %s",
			plan.MethodVersion, rescoreAdvice(a.run))
	case name == MeasureReported:
		return reportedMeasure, nil
	case ByDetection(plan):
		both := slices.Concat(a.trials, b.trials)
		if err := sameGrading(both); err != nil {
			return measure{}, err
		}
		own = detectionMeasure(both)
	}
	if name != "" && name != own.name {
		return measure{}, fmt.Errorf("--measure %q does not fit these challenges: write %s or, with flags, %s",
			name, own.name, MeasureReported)
	}
	return own, nil
}

func ofEarlierMethod(plan results.Plan) bool {
	return slices.Contains(results.EarlierMethods, plan.MethodVersion)
}

func rescoreAdvice(run *results.Run) string {
	return fmt.Sprintf("flagrant report %s --rescore brings that run to today's method", run.Dir)
}
