package results

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Differences names every way in which two plans are not the same experiment
// for the purpose. For Working, where the worker's plan may hold more, see Objections.
func (p Purpose) Differences(was, now Plan) []string {
	var found []string
	for _, a := range differing(aspects.plan, p, was, now) {
		found = append(found, change(a.name, a.value(was), a.value(now)))
	}
	found = append(found, p.challengeDifferences(was.Challenges, now.Challenges)...)
	if slices.Equal(scannerNames(was), scannerNames(now)) {
		for i := range was.Scanners {
			found = append(found, p.scannerDifferences(was.Scanners[i], now.Scanners[i])...)
		}
	}
	return found
}

func (p Purpose) challengeDifferences(was, now []Challenge) []string {
	// A run has one variant, so the first challenge stands for all. If that
	// differs, so does every digest, and a list of them would add nothing.
	if len(was) > 0 && len(now) > 0 {
		for _, a := range differing(aspects.challenge, p, was[0], now[0]) {
			if a.name != digestAspect {
				return []string{change("the "+a.name, a.value(was[0]), a.value(now[0]))}
			}
		}
	}
	added, changed, removed := p.matchChallenges(was, now)
	var found []string
	list := func(what string, ids []string) {
		if len(ids) > 0 {
			slices.Sort(ids)
			found = append(found, what+": "+FirstFew(ids))
		}
	}
	list("challenges added", added)
	list("challenges removed", removed)
	list("challenges whose files changed", changed)
	return found
}

// matchChallenges pairs two lists by id, and returns the ids that do not have an equal in the other list.
func (p Purpose) matchChallenges(was, now []Challenge) (added, changed, removed []string) {
	unmatched := make(map[string]string, len(was))
	for _, c := range was {
		unmatched[c.ID] = p.challengeIdentity(c)
	}
	for _, c := range now {
		identity, ok := unmatched[c.ID]
		if !ok {
			added = append(added, c.ID)
		} else if identity != p.challengeIdentity(c) {
			changed = append(changed, c.ID)
		}
		delete(unmatched, c.ID)
	}
	return added, changed, slices.Collect(maps.Keys(unmatched))
}

func (p Purpose) scannerDifferences(was, now Scanner) []string {
	var found []string
	was.Inputs, now.Inputs = sharedInputs(was, now), sharedInputs(now, was)
	changed := differing(aspects.scanner, p, was, now)
	for _, a := range changed {
		what := fmt.Sprintf("the %s of scanner %s", a.name, was.Name)
		_, isChecksum := a.value(was).(checksum)
		switch {
		case a.name == inputsAspect:
			found = append(found, inputDifferences(was, now)...)
		case !isChecksum:
			found = append(found, change(what, a.value(was), a.value(now)))
		case a.name != digestAspect:
			found = append(found, what+" changed")
		case len(changed) == 1:
			found = append(found, "the definition of scanner "+was.Name+" changed")
		}
	}
	return found
}

// sharedInputs returns those of a scanner's inputs that the other records too.
// A file that only one of them found is the scanner's own output, and a plan of
// the first method records no inputs at all.
func sharedInputs(of, other Scanner) map[string]string {
	shared := maps.Clone(of.Inputs)
	maps.DeleteFunc(shared, func(name, _ string) bool {
		_, recorded := other.Inputs[name]
		return !recorded
	})
	return shared
}

func inputDifferences(was, now Scanner) []string {
	var found []string
	for _, name := range slices.Sorted(maps.Keys(was.Inputs)) {
		switch {
		case was.Inputs[name] == now.Inputs[name]:
		case strings.HasPrefix(name, "$"):
			found = append(found, change(name+" of scanner "+was.Name, was.Inputs[name], now.Inputs[name]))
		default:
			found = append(found, fmt.Sprintf(
				"the file %s of scanner %s changed (if the scanner writes it itself, move it away)", name, was.Name))
		}
	}
	return found
}

// Objections says why a worker cannot take some or all of a plan's trials.
// offered is the plan that the worker would make of all its challenges and scanners.
func Objections(offered, plan Plan) []string {
	var found []string
	for _, a := range differing(aspects.plan, Working, plan, offered) {
		found = append(found, fmt.Sprintf("%s is %q in the plan and %q on the worker", a.name, a.text(plan), a.text(offered)))
	}
	identity := Working.ScannerIdentity
	for _, wanted := range plan.Scanners {
		if slices.ContainsFunc(offered.Scanners, func(s Scanner) bool { return identity(s) == identity(wanted) }) {
			continue
		}
		namesake := slices.Index(scannerNames(offered), wanted.Name)
		if namesake < 0 {
			found = append(found, "the worker was not started with scanner "+wanted.Name)
			continue
		}
		found = append(found, fmt.Sprintf("scanner %s has %s in the plan, and %s on the worker",
			wanted.Name, identity(wanted), identity(offered.Scanners[namesake])))
	}
	missing, changed, _ := Working.matchChallenges(offered.Challenges, plan.Challenges)
	if len(missing) > 0 {
		found = append(found, "the worker lacks the challenges "+FirstFew(missing))
	}
	if len(changed) > 0 {
		found = append(found, "the worker has other files, or another variant, of the challenges "+FirstFew(changed))
	}
	return found
}

// differing returns the aspects that must be equal for a purpose, and are not.
func differing[T any](all []aspect[T], purpose Purpose, was, now T) []aspect[T] {
	return slices.DeleteFunc(relevant(all, purpose), func(a aspect[T]) bool { return a.text(was) == a.text(now) })
}

func change(what string, was, now any) string {
	return fmt.Sprintf("%s: %q, then %q", what, fmt.Sprint(was), fmt.Sprint(now))
}

// FirstFew quotes up to five names for a message, and counts the rest.
func FirstFew(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%q and %d more", names[:shown], len(names)-shown)
	}
	return fmt.Sprintf("%q", names)
}
