package app

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"flagrant/internal/label"
	"flagrant/internal/results"
	"flagrant/internal/score"
	"flagrant/internal/textfile"
)

// loadRuleMap reads a file that gives, for each of a scanner's own rule ids, a rule of the corpus.
func (j *job) loadRuleMap() (map[string]string, error) {
	file := j.cfg.Scanners.RuleMap
	if file == "" {
		return nil, nil
	}
	if j.kind.Reply != score.ReplyFindings {
		return nil, errors.New("--rule-map applies only to labelled repositories; leave it out")
	}
	var ruleMap map[string]string
	if err := textfile.Load(file, &ruleMap, textfile.Strict); err != nil {
		return nil, err
	}
	if len(ruleMap) == 0 {
		return nil, fmt.Errorf("%s maps no rule; write a line such as "+
			"\"my-rule-id: access-control/missing-ownership\" for each", file)
	}
	rules := j.corpus.Challenges[0].Code.Truth.Rules
	for _, id := range slices.Sorted(maps.Keys(ruleMap)) {
		flaw, known := label.Place(results.Flaw{Rule: ruleMap[id]}, rules)
		if !known {
			return nil, fmt.Errorf("%s maps %s to %q, which is no rule; use one of %s",
				file, id, ruleMap[id], strings.Join(rules, ", "))
		}
		ruleMap[id] = flaw.Check + "/" + flaw.Rule
	}
	return ruleMap, nil
}
