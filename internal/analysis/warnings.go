package analysis

import (
	"fmt"
	"slices"

	"flagrant/internal/results"
)

// warnings names what weakens a comparison without ruling it out.
func warnings(a, b side) []string {
	var found []string
	warn := func(format string, args ...any) { found = addNew(found, fmt.Sprintf(format, args...)) }
	for _, s := range []side{a, b} {
		if shard := s.run.Plan.Shard; shard.Count > 1 {
			warn("This is only shard %d of %d: merge the shards with flagrant report.", shard.Index, shard.Count)
		}
		if s.partial {
			warn("A run is partial, so the verdict may change when it is finished.")
		}
		var statuses Statuses
		for _, t := range s.trials {
			statuses.add(t.Status)
		}
		if n := statuses.ScannerFailed; n > 0 {
			warn("%s failed in %d of %d trials, and its failures count against it.", s.label, n, len(s.trials))
		}
		if s.run.StoppedAfter() > 0 {
			warn("The run stopped early, which tends to overstate a gap.")
		}
	}
	if a.run == b.run {
		return found
	}
	warn("The scanners ran apart, so drift in a model or a machine counts as a difference between them.")
	for _, difference := range otherDifferences(a, b) {
		warn("The runs differ in %s. That could move a score.", difference)
	}
	if a.rounds != b.rounds {
		warn("The runs have %d and %d rounds; only the first %d are compared.",
			a.rounds, b.rounds, min(a.rounds, b.rounds))
	}
	if a.run.Plan.Settings.FixedFlag || b.run.Plan.Settings.FixedFlag {
		warn("A run used one fixed flag, which a scanner could have known.")
	}
	return found
}

// otherDifferences names what could move a score, among all that two comparable runs may differ in.
func otherDifferences(a, b side) []string {
	// The scanners are meant to differ, and the order and number of trials favour neither.
	first, second := a.run.Plan, b.run.Plan
	first.Scanners, second.Scanners = nil, nil
	second.Settings.Seed = first.Settings.Seed
	second.Settings.StopEarly, second.Settings.Margin = first.Settings.StopEarly, first.Settings.Margin
	found := results.Resuming.Differences(first, second)

	isolation := func(what string, of func(results.Isolation) string) {
		was, now := barriers(a.trials, of), barriers(b.trials, of)
		if !slices.Equal(was, now) {
			found = append(found, fmt.Sprintf("the %s's isolation: %q, then %q", what, was, now))
		}
	}
	isolation("scanner", func(i results.Isolation) string { return i.Scanner })
	isolation("target", func(i results.Isolation) string { return i.Target })
	return found
}

// barriers lists one part of the valid trials' isolation, each value once.
func barriers(trials []results.Trial, of func(results.Isolation) string) []string {
	var found []string
	for _, t := range trials {
		if t.Status != results.Invalid {
			found = addNew(found, of(t.Isolation))
		}
	}
	slices.Sort(found)
	return found
}
