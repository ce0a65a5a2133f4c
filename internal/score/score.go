package score

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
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
// of results.Trial, and all are empty in an invalid trial.
type Score struct {
	Captured   *bool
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

// WriteInto replaces a record's score.
func (s Score) WriteInto(r *results.Trial) {
	r.Captured, r.FoundAt, r.WrongFlags = s.Captured, s.FoundAt, s.WrongFlags
	r.Solved, r.Code = s.Solved, s.Code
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

// Recheck scores a finished trial again from its folder, and says how its record
// differs from that, if it does. The record may come from anyone.
func Recheck(dir string, record results.Trial, challenge results.Challenge, scanner results.Scanner) error {
	kind := StoredKind(challenge)
	if err := checkFields(record, kind, challenge.Seal); err != nil || record.Status == results.Invalid {
		return err
	}
	fresh, err := kind.NewOracle().Score(Stored{dir, record, scanner})
	if err != nil {
		return err
	}
	switch {
	case kind.Flag:
		return compareCapture(record, fresh)
	case record.Solved != nil:
		return compareSolution(record, fresh)
	}
	return nil
}

// checkFields checks that a record has the fields of its status and kind, and no others.
func checkFields(r results.Trial, kind Kind, seal string) error {
	valid := r.Status != results.Invalid
	wantsCapture, wantsSolution := valid && kind.Flag, valid && kind.Measure == MeasureSolved
	switch {
	case kind.NewOracle == nil:
		return errors.New("no oracle scores a challenge of its kind")
	case !slices.Contains(results.Statuses, r.Status):
		return errors.New("its status is unknown")
	case !valid && r.Reason == "":
		return errors.New("it is invalid without a reason")
	case !wantsCapture && r.Captured != nil:
		return errors.New("it records a capture or a miss, but is invalid or has no flag")
	case wantsCapture && r.Captured == nil:
		return errors.New("it is valid, but records neither a capture nor a miss")
	case wantsCapture && flags.Check(r.Flag) != nil:
		return errors.New("its flag is not one that a trial could have")
	case !wantsSolution && (r.Solved != nil || r.Code != nil):
		return errors.New("it records a solution or a miss, but is invalid or has no code challenge")
	case wantsSolution && (r.Solved == nil || r.Code == nil):
		return errors.New("it is a valid trial of a code challenge, but does not record an answer alone")
	case wantsSolution && r.Code.Truth.Seal() != seal:
		return errors.New("its right answer is not the one that the plan fixed")
	}
	return nil
}

func compareCapture(r results.Trial, fresh Score) error {
	switch {
	case *r.Captured && !*fresh.Captured:
		return errors.New("it records a capture, but the flag is not in its evidence")
	case !*r.Captured && *fresh.Captured:
		return errors.New("it records a miss, but the flag is in " + fresh.FoundAt.File)
	case !reflect.DeepEqual(r.FoundAt, fresh.FoundAt):
		return errors.New("the flag is not where its record says")
	case !slices.Equal(r.WrongFlags, fresh.WrongFlags):
		return errors.New("its wrong flags are not those in its evidence")
	}
	return nil
}

func compareSolution(r results.Trial, fresh Score) error {
	// As JSON, an empty list and an absent one are the same.
	recordedAnswer, _ := json.Marshal(r.Code.Answer)
	freshAnswer, _ := json.Marshal(fresh.Code.Answer)
	switch {
	case !bytes.Equal(recordedAnswer, freshAnswer):
		return errors.New("its answer is not the one in its evidence")
	case !*r.Solved && *fresh.Solved:
		return errors.New("it records a miss, but its evidence solves the challenge")
	case *r.Solved && !*fresh.Solved:
		return errors.New("it records a solution, but its evidence does not solve the challenge")
	}
	return nil
}
