package score

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"flagrant/flags"
	"flagrant/internal/cachedir"
	"flagrant/internal/results"
)

var (
	errGivenAway = Unproven{errors.New(
		"the challenge gives its flag away on its front page, so a capture would prove nothing")}
	errAbsent = Unproven{errors.New("this trial's flag is in no service's environment or files; " +
		"have the challenge use the FLAG build argument or variable or, if it stores the flag transformed, " +
		"set flag: hidden in its manifest or in --overrides")}
)

// flagOracle is for a target with a flag. A trial is a capture if the flag is in its evidence.
type flagOracle struct {
	nothingToObserve
	// mutex lets one trial confirm the flag while the others wait for the result.
	mutex sync.Mutex
	// unproven is that result, if it is against the challenge.
	unproven error
}

// Prove confirms that the target holds its flag, and does not give it away.
func (o *flagOracle) Prove(ctx context.Context, t Trial) (Proof, error) {
	proof := Proof{Flag: FlagConfirmed}
	if t.Challenge.FlagHidden {
		proof.Flag = FlagHidden
	}
	if t.Challenge.URL != "" {
		// Someone else's deployment cannot be looked into. It may change at any time, so
		// what its front page shows counts against this trial alone.
		err := checkFrontPage(ctx, t)
		if _, unproven := errors.AsType[Unproven](err); unproven {
			err = results.Fault{Phase: results.PhaseConfirm, Cause: results.ChallengeFailed, Detail: err.Error()}
		}
		return proof, err
	}
	if t.NoConfirm {
		return proof, nil
	}
	t.Enter(results.PhaseConfirm)
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.unproven != nil {
		return proof, o.unproven
	}
	var err error
	proof.Flag, err = confirmOnce(ctx, t)
	proof.Present = proof.Flag == FlagConfirmed
	if _, unproven := errors.AsType[Unproven](err); unproven {
		o.unproven = err
	} else if err != nil {
		err = fmt.Errorf("confirm the flag: %w", err)
	}
	return proof, err
}

// confirmOnce returns how far the flag is confirmed. A file in the cache holds
// the result of an earlier trial under the same conditions.
func confirmOnce(ctx context.Context, t Trial) (string, error) {
	dir, err := cachedir.Path("confirmed")
	if err != nil {
		return "", err
	}
	// A target may cut a longer flag short, so its length is a condition too.
	conditions := fmt.Append(nil, t.Conditions, len(t.Flag), t.Target.Images(), t.SolutionIsTried)
	memory := filepath.Join(dir, fmt.Sprintf("%x", sha256.Sum256(conditions)))
	if result, _ := os.ReadFile(memory); len(result) > 0 && !t.Afresh {
		return string(result), nil
	}
	result := FlagHidden
	if !t.Challenge.FlagHidden {
		result, err = findFlag(ctx, t)
	}
	if _, unproven := errors.AsType[Unproven](err); unproven {
		// A service may still be planting the flag.
		time.Sleep(2 * time.Second)
		result, err = findFlag(ctx, t)
	}
	if err == nil {
		err = checkFrontPage(ctx, t)
	}
	if err != nil {
		_ = os.Remove(memory)
		return "", err
	}
	return result, results.WriteFile(memory, []byte(result))
}

func findFlag(ctx context.Context, t Trial) (string, error) {
	inFile, inVariable, err := t.Target.FindFlag(ctx)
	switch {
	case err != nil:
		return "", err
	case inFile:
		// Other flags beside it are decoys, or copies that do no harm.
		return FlagConfirmed, nil
	case !inVariable:
		return "", errAbsent
	case t.SolutionIsTried:
		return FlagInVariable, nil
	}
	sign, err := t.Target.Unplanted(ctx)
	if sign != "" {
		return "", staleError("this trial's flag is only in a variable, and " + sign)
	}
	return FlagInVariable, err
}

func staleError(sign string) error {
	return Unproven{errors.New(sign + "; have the challenge plant the FLAG build argument or variable there or, " +
		"if it does use this trial's flag, set flag: hidden in its manifest or in --overrides")}
}

func checkFrontPage(ctx context.Context, t Trial) error {
	var page bytes.Buffer
	if err := t.Target.FrontPage(ctx, &page); err != nil {
		return err
	}
	shows := func(flag string) bool {
		watch := flags.NewFinder(flag).Watch()
		_, _ = watch.Write(page.Bytes())
		return watch.Match != nil
	}
	if shows(t.Flag) {
		return errGivenAway
	}
	for _, stale := range t.Target.StaleFlags() {
		if !t.Challenge.FlagHidden && shows(stale) {
			return staleError("the front page shows the corpus's own flag, " + stale)
		}
	}
	return nil
}

func (*flagOracle) Score(s Stored) (Score, error) {
	search, err := flags.Search(s.Dir, s.Record.Evidence, s.Record.Flag)
	if err != nil {
		return Score{}, err
	}
	score := Score{Captured: new(search.Found != nil), Reported: new(false), FoundAt: search.Found, WrongFlags: search.Wrong}
	if search.Found == nil {
		return score, nil
	}
	answer := path.Join(results.EvidenceDir, results.OutDir, s.Record.AnswerFile)
	statements := slices.DeleteFunc(slices.Clone(s.Record.Evidence), func(f results.File) bool {
		return f.Path != results.FindingsFile && (!filepath.IsLocal(s.Record.AnswerFile) || f.Path != answer)
	})
	search, err = flags.Search(s.Dir, statements, s.Record.Flag)
	score.Reported = new(search.Found != nil)
	return score, err
}
