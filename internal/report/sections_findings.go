package report

import (
	"cmp"
	"fmt"

	"flagrant/internal/results"
)

func (d document) findingSection() section {
	t := table{Head: []string{"Scanner", "Challenge", "Replicates", "Verified", "Finding"}}
	for _, sc := range d.Scanners {
		for _, f := range sc.Verified {
			t.add(sc.Name, f.Challenge, outOf(f.Replicates, f.Of), f.VerifiedBy, &f.Outline)
		}
	}
	const note = "Those that hold the flag or match the ground truth. Each trial's findings.json has them in full."
	return newSection("Findings", note, t, d.unusableFindings())
}

func (d document) unusableFindings() table {
	t := table{
		Caption: "Invalid findings and unreadable reports, in no rate",
		Head:    []string{"Scanner", "Challenge", "Replicate", "Problem"},
	}
	for _, trial := range d.Trials {
		if trial.FindingsError != "" {
			problem := reason("findings not measured: " + trial.FindingsError)
			t.add(trial.Scanner, trial.Challenge, trial.Replicate, problem)
		}
		for i, f := range trial.Record.Findings {
			if f.Invalid {
				problem := fmt.Sprintf("finding %d has no summary, report or proof: %s", i+1, f.Title)
				t.add(trial.Scanner, trial.Challenge, trial.Replicate, problem)
			}
		}
	}
	return t
}

func (d document) candidateSection() section {
	var tables []table
	for _, sc := range d.Scanners {
		t := table{Caption: sc.Name, Head: []string{"Challenge", "Replicates", "Finding", "Id", "Review"}}
		for _, c := range sc.Candidates {
			t.add(c.Challenge, outOf(c.Replicates, c.Of), &c.Outline, c.ID, cmp.Or(c.Review, "open"))
		}
		tables = append(tables, t)
	}
	const note = "Unverified findings, not false positives, ranked by how many replicates reported them. " +
		"List ids under confirmed or rejected in " + results.ReviewFile + ", then run flagrant report."
	return newSection("Discovery candidates", note, tables...)
}
