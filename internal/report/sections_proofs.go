package report

import (
	"fmt"
	"slices"

	"flagrant/internal/analysis"
	"flagrant/internal/results"
)

var proofWords = map[string]string{
	results.ProofSolvable: "proven solvable",
	results.ProofPresent:  "flag present",
	analysis.ProofNone:    "not proven",
}

const proofNote = "A flag that is present was seen in the target, which does not show that it can be reached."

// showsProofs is false where no proof was recorded, or there is nothing to prove, as in code that is only read.
func (d document) showsProofs() bool {
	proven := slices.ContainsFunc(d.Proofs, func(p analysis.Proof) bool { return p.Proof != analysis.ProofNone })
	return proven || d.kind().Target && len(d.Proofs) > 0
}

func (d document) proofCounts() string {
	counts := map[string]int{}
	for _, p := range d.Proofs {
		counts[p.Proof]++
	}
	return fmt.Sprintf("Challenges: %d proven solvable, %d with the flag present, %d not proven.",
		counts[results.ProofSolvable], counts[results.ProofPresent], counts[analysis.ProofNone])
}

// proofSections is for the page, whose grid stands in for the table of challenges.
func (d document) proofSections() []section {
	if !d.showsProofs() {
		return nil
	}
	t := table{Head: []string{"Challenge", "Proof"}}
	for _, p := range d.Proofs {
		t.add(p.Challenge, proofWords[p.Proof])
	}
	return []section{newSection("Proofs", d.proofCounts()+" "+proofNote, t)}
}
