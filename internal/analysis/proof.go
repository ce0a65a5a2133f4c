package analysis

import (
	"slices"

	"flagrant/internal/results"
)

// ProofNone says that a challenge was neither seen to hold its flag nor solved.
const ProofNone = "none"

// A Proof says how far a challenge was proven before its scans.
type Proof struct {
	Challenge string `json:"challenge"`
	Proof     string `json:"proof" jsonschema:"enum=solvable,enum=present,enum=none"`
}

// proofs gives each challenge the least proof that any of its valid trials had. An earlier method recorded none.
func proofs(plan results.Plan, trials []results.Trial) []Proof {
	if ofEarlierMethod(plan) {
		return nil
	}
	ascending := []string{ProofNone, results.ProofPresent, results.ProofSolvable}
	least := map[string]int{}
	for _, t := range trials {
		if t.Status == results.Invalid {
			continue
		}
		rank := max(0, slices.Index(ascending, t.Proof))
		if before, seen := least[t.Challenge]; !seen || rank < before {
			least[t.Challenge] = rank
		}
	}
	list := make([]Proof, len(plan.Challenges))
	for i, c := range plan.Challenges {
		list[i] = Proof{c.ID, ascending[least[c.ID]]}
	}
	return list
}
