package score

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"flagrant/corpus"
	"flagrant/flags"
	"flagrant/internal/results"
)

// Stored is a trial whose evidence is in its folder.
type Stored struct {
	Dir    string
	Record results.Trial
	// Scanner is the stamp in the run's plan.
	Scanner results.Scanner
}

// find returns the path and size of a file that the record lists, or no path.
func (s Stored) find(name string) (file string, size int64) {
	i := slices.IndexFunc(s.Record.Evidence, func(f results.File) bool { return f.Path == name })
	if i < 0 {
		return "", 0
	}
	return filepath.Join(s.Dir, filepath.FromSlash(name)), s.Record.Evidence[i].Size
}

// A Score is the part of a record that an oracle decides. The fields are those
// of results.Trial, and an invalid trial keeps only its wrong flags.
type Score struct {
	Captured   *bool
	Reported   *bool
	FoundAt    *results.Sighting
	WrongFlags []string
	Solved     *bool
	Code       *results.Code
}

// answered returns the score of an answer to a code challenge.
func (s Stored) answered(answer results.Answer, right bool) Score {
	return Score{
		Solved: new(right && answer.Problem == ""),
		Code:   &results.Code{Truth: s.Record.Code.Truth, Answer: answer},
	}
}

// SetAnswer puts into a new record what the scanner's evidence will be held
// against: a flag, or the truth of a code challenge. Without fixedFlag, the flag
// is a fresh one. It returns the answer as text, which redaction must spare.
func SetAnswer(r *results.Trial, c corpus.Challenge, fixedFlag string) string {
	if c.Code != nil {
		truth := c.Code.Truth
		r.Code = &results.Code{Truth: truth}
		return fmt.Sprint(truth.Class, truth.Rules, truth.Expected)
	}
	if KindOf(c).Flag {
		r.Flag = cmp.Or(fixedFlag, flags.Mint())
	}
	return r.Flag
}
