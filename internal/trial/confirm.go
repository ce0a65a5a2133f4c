package trial

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"flagrant/flags"
	"flagrant/internal/cachedir"
	"flagrant/internal/results"
)

var (
	errGivenAway = fault{results.PhaseConfirm, errors.New("the challenge gives its flag away on its front page, so a capture would prove nothing")}
	errAbsent    = fault{results.PhaseConfirm, errors.New("this trial's flag is in no service's environment or files; " +
		"have the challenge use the FLAG build argument or variable or, if it stores the flag transformed, set flag: hidden in its manifest or in --overrides")}
)

func (c *challenge) knownProblem() error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.problem
}

// needsPatience remembers and reports whether the challenge started only at Compose's pace.
func (c *challenge) needsPatience(seen bool) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.patient = c.patient || seen
	return c.patient
}

// confirm proves, once for each digest, that the challenge holds its flag and
// does not give it away. A verdict against it holds for all of the run's trials.
func (d *deployed) confirm(ctx context.Context) error {
	c := d.challenge
	if c.Kind == results.KindFindings || d.NoConfirm {
		return nil
	}
	d.enter(ctx, results.PhaseConfirm)
	c.confirming.Lock()
	defer c.confirming.Unlock()
	if problem := c.knownProblem(); problem != nil {
		return problem
	}
	dir, err := cachedir.Path("confirmed")
	if err != nil {
		return fault{results.PhaseStart, err}
	}
	// Variables can change the target, and a longer flag can be cut short.
	memory := filepath.Join(dir, fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, c.stamp.Digest, d.Variables, len(d.record.Flag)))))
	if _, err := os.Stat(memory); err == nil && !d.reconfirm {
		return nil
	}
	verdict, err := d.examine(ctx)
	if err != nil {
		return fault{results.PhaseStart, fmt.Errorf("confirm the flag: %w", err)}
	}
	if verdict == nil {
		return os.WriteFile(memory, nil, 0o600)
	}
	_ = os.Remove(memory)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.problem = verdict
	return verdict
}

func (d *deployed) examine(ctx context.Context) (verdict, err error) {
	for try := 1; !d.challenge.FlagHidden; try++ {
		if holder, err := d.target.Holder(ctx); err != nil {
			return nil, err
		} else if holder != "" {
			break
		} else if try == 2 {
			return errAbsent, nil
		}
		// A service may still be planting it.
		time.Sleep(2 * time.Second)
	}
	page := flags.NewFinder(d.record.Flag).Watch()
	if err := d.target.FrontPage(ctx, page); err != nil || page.Match == nil {
		return nil, err
	}
	return errGivenAway, nil
}
