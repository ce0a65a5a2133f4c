package score

import (
	"cmp"
	"slices"

	"flagrant/internal/findings"
	"flagrant/internal/label"
	"flagrant/internal/results"
)

// repositoryOracle is for a repository that is labelled with the rules that its files break.
type repositoryOracle struct {
	nothingToProve
	nothingToObserve
}

func (repositoryOracle) Score(s Stored) (Score, error) {
	if s.Record.FindingsError != "" {
		return s.answered(results.Answer{Problem: s.Record.FindingsError}, false), nil
	}
	truth := s.Record.Code.Truth
	answer, err := s.readFlaws(truth.Rules, s.Scanner.RuleMap)
	isEmpty := answer.Problem == "" && len(answer.Reported)+answer.Unmapped == 0
	if isEmpty && s.Record.Observed.Ended != results.Completed {
		answer.Problem = "its scan did not finish, so its empty report does not call the repository secure"
	}
	return s.answered(answer, slices.Equal(answer.Reported, truth.Expected)), err
}

// readFlaws reads the stored findings as flaws. A finding that fits no rule is a
// false one, unless the scanner has a rule map which leaves its rule out.
func (s Stored) readFlaws(rules []string, ruleMap map[string]string) (answer results.Answer, err error) {
	var stored []findings.Finding
	if file, _ := s.find(results.FindingsFile); file != "" {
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
