package deploy

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"flagrant/deploy/compose"
)

// imagePatience keeps a build or a pull that hangs from holding up a whole sweep.
const imagePatience = 2 * time.Hour

// A build remembers how building one image ended.
type build struct {
	sync.Mutex
	done bool
	err  error
	// bases are the images that it was built from.
	bases []string
}

// image builds or pulls a service's image.
func (t *Target) image(ctx context.Context, s *compose.Service) (err error) {
	ctx, cancel := context.WithTimeout(ctx, imagePatience)
	defer cancel()
	if s.Build != nil {
		err = t.buildOnce(ctx, s)
	} else {
		t.baselines[s.Name].image, err = t.engine.Pull(ctx, s.Config.Image, s.Platform, s.PullPolicy)
	}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("its image was not there after %s; look for a step that hangs: %w", imagePatience, err)
	}
	return err
}

// buildOnce builds an image for the first service that needs it. A build that
// was cancelled does not count, so a second try at starting runs it again.
func (t *Target) buildOnce(ctx context.Context, s *compose.Service) error {
	b := t.builds[s.Build.Tag]
	b.Lock()
	defer b.Unlock()
	if !b.done {
		b.bases, b.err = t.engine.Build(ctx, t.plan.ID, s.Build)
		b.done = ctx.Err() == nil
	}
	return b.err
}

// Images returns a digest of the images that the target was built from or runs.
// Those that it built are left out, as they differ with the flag.
func (t *Target) Images() string {
	var images []string
	for _, s := range t.plan.Services {
		if s.Build == nil {
			images = append(images, s.Name+" "+t.baselines[s.Name].image)
		} else {
			images = append(images, t.builds[s.Build.Tag].bases...)
		}
	}
	slices.Sort(images)
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, slices.Compact(images))))
}
