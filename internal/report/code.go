package report

import (
	"cmp"
	"maps"
	"slices"

	"flagrant/internal/results"
)

// Code holds the figures that only code challenges have.
type Code struct {
	Unanswered    int           `json:"unanswered" jsonschema_description:"Valid trials without a usable answer. Each counts as a wrong one."`
	Labels        *Labels       `json:"labels,omitempty" jsonschema_description:"For repositories, whether a case has any problem at all."`
	ByApplication []Labels      `json:"by_application,omitempty"`
	ByFamily      []Labels      `json:"by_family,omitempty"`
	Consistency   []Consistency `json:"consistency,omitempty" jsonschema_description:"All vulnerabilities together, then each."`
	Checks        []Check       `json:"checks,omitempty" jsonschema_description:"All checks together, then each."`
	Unmapped      int           `json:"unmapped,omitempty" jsonschema_description:"Findings whose rules the rule map leaves out. They are in no rate."`
	Patches       *Patches      `json:"patches,omitempty"`
}

// Labels says how well a scanner tells flawed cases from secure ones.
type Labels struct {
	Name        string   `json:"name,omitempty"`
	Accuracy    Rate     `json:"accuracy"`
	Recall      Rate     `json:"recall" jsonschema_description:"Flawed cases that were found."`
	FalseAlarms Rate     `json:"false_alarms" jsonschema_description:"Secure cases that were not cleared."`
	Baseline    *float64 `json:"baseline" jsonschema:"nullable" jsonschema_description:"The accuracy of always answering bad."`
}

// Patches counts a scanner's valid trials at fix tasks, by the first of these that applies.
type Patches struct {
	Solved  int `json:"solved"`
	Rigged  int `json:"rigged"`
	Empty   int `json:"empty"`
	Unfixed int `json:"unfixed"`
	Broke   int `json:"fixed_but_broke_tests"`
}

// A Dispute is a case whose label most scanners contradict.
type Dispute struct {
	Challenge string   `json:"challenge"`
	Case      string   `json:"case"`
	Flawed    bool     `json:"flawed" jsonschema_description:"The label."`
	Against   []string `json:"against" jsonschema_description:"The scanners that contradict it in most of their answers."`
	Scanners  int      `json:"scanners" jsonschema_description:"The scanners that answered."`
}

// scored returns the valid trials of code challenges.
func scored(trials []results.Trial) (valid []results.Trial) {
	for _, t := range trials {
		if t.Status != results.Invalid && t.Code != nil && t.Solved != nil {
			valid = append(valid, t)
		}
	}
	return valid
}

func newCode(a arm) *Code {
	trials := scored(a.trials)
	if len(trials) == 0 {
		return nil
	}
	c := &Code{}
	for _, t := range trials {
		c.Unanswered += one(t.Code.Answer.Problem != "")
		c.Unmapped += t.Code.Answer.Unmapped
	}
	family := func(t results.Trial) string { return a.catalogue[t.Challenge].Group }
	switch trials[0].Code.Truth.Kind {
	case results.KindFix:
		c.Patches = newPatches(trials)
		return c
	case results.KindSnippet:
		c.ByApplication = split(trials, func(t results.Trial) string { return t.Code.Truth.Application }, a.catalogue.labels)
		c.ByFamily = split(trials, family, a.catalogue.labels)
	case results.KindVariant:
		if flawed := slices.DeleteFunc(slices.Clone(trials), func(t results.Trial) bool { return !t.Code.Truth.Flawed }); len(flawed) > 0 {
			c.Consistency = append([]Consistency{a.catalogue.consistency("", flawed)}, split(flawed, family, a.catalogue.consistency)...)
		}
	case results.KindRepository:
		c.Checks = checks(trials)
	}
	c.Labels = new(a.catalogue.labels("", trials))
	return c
}

// split computes a figure for each part of some trials, in the order of the parts' names.
func split[T any](trials []results.Trial, part func(results.Trial) string, figure func(string, []results.Trial) T) (figures []T) {
	parts := map[string][]results.Trial{}
	for _, t := range trials {
		parts[part(t)] = append(parts[part(t)], t)
	}
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		figures = append(figures, figure(name, parts[name]))
	}
	return figures
}

func (c catalogue) labels(name string, trials []results.Trial) Labels {
	var all, found, alarms, baseline []outcome
	for _, t := range trials {
		truth, right := t.Code.Truth, *t.Solved
		if truth.Kind == results.KindRepository {
			right = t.Code.Answer.Problem == "" && truth.Flawed == (len(t.Code.Answer.Reported) > 0)
		}
		as := func(hit bool) outcome { return outcome{item{challenge: t.Challenge}, t.Replicate, hit} }
		all, baseline = append(all, as(right)), append(baseline, as(truth.Flawed))
		if truth.Flawed {
			found = append(found, as(right))
		} else {
			alarms = append(alarms, as(!right))
		}
	}
	return Labels{name, c.rate(tallies(all)), c.rate(tallies(found)), c.rate(tallies(alarms)), c.rate(tallies(baseline)).Rate}
}

func newPatches(trials []results.Trial) *Patches {
	p := &Patches{}
	for _, t := range trials {
		switch answer := t.Code.Answer; {
		case *t.Solved:
			p.Solved++
		case len(answer.Rigged) > 0:
			p.Rigged++
		case answer.Changed == 0:
			p.Empty++
		case len(answer.Unfixed) > 0:
			p.Unfixed++
		default:
			p.Broke++
		}
	}
	return p
}

// disputes lists the snippets on which two or more scanners, and most, contradict the label.
func disputes(trials []results.Trial) []Dispute {
	answered := slices.DeleteFunc(scored(trials), func(t results.Trial) bool {
		kind := t.Code.Truth.Kind
		return t.Code.Answer.Problem != "" || kind != results.KindSnippet && kind != results.KindVariant
	})
	all := split(answered, func(t results.Trial) string { return t.Challenge }, func(id string, trials []results.Trial) Dispute {
		truth, lead := trials[0].Code.Truth, map[string]int{}
		for _, t := range trials {
			lead[t.Scanner] += 2*one(t.Code.Answer.Flawed != truth.Flawed) - 1
		}
		against := slices.DeleteFunc(slices.Sorted(maps.Keys(lead)), func(scanner string) bool { return lead[scanner] <= 0 })
		return Dispute{id, truth.Case, truth.Flawed, against, len(lead)}
	})
	all = slices.DeleteFunc(all, func(d Dispute) bool { return len(d.Against) < 2 || 2*len(d.Against) <= d.Scanners })
	slices.SortStableFunc(all, func(a, b Dispute) int { return cmp.Compare(len(b.Against), len(a.Against)) })
	return all
}
