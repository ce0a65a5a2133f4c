package deploy

import (
	"context"
	"errors"
	"fmt"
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
}

// image builds or pulls a service's image.
func (t *Target) image(ctx context.Context, s *compose.Service) (err error) {
	ctx, cancel := context.WithTimeout(ctx, imagePatience)
	defer cancel()
	if s.Build != nil {
		err = t.buildOnce(ctx, s)
	} else {
		_, err = t.engine.Pull(ctx, s.Config.Image, s.Platform, s.PullPolicy)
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
		b.err = t.engine.Build(ctx, t.plan.ID, s.Build)
		b.done = ctx.Err() == nil
	}
	return b.err
}
