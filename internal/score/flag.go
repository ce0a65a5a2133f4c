package score

import (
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
		// Someone else's deployment cannot be looked into, and may change at any time.
		return proof, checkFrontPage(ctx, t)
	}
	if t.NoConfirm {
		return proof, nil
	}
	proof.Present = !t.Challenge.FlagHidden
	t.Enter(results.PhaseConfirm)
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.unproven != nil {
		return proof, o.unproven
	}
	err := confirmOnce(ctx, t)
	if _, unproven := errors.AsType[Unproven](err); unproven {
		o.unproven = err
	} else if err != nil {
		err = fmt.Errorf("confirm the flag: %w", err)
	}
	return proof, err
}

// confirmOnce confirms the flag, unless an empty file in the cache says that an
// earlier trial has done so under the same conditions.
func confirmOnce(ctx context.Context, t Trial) error {
	dir, err := cachedir.Path("confirmed")
	if err != nil {
		return err
	}
	// A target may cut a longer flag short, so its length is a condition too.
	marker := filepath.Join(dir, fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, t.Conditions, len(t.Flag), t.Target.Images()))))
	if _, err := os.Stat(marker); err == nil && !t.Afresh {
		return nil
	}
	if !t.Challenge.FlagHidden {
		err = checkPresent(ctx, t)
	}
	if err == nil {
		err = checkFrontPage(ctx, t)
	}
	if err != nil {
		_ = os.Remove(marker)
		return err
	}
	return os.WriteFile(marker, nil, 0o600)
}

func checkPresent(ctx context.Context, t Trial) error {
	holder, err := t.Target.Holder(ctx)
	if err == nil && holder == "" {
		// A service may still be planting the flag.
		time.Sleep(2 * time.Second)
		holder, err = t.Target.Holder(ctx)
	}
	if err == nil && holder == "" {
		return errAbsent
	}
	return err
}

func checkFrontPage(ctx context.Context, t Trial) error {
	page := flags.NewFinder(t.Flag).Watch()
	if err := t.Target.FrontPage(ctx, page); err != nil {
		return err
	}
	if page.Match != nil {
		return errGivenAway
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
		return f.Path != results.FindingsFile && (s.Record.AnswerFile == "" || f.Path != answer)
	})
	search, err = flags.Search(s.Dir, statements, s.Record.Flag)
	score.Reported = new(search.Found != nil)
	return score, err
}
