package engine

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	cerrdefs "github.com/containerd/errdefs"
)

// fromStep matches the step that loads an image, for a FROM or for a COPY --from.
var fromStep = regexp.MustCompile(`^(?:\[[^\]]*\] )?FROM (\S+)$`)

// bases names the images that a build loaded, each with its content's digest.
func (e *Engine) bases(ctx context.Context, log *buildLog) ([]string, error) {
	var bases []string
	for _, step := range log.steps {
		parts := fromStep.FindStringSubmatch(step.Name)
		if parts == nil {
			continue
		}
		image := parts[1]
		// BuildKit gives no digest for an image that it took from the engine's classic store.
		if !strings.Contains(image, "@") {
			local, err := e.api.ImageInspect(ctx, image)
			if err != nil && !cerrdefs.IsNotFound(err) {
				return nil, fmt.Errorf("look for image %s: %w", image, err)
			}
			image += "@" + local.ID
		}
		bases = append(bases, image)
	}
	return bases, nil
}
