package report

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"flagrant/internal/results"
	"flagrant/internal/stats"
)

// An arm is one scanner's part of a run.
type arm struct {
	run       *results.Run
	catalogue catalogue
	stamp     results.Scanner
	// label tells the arm from the one that it is compared with.
	label string
	// trials are ordered by challenge and replicate.
	trials []results.Trial
	// Only rounds up to round may be compared, and at this level.
	round int
	level float64
	// missing counts the run's planned trials that have no record.
	missing int
}

func newArms(run *results.Run, trials []results.Trial, missing []results.Key) []arm {
	plan := run.Plan
	round, level := plan.Replicates, stats.Level
	if plan.Settings.StopEarly {
		// The last look was at the end of the last whole round.
		if run.StoppedAfter() > 0 {
			round = run.StoppedAfter()
		}
		if len(missing) > 0 {
			round = max(1, missing[0].Replicate-1)
		}
		level = stats.LookLevel(round, plan.Replicates)
	}
	arms := make([]arm, len(plan.Scanners))
	challenges := newCatalogue(plan.Challenges)
	for i, stamp := range plan.Scanners {
		arms[i] = arm{run, challenges, stamp, stamp.Name, make([]results.Trial, 0, len(trials)/len(arms)), round, level, len(missing)}
		for _, t := range trials {
			if t.Scanner == stamp.Name {
				arms[i].trials = append(arms[i].trials, t)
			}
		}
	}
	return arms
}

// A Side names one scanner of a run. The name may be empty where only one could be meant.
type Side struct {
	Run     *results.Run
	Scanner string
}

// Compare gives the paired verdict on two scanners, of one run or of two. It
// refuses scanners that were set different tasks.
func Compare(first, second Side) (*Comparison, error) {
	if first.Run == second.Run {
		return compareWithin(first.Run, first.Scanner, second.Scanner)
	}
	if found := results.TaskDifferences(first.Run.Plan, second.Run.Plan); len(found) > 0 {
		return nil, fmt.Errorf("%s and %s set different tasks, so their rates cannot be compared; run both on the same challenges, with the same hints:\n  %s",
			first.Run.Dir, second.Run.Dir, strings.Join(found, "\n  "))
	}
	a, err := pick(armsOf(first.Run), first.Scanner, "--first")
	if err != nil {
		return nil, err
	}
	b, err := pick(armsOf(second.Run), second.Scanner, "--second")
	if err != nil {
		return nil, err
	}
	if a.label == b.label {
		a.label, b.label = a.label+" in "+a.run.Dir, b.label+" in "+b.run.Dir
	}
	return compareArms(a, b, 1)
}

func compareWithin(run *results.Run, first, second string) (*Comparison, error) {
	arms := armsOf(run)
	if len(arms) < 2 {
		return nil, fmt.Errorf("%s has one scanner: name a second run to compare it with", run.Dir)
	}
	if first == second && first != "" {
		return nil, errors.New("--first and --second name the same scanner: name two")
	}
	without := func(name string) []arm {
		return slices.DeleteFunc(slices.Clone(arms), func(a arm) bool { return a.label == name })
	}
	if first == "" {
		first = without(second)[0].label
	}
	a, err := pick(arms, first, "--first")
	if err != nil {
		return nil, err
	}
	b, err := pick(without(first), second, "--second")
	if err != nil {
		return nil, err
	}
	// The plan compares each later scanner with the first. Any other pair is one of all pairs.
	comparisons := len(arms) - 1
	if a.label != arms[0].label && b.label != arms[0].label {
		comparisons = len(arms) * (len(arms) - 1) / 2
	}
	return compareArms(a, b, comparisons)
}

func armsOf(run *results.Run) []arm {
	trials, missing := run.Planned()
	return newArms(run, trials, missing)
}

func pick(arms []arm, name, flag string) (arm, error) {
	var names []string
	for _, a := range arms {
		if a.label == name || name == "" && len(arms) == 1 {
			return a, nil
		}
		names = append(names, a.label)
	}
	return arm{}, fmt.Errorf("choose one of the scanners %q with %s", names, flag)
}

// Look applies the sequential rule at the end of a round, to the attempts so
// far, in any order. It stops once every later scanner either differs from the
// first or is within the margin of it. After the last round nothing is left to stop.
func Look(plan results.Plan, trials []results.Trial, round int) (stop bool, reason string) {
	if round >= plan.Replicates || len(plan.Scanners) < 2 {
		return false, ""
	}
	run := &results.Run{Plan: plan, Attempts: slices.Clone(trials), Stop: &results.Stop{Round: round}}
	run.Plan.Settings.StopEarly = true
	results.SortAttempts(run.Attempts)
	counted, missing := run.Planned()
	if len(missing) > 0 {
		return false, ""
	}
	arms := newArms(run, counted, nil)
	// Grades come after their scans, and a verdict on some of them is not the round's.
	if byDetection(plan) && slices.ContainsFunc(counted, func(t results.Trial) bool {
		return t.Replicate <= round && t.Gradable() && (t.Grade == nil || t.Grade.Problem != "")
	}) {
		return false, ""
	}
	var verdicts []string
	for _, later := range arms[1:] {
		c, err := compareArms(arms[0], later, len(arms)-1)
		if err != nil || c.Verdict == NotResolved && !c.WithinMargin {
			return false, ""
		}
		verdicts = append(verdicts, c.Headline())
	}
	return true, strings.Join(verdicts, "; ")
}
