package analysis

import (
	"slices"
	"strings"

	"flagrant/internal/results"
)

// Look applies the sequential rule at the end of a round, to the attempts so
// far, in any order. It stops once every later scanner either differs from the
// first or is within the margin of it. After the last round nothing is left to stop.
func Look(soFar *results.Run, round int) (stop bool, reason string) {
	plan := soFar.Plan
	if round >= plan.Replicates || len(plan.Scanners) < 2 {
		return false, ""
	}
	run := &results.Run{Plan: plan, Journal: soFar.Journal, Stop: &results.Stop{Round: round}}
	run.Attempts = slices.Clone(soFar.Attempts)
	run.Plan.Settings.StopEarly = true
	results.SortAttempts(run.Attempts)
	counted, missing := run.Planned()
	if len(missing) > 0 {
		return false, ""
	}
	// Grades come after their scans, and a verdict on some of them is not the round's.
	awaitsGrade := func(t results.Trial) bool {
		// An earlier method gave no grade to a scanner that completed and left no readable report.
		neverGraded := ofEarlierMethod(plan) && t.Status == results.Completed && t.FindingsError != ""
		return t.Replicate <= round && t.Gradable() && !neverGraded && (t.Grade == nil || t.Grade.Problem != "")
	}
	if ByDetection(plan) && slices.ContainsFunc(counted, awaitsGrade) {
		return false, ""
	}
	sides := newSides(run, counted, nil)
	var verdicts []string
	for _, later := range sides[1:] {
		c, err := compareSides(sides[0], later, "", len(sides)-1)
		if err != nil || c.Verdict == NotResolved && !c.WithinMargin {
			return false, ""
		}
		verdicts = append(verdicts, c.Headline())
	}
	return true, strings.Join(verdicts, "; ")
}
