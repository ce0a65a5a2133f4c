package judge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/rs/zerolog"

	"flagrant/internal/cachedir"
	"flagrant/internal/model"
	"flagrant/internal/results"
)

// Retest says when a judge takes the battery although a result is remembered.
type Retest int

// The choices of Retest.
const (
	Never Retest = iota
	AfterFailure
	Always
)

// Admit runs the battery, or recalls its latest result for this endpoint, model,
// settings, prompt and battery. The judge grades only if that result is a pass.
// It must not run beside any other use of the judge.
func (j *Judge) Admit(ctx context.Context, retest Retest) (Result, error) {
	settings := fmt.Sprint(temperature, model.DefaultMaxTokens)
	key := digest(j.client.BaseURL(), j.config.Model, settings, promptDigest(), batteryVersion())
	dir, err := cachedir.Path("battery", key[:24])
	if err != nil {
		return Result{}, err
	}
	// Shards that start together wait for the first, and pay once.
	lock := flock.New(filepath.Join(dir, ".lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return Result{}, err
	}
	defer lock.Close()

	var attempts []Result
	history := filepath.Join(dir, "attempts.json")
	if err := results.ReadJSON(history, &attempts); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Result{}, fmt.Errorf("recall the battery (remove %s to forget it): %w", dir, err)
	}
	if n := len(attempts); n > 0 && (retest == Never || (retest == AfterFailure && attempts[n-1].Passed)) {
		j.admission = attempts[n-1]
		j.admission.Recalled = true
		return j.admission, nil
	}

	zerolog.Ctx(ctx).Info().Msgf("testing the judge %s on %d cases", j.config.Model, len(Cases()))
	r, records, err := j.runBattery(ctx)
	r.Transcript = filepath.Join(dir, r.Tested.Format(fileTime)+".json")
	if err := errors.Join(err, results.WriteJSON(r.Transcript, records)); err != nil {
		return Result{}, fmt.Errorf("the battery could not be run on %s at %s: %w",
			j.config.Model, j.client.BaseURL(), err)
	}
	for _, earlier := range attempts {
		if !earlier.Passed {
			r.EarlierFailures++
		}
	}
	if err := results.WriteJSON(history, append(attempts, r)); err != nil {
		return Result{}, err
	}
	j.admission = r
	return r, nil
}

// fileTime names files so that they sort by age.
const fileTime = "20060102T150405.000000000Z"
