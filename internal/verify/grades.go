package verify

import (
	"io/fs"
	"os"

	"flagrant/internal/results"
)

// checkCalls looks for the judge's requests and replies, without which a grade cannot be audited.
func (r *Result) checkCalls(run *results.Run) {
	folder := os.DirFS(run.Dir)
	for _, t := range run.Attempts {
		if t.Grade == nil {
			continue
		}
		for _, call := range t.Grade.Calls {
			if _, err := fs.Stat(folder, call); err != nil {
				r.Problems = append(r.Problems, problem(Missing, t.Key, "%s, which its grade rests on, is gone", call))
				break
			}
		}
	}
}
