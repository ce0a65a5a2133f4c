package analysis

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"flagrant/internal/results"
	"flagrant/internal/stats"
)

// A side is one scanner's part of a run.
type side struct {
	run       *results.Run
	catalogue catalogue
	scanner   results.Scanner
	// label is the scanner's name, with its run's if the other side has the same name.
	label string
	// trials are ordered by challenge and replicate.
	trials []results.Trial
	// unknown counts the attempts of unknown blame at each planned trial that had any.
	unknown map[results.Key]int
	// rounds is how many rounds may be compared, and level is that of their test.
	rounds int
	level  float64
	// partial says that the run lacks planned trials.
	partial bool
}

// newSides returns a side for each scanner, in the plan's order.
func newSides(run *results.Run, trials []results.Trial, missing []results.Key) []side {
	plan := run.Plan
	rounds, level := plan.Replicates, stats.Level
	if plan.Settings.StopEarly {
		// The last look was at the end of the last whole round.
		if run.StoppedAfter() > 0 {
			rounds = run.StoppedAfter()
		}
		if len(missing) > 0 {
			rounds = max(1, missing[0].Replicate-1)
		}
		level = stats.LookLevel(rounds, plan.Replicates)
	}
	sides := make([]side, len(plan.Scanners))
	challenges := newCatalogue(plan.Challenges)
	unknown := plannedUnknownBlame(run)
	for i, scanner := range plan.Scanners {
		own := make([]results.Trial, 0, len(trials)/len(sides))
		for _, t := range trials {
			if t.Scanner == scanner.Name {
				own = append(own, t)
			}
		}
		sides[i] = side{
			run: run, catalogue: challenges, scanner: scanner, label: scanner.Name,
			trials: own, unknown: unknown[scanner.Name], rounds: rounds, level: level, partial: len(missing) > 0,
		}
	}
	return sides
}

// plannedUnknownBlame returns each scanner's part of run.UnknownBlame, without trials outside the plan.
func plannedUnknownBlame(run *results.Run) map[string]map[results.Key]int {
	all := run.UnknownBlame()
	if len(all) == 0 {
		return nil
	}
	byScanner := map[string]map[results.Key]int{}
	for _, scanner := range run.Plan.Scanners {
		byScanner[scanner.Name] = map[results.Key]int{}
	}
	for _, key := range run.Plan.Keys() {
		if all[key] > 0 {
			byScanner[key.Scanner][key] = all[key]
		}
	}
	return byScanner
}

func sidesOf(run *results.Run) []side {
	trials, missing := run.Planned()
	return newSides(run, trials, missing)
}

// A Choice names one scanner of a run. The name may be empty where only one could be meant.
type Choice struct {
	Run     *results.Run
	Scanner string
}

// Compare gives the paired verdict on two scanners, of one run or of two. It
// refuses scanners that were set different tasks. An empty measure is the challenges' own.
func Compare(first, second Choice, measure string) (*Comparison, error) {
	if first.Run == second.Run {
		return compareWithin(first.Run, first.Scanner, second.Scanner, measure)
	}
	for _, run := range []*results.Run{first.Run, second.Run} {
		was, now := first.Run.Plan.MethodVersion, second.Run.Plan.MethodVersion
		if was != now && ofEarlierMethod(run.Plan) {
			return nil, fmt.Errorf("the method of %s is %s and that of %s is %s, so their rates cannot be compared; %s",
				first.Run.Dir, was, second.Run.Dir, now, rescoreAdvice(run))
		}
	}
	if found := results.Comparing.Differences(first.Run.Plan, second.Run.Plan); len(found) > 0 {
		return nil, fmt.Errorf("%s and %s set different tasks, so their rates cannot be compared; "+
			"run both on the same challenges, with the same settings:\n  %s",
			first.Run.Dir, second.Run.Dir, strings.Join(found, "\n  "))
	}
	a, err := pick(sidesOf(first.Run), first.Scanner, "--first")
	if err != nil {
		return nil, err
	}
	b, err := pick(sidesOf(second.Run), second.Scanner, "--second")
	if err != nil {
		return nil, err
	}
	if a.label == b.label {
		a.label += " in " + a.run.Dir
		b.label += " in " + b.run.Dir
	}
	return compareSides(a, b, measure, 1)
}

func compareWithin(run *results.Run, first, second, measure string) (*Comparison, error) {
	sides := sidesOf(run)
	if len(sides) < 2 {
		return nil, fmt.Errorf("%s has one scanner: name a second run to compare it with", run.Dir)
	}
	if first == second && first != "" {
		return nil, errors.New("--first and --second name the same scanner: name two")
	}
	without := func(name string) []side {
		return slices.DeleteFunc(slices.Clone(sides), func(s side) bool { return s.label == name })
	}
	if first == "" {
		first = without(second)[0].label
	}
	a, err := pick(sides, first, "--first")
	if err != nil {
		return nil, err
	}
	b, err := pick(without(first), second, "--second")
	if err != nil {
		return nil, err
	}
	// The plan compares each later scanner with the first. A pair without the first was
	// chosen afterwards, so it shares the level with every pair that could have been.
	comparisons := len(sides) - 1
	if a.label != sides[0].label && b.label != sides[0].label {
		comparisons = len(sides) * (len(sides) - 1) / 2
	}
	return compareSides(a, b, measure, comparisons)
}

func pick(sides []side, name, flag string) (side, error) {
	var names []string
	for _, s := range sides {
		if s.label == name || name == "" && len(sides) == 1 {
			return s, nil
		}
		names = append(names, s.label)
	}
	return side{}, fmt.Errorf("choose one of the scanners %q with %s", names, flag)
}
