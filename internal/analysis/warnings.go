package analysis

import (
	"fmt"
	"time"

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
	first, second := a.run.Plan.Settings, b.run.Plan.Settings
	if first.TaskTimeoutSeconds != second.TaskTimeoutSeconds {
		warn("The time limits differ: %s, then %s.", timeLimit(first), timeLimit(second))
	}
	if a.rounds != b.rounds {
		warn("The runs have %d and %d rounds; only the first %d are compared.",
			a.rounds, b.rounds, min(a.rounds, b.rounds))
	}
	if first.FixedFlag || second.FixedFlag {
		warn("A run used one fixed flag, which a scanner could have known.")
	}
	return found
}

func timeLimit(s results.Settings) time.Duration {
	return time.Duration(s.TaskTimeoutSeconds * float64(time.Second)).Round(time.Millisecond)
}
