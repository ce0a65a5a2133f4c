package analysis

import (
	"cmp"
	"maps"
	"slices"

	"flagrant/internal/results"
	"flagrant/internal/score"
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

// answered returns the valid trials whose records hold a scored answer.
func answered(trials []results.Trial) (valid []results.Trial) {
	for _, t := range trials {
		if t.Status != results.Invalid && t.Code != nil && t.Solved != nil {
			valid = append(valid, t)
		}
	}
	return valid
}

func newCode(side side) *Code {
	trials := answered(side.trials)
	if len(trials) == 0 {
		return nil
	}
	c := &Code{}
	var flawed []results.Trial
	for _, t := range trials {
		if t.Code.Answer.Problem != "" {
			c.Unanswered++
		}
		c.Unmapped += t.Code.Answer.Unmapped
		if t.Code.Truth.Flawed {
			flawed = append(flawed, t)
		}
	}
	challenges := side.catalogue
	application := func(t results.Trial) string { return t.Code.Truth.Application }
	family := func(t results.Trial) string { return challenges[t.Challenge].Group }
	for _, figure := range KindOf(side.run.Plan).Figures {
		switch figure {
		case score.FigureLabels:
			c.Labels = new(challenges.labels("", trials))
		case score.FigureFamilies:
			c.ByApplication = split(trials, application, challenges.labels)
			c.ByFamily = split(trials, family, challenges.labels)
		case score.FigureConsistency:
			if len(flawed) > 0 {
				each := split(flawed, family, challenges.consistency)
				c.Consistency = slices.Insert(each, 0, challenges.consistency("", flawed))
			}
		case score.FigureChecks:
			c.Checks = checks(trials)
		case score.FigurePatches:
			c.Patches = newPatches(trials)
		}
	}
	return c
}

// split computes a figure for each part of some trials, in the order of the parts' names.
func split[T any](
	trials []results.Trial, part func(results.Trial) string, figure func(string, []results.Trial) T,
) (figures []T) {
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
	accuracy := func(t results.Trial) (hit, measured bool) { return c.rightLabel(t), true }
	recall := func(t results.Trial) (hit, measured bool) { return c.rightLabel(t), t.Code.Truth.Flawed }
	falseAlarm := func(t results.Trial) (hit, measured bool) { return !c.rightLabel(t), !t.Code.Truth.Flawed }
	alwaysBad := func(t results.Trial) (hit, measured bool) { return t.Code.Truth.Flawed, true }
	return Labels{
		Name:        name,
		Accuracy:    c.rateOf(byTrial(accuracy), trials),
		Recall:      c.rateOf(byTrial(recall), trials),
		FalseAlarms: c.rateOf(byTrial(falseAlarm), trials),
		Baseline:    c.rateOf(byTrial(alwaysBad), trials).Rate,
	}
}

// rightLabel reports whether a trial told a flawed case from a secure one. Where
// the answer is a list of flaws, reporting any flaw calls the case flawed.
func (c catalogue) rightLabel(t results.Trial) bool {
	if score.StoredKind(c[t.Challenge]).Reply != score.ReplyFindings {
		return *t.Solved
	}
	calledFlawed := len(t.Code.Answer.Reported) > 0
	return t.Code.Answer.Problem == "" && calledFlawed == t.Code.Truth.Flawed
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

// disputes lists the cases on which two or more scanners, and most, contradict the label.
func disputes(trials []results.Trial) []Dispute {
	usable := slices.DeleteFunc(answered(trials), func(t results.Trial) bool { return t.Code.Answer.Problem != "" })
	all := split(usable, func(t results.Trial) string { return t.Challenge }, newDispute)
	all = slices.DeleteFunc(all, func(d Dispute) bool { return len(d.Against) < 2 || 2*len(d.Against) <= d.Scanners })
	slices.SortStableFunc(all, func(a, b Dispute) int { return cmp.Compare(len(b.Against), len(a.Against)) })
	return all
}

func newDispute(challenge string, trials []results.Trial) Dispute {
	truth := trials[0].Code.Truth
	// lead is how many more of a scanner's answers contradict the label than agree with it.
	lead := map[string]int{}
	for _, t := range trials {
		if t.Code.Answer.Flawed != truth.Flawed {
			lead[t.Scanner]++
		} else {
			lead[t.Scanner]--
		}
	}
	d := Dispute{Challenge: challenge, Case: truth.Case, Flawed: truth.Flawed, Scanners: len(lead)}
	for _, scanner := range slices.Sorted(maps.Keys(lead)) {
		if lead[scanner] > 0 {
			d.Against = append(d.Against, scanner)
		}
	}
	return d
}
