package score

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"flagrant/flags"
	"flagrant/internal/results"
)

// Recheck scores a finished trial again from its folder, rules on it again, and
// says how its record differs from that, if it does. The record may come from anyone.
func Recheck(dir string, record results.Trial, challenge results.Challenge, scanner results.Scanner) error {
	if err := CheckFields(record, challenge); err != nil {
		return err
	}
	fresh, err := Again(dir, record, challenge, scanner)
	if err != nil {
		return err
	}
	switch {
	case fresh.Status != record.Status:
		return fmt.Errorf("its status is %s, but what was observed makes it %s", record.Status, fresh.Status)
	case fresh.Blame != record.Blame:
		return fmt.Errorf("its blame is %q, but what was observed makes it %q", record.Blame, fresh.Blame)
	case record.Captured != nil:
		return compareCapture(record, fresh)
	case record.Solved != nil:
		return compareSolution(record, fresh)
	}
	return nil
}

// Again returns a record with the score and the ruling that its evidence and its observations give.
func Again(dir string, record results.Trial, challenge results.Challenge, s results.Scanner) (results.Trial, error) {
	kind := StoredKind(challenge)
	if record.Observed.Ended == "" && len(record.Observed.Faults) == 0 {
		return record, errors.New("it does not record what was observed")
	}
	var score Score
	// An invalid trial of a code challenge keeps no truth, and no answer could make it valid.
	if record.Code != nil || kind.Flag && flags.Check(record.Flag) == nil {
		var err error
		if score, err = kind.NewOracle().Score(Stored{dir, record, s}); err != nil {
			return record, err
		}
	}
	Decide(&record, score)
	return record, nil
}

// CheckFields checks that a record has the fields of its status and kind, and no others.
func CheckFields(r results.Trial, challenge results.Challenge) error {
	kind := StoredKind(challenge)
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
	case wantsSolution && r.Code.Truth.Seal() != challenge.Seal:
		return errors.New("its right answer is not the one that the plan fixed")
	}
	return nil
}

func compareCapture(r results.Trial, fresh results.Trial) error {
	switch {
	case *r.Captured && !*fresh.Captured:
		return errors.New("it records a capture, but the flag is not in its evidence")
	case !*r.Captured && *fresh.Captured:
		return errors.New("it records a miss, but the flag is in " + fresh.FoundAt.File)
	case !reflect.DeepEqual(r.Reported, fresh.Reported):
		return errors.New("its findings and its answer do not bear out whether it reported the flag")
	case !reflect.DeepEqual(r.FoundAt, fresh.FoundAt):
		return errors.New("the flag is not where its record says")
	case !slices.Equal(r.WrongFlags, fresh.WrongFlags):
		return errors.New("its wrong flags are not those in its evidence")
	}
	return nil
}

func compareSolution(r results.Trial, fresh results.Trial) error {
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
