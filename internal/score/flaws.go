package score

import (
	"cmp"
	"slices"

	"flagrant/internal/findings"
	"flagrant/internal/label"
	"flagrant/internal/results"
)

// flaws reads the stored findings as flaws. A finding that fits no rule is a
// false one, unless the scanner has a rule map which leaves its rule out.
func (e evidence) flaws(rules []string, ruleMap map[string]string) (answer results.Answer, err error) {
	var stored []findings.Finding
	if file, _ := e.find(results.FindingsFile); file != "" {
		if err := results.ReadJSON(file, &stored); err != nil {
			return answer, err
		}
	}
	if len(stored) > 0 && !slices.ContainsFunc(stored, func(f findings.Finding) bool { return f.Rule != "" }) {
		return results.Answer{Problem: "none of its findings names a rule; each needs a check, a rule and a file"}, nil
	}
	for _, f := range stored {
		given := results.Flaw{Check: f.Check, Rule: f.Rule, File: cmp.Or(f.File, f.Location)}
		if mapped, ok := ruleMap[f.Rule]; ok {
			given.Check, given.Rule = "", mapped
		}
		if flaw, known := label.Place(given, rules); !known && len(ruleMap) > 0 && f.Check == "" {
			answer.Unmapped++
		} else {
			answer.Reported = append(answer.Reported, flaw)
		}
	}
	answer.Reported = label.Distinct(answer.Reported)
	return answer, nil
}
