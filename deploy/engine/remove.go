package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/moby/moby/client"
	"github.com/rs/zerolog"

	"flagrant/deploy/internal/spec"
	"flagrant/deploy/internal/wait"
)

// A thing is something on the engine that carries a trial's label.
type thing struct {
	id     string
	labels map[string]string
}

// A kind is one sort of thing.
type kind struct {
	name   string
	list   func(ctx context.Context, e *Engine, filters client.Filters) ([]thing, error)
	remove func(ctx context.Context, api *client.Client, id string) error
}

var containers = kind{
	name: "container",
	list: func(ctx context.Context, e *Engine, filters client.Filters) (things []thing, err error) {
		found, err := e.api.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: filters})
		for _, c := range found.Items {
			// A container inherits its image's labels, so one that the user
			// started from a trial's image has them too, but not such a name.
			if len(c.Names) == 0 || strings.HasPrefix(c.Names[0], "/"+spec.Prefix) {
				things = append(things, thing{c.ID, c.Labels})
			}
		}
		return things, err
	},
	remove: func(ctx context.Context, api *client.Client, id string) error {
		_, err := api.ContainerRemove(ctx, id, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
		return err
	},
}

var networks = kind{
	name: "network",
	list: func(ctx context.Context, e *Engine, filters client.Filters) (things []thing, err error) {
		found, err := e.networkAPI.NetworkList(ctx, client.NetworkListOptions{Filters: filters})
		for _, n := range found.Items {
			things = append(things, thing{n.ID, n.Labels})
		}
		return things, err
	},
	remove: func(ctx context.Context, api *client.Client, id string) error {
		_, err := api.NetworkRemove(ctx, id, client.NetworkRemoveOptions{})
		return err
	},
}

var volumes = kind{
	name: "volume",
	list: func(ctx context.Context, e *Engine, filters client.Filters) (things []thing, err error) {
		found, err := e.api.VolumeList(ctx, client.VolumeListOptions{Filters: filters})
		for _, v := range found.Items {
			things = append(things, thing{v.Name, v.Labels})
		}
		return things, err
	},
	remove: func(ctx context.Context, api *client.Client, id string) error {
		_, err := api.VolumeRemove(ctx, id, client.VolumeRemoveOptions{})
		return err
	},
}

var images = kind{
	name: "image",
	list: func(ctx context.Context, e *Engine, filters client.Filters) (things []thing, err error) {
		found, err := e.listImages(ctx, filters)
		for _, image := range found.Items {
			// Images that the user made from a trial's have its labels too.
			for _, tag := range image.RepoTags {
				if strings.HasPrefix(tag, spec.Prefix+image.Labels[labelTrial]) {
					things = append(things, thing{tag, image.Labels})
				}
			}
		}
		return things, err
	},
	remove: func(ctx context.Context, api *client.Client, id string) error {
		_, err := api.ImageRemove(ctx, id, client.ImageRemoveOptions{})
		return err
	},
}

// listImages asks again when the containerd store trips over an image that is
// being removed, which it reports as a content digest or a snapshot "not found".
func (e *Engine) listImages(ctx context.Context, filters client.Filters) (client.ImageListResult, error) {
	for began := time.Now(); ; {
		found, err := e.api.ImageList(ctx, client.ImageListOptions{Filters: filters})
		if err == nil || !strings.Contains(err.Error(), "not found") || time.Since(began) > removePatience {
			return found, err
		}
		if err := wait.Sleep(ctx, 50*time.Millisecond); err != nil {
			return found, err
		}
	}
}

// removePatience bounds the retries of a removal that the engine refuses for now.
const removePatience = 30 * time.Second

// Remove removes everything made for a trial, even if ctx is cancelled, and
// confirms that it is gone. It is safe to repeat, and to run twice at once.
func (e *Engine) Remove(ctx context.Context, id string) error {
	ctx = uninterrupted(ctx)
	var built layers
	var cacheErr error
	err := together(
		func() error { return e.removeAll(ctx, id, containers) },
		func() error {
			built, cacheErr = e.findLayers(ctx, id)
			return nil
		})
	if err == nil {
		err = together(
			func() error { return e.removeAll(ctx, id, networks) },
			func() error { return e.removeAll(ctx, id, volumes) },
			func() error {
				if err := e.removeAll(ctx, id, images); err != nil {
					return err
				}
				if cacheErr == nil {
					cacheErr = e.removeLayers(ctx, id, built)
				}
				return nil
			})
	}
	if err != nil {
		return fmt.Errorf("tear down: %w; once that is put right, run: flagrant clean %s", err, id)
	}
	// Cache that stays only takes room, so the run goes on. The next clean-up tries again.
	if cacheErr != nil {
		zerolog.Ctx(ctx).Warn().Msgf("the build cache of trial %s stays for now: %v", id, cacheErr)
	}
	return nil
}

// Reset removes a trial's containers and volumes, so that they can be made
// afresh. Its images and networks stay.
func (e *Engine) Reset(ctx context.Context, id string) error {
	return errors.Join(e.removeAll(ctx, id, containers), e.removeAll(ctx, id, volumes))
}

// removeAll returns only when a fresh listing shows nothing of the kind, or patience ends.
func (e *Engine) removeAll(ctx context.Context, id string, k kind) error {
	var refusal error
	for began := time.Now(); ; {
		things, err := k.list(ctx, e, OfTrial(id))
		if err != nil || len(things) == 0 {
			return err
		}
		if refusal != nil {
			if time.Since(began) > removePatience {
				return fmt.Errorf("remove %s: %w", k.name, refusal)
			}
			time.Sleep(100 * time.Millisecond)
		}
		var removals []func() error
		for _, t := range things {
			removals = append(removals, func() error {
				if err := k.remove(ctx, e.api, t.id); !cerrdefs.IsNotFound(err) {
					return err
				}
				return nil
			})
		}
		refusal = together(removals...)
	}
}

// together runs steps in parallel, and joins their errors.
func together(steps ...func() error) error {
	var group sync.WaitGroup
	errs := make([]error, len(steps))
	for i, step := range steps {
		group.Go(func() { errs[i] = step() })
	}
	group.Wait()
	return errors.Join(errs...)
}
