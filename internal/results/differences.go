package results

import (
	"fmt"
	"maps"
	"slices"
)

// Differences names every way in which two plans are not the same experiment.
// Replicates and shards are left to the caller, as those may differ.
func Differences(was, now Plan) []string {
	found := differences(TaskDifferences(was, now))
	a, b := was.Settings, now.Settings
	found.note("--task-timeout, in seconds", a.TaskTimeoutSeconds, b.TaskTimeoutSeconds)
	found.note("--seed", a.Seed, b.Seed)
	found.note("use of --flag", a.FixedFlag, b.FixedFlag)
	found.note("--allow", a.Allow, b.Allow)
	found.note("the digest of --env", a.Variables, b.Variables)
	found.note("--no-confirm", a.Unconfirmed, b.Unconfirmed)
	found.note("--stop-early", a.StopEarly, b.StopEarly)
	found.note("--margin", a.Margin, b.Margin)
	if found.note("the scanners", scannerNames(was), scannerNames(now)) {
		return found
	}
	for i, a := range was.Scanners {
		b := now.Scanners[i]
		changed := found.note("the version of scanner "+a.Name, a.Version, b.Version)
		changed = found.note("the models of scanner "+a.Name, a.Models, b.Models) || changed
		if !maps.Equal(a.RuleMap, b.RuleMap) {
			found, changed = append(found, "the --rule-map of scanner "+a.Name+" changed"), true
		}
		if !changed && a.Digest != b.Digest {
			found = append(found, "the definition of scanner "+a.Name+" changed")
		}
	}
	return found
}

// TaskDifferences names the ways in which two plans set their scanners
// different tasks: the method, the challenges, their variant and the hints.
func TaskDifferences(was, now Plan) []string {
	var found differences
	found.note("the method", was.MethodVersion, now.MethodVersion)
	found.note("--hints", was.Settings.Hints, now.Settings.Hints)
	if len(was.Challenges) > 0 && len(now.Challenges) > 0 && found.note("the variant", was.Challenges[0].Variant, now.Challenges[0].Variant) {
		return found // every digest differs with it
	}

	digests := make(map[string]string, len(was.Challenges))
	for _, c := range was.Challenges {
		digests[c.ID] = c.Digest
	}
	var added, changed, removed []string
	for _, c := range now.Challenges {
		if digest, ok := digests[c.ID]; !ok {
			added = append(added, c.ID)
		} else if digest != c.Digest {
			changed = append(changed, c.ID)
		}
		delete(digests, c.ID)
	}
	for id := range digests {
		removed = append(removed, id)
	}
	found.list("challenges added", added)
	found.list("challenges removed", removed)
	found.list("challenges whose files changed", changed)
	return found
}

type differences []string

func (d *differences) note(what string, was, now any) bool {
	a, b := fmt.Sprint(was), fmt.Sprint(now)
	if a != b {
		*d = append(*d, fmt.Sprintf("%s: %q, then %q", what, a, b))
	}
	return a != b
}

func (d *differences) list(what string, ids []string) {
	const shown = 5
	slices.Sort(ids)
	if len(ids) > shown {
		*d = append(*d, fmt.Sprintf("%s: %q and %d more", what, ids[:shown], len(ids)-shown))
	} else if len(ids) > 0 {
		*d = append(*d, fmt.Sprintf("%s: %q", what, ids))
	}
}

func scannerNames(p Plan) []string {
	names := make([]string, len(p.Scanners))
	for i, s := range p.Scanners {
		names[i] = s.Name
	}
	return names
}
