package engine

import (
	"context"
	"fmt"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/containerd/platforms"
	"github.com/distribution/reference"
	"github.com/moby/moby/api/pkg/authconfig"
	"github.com/moby/moby/api/types/registry"
	"github.com/moby/moby/client"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/rs/zerolog"
)

// Pull makes sure that the engine has an image, as Compose's pull_policy says,
// and returns its id. Pulled images are shared with the user, and stay.
func (e *Engine) Pull(ctx context.Context, image, platform, policy string) (string, error) {
	e.imageLocks.Lock(image)
	defer e.imageLocks.Unlock(image) //nolint:errcheck // it fails only if the lock is not held

	wanted, err := parsePlatform(platform)
	if err != nil {
		return "", err
	}
	have, err := e.api.ImageInspect(ctx, image)
	switch {
	case err != nil && !cerrdefs.IsNotFound(err):
		return "", fmt.Errorf("look for image %s: %w", image, err)
	case err != nil && policy == "never":
		return "", fmt.Errorf("image %s is not on the engine and pull_policy is never; load it first", image)
	case err == nil && policy != "always" && (wanted == nil || wanted.Architecture == have.Architecture):
		return have.ID, nil
	case err == nil && policy != "always" && e.hasPlatform(ctx, image, wanted):
		return have.ID, nil
	}
	zerolog.Ctx(ctx).Debug().Str("image", image).Msg("pulling")
	if err := e.pull(ctx, image, wanted); err != nil {
		return "", fmt.Errorf("pull image %s: %w", image, err)
	}
	have, err = e.api.ImageInspect(ctx, image)
	return have.ID, err
}

// hasPlatform asks for one platform of an image. The containerd store can hold
// several, and otherwise describes the engine's own. Engines before 28.1 cannot be asked.
func (e *Engine) hasPlatform(ctx context.Context, image string, wanted *ocispec.Platform) bool {
	have, err := e.api.ImageInspect(ctx, image, client.ImageInspectWithPlatform(wanted))
	return err == nil && have.Architecture == wanted.Architecture
}

func (e *Engine) pull(ctx context.Context, image string, platform *ocispec.Platform) error {
	name, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return err
	}
	server := reference.Domain(name)
	if server == "docker.io" {
		server = "https://index.docker.io/v1/" // the key under which docker login stores it
	}
	login, err := e.settings.GetAuthConfig(server)
	if err != nil {
		return fmt.Errorf("read your credentials for %s: %w", server, err)
	}
	var options client.ImagePullOptions
	options.RegistryAuth, err = authconfig.Encode(registry.AuthConfig{
		Username: login.Username, Password: login.Password, ServerAddress: server,
		IdentityToken: login.IdentityToken, RegistryToken: login.RegistryToken,
	})
	if err != nil {
		return err
	}
	if platform != nil {
		options.Platforms = []ocispec.Platform{*platform}
	}
	progress, err := e.api.ImagePull(ctx, image, options)
	if err != nil {
		return err
	}
	defer progress.Close()
	return progress.Wait(ctx)
}

func parsePlatform(platform string) (*ocispec.Platform, error) {
	if platform == "" {
		return nil, nil
	}
	parsed, err := platforms.Parse(platform)
	return &parsed, err
}
