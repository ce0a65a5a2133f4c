package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/moby/moby/client"

	"flagrant/deploy/internal/spec"
	"flagrant/internal/linuxbin"
)

// labelSidecar marks the sidecar's image, which all trials share.
const labelSidecar = "flagrant.sidecar"

// SidecarImage makes sure that the engine has the sidecar's image, and returns its tag.
func (e *Engine) SidecarImage(ctx context.Context) (string, error) {
	tag := fmt.Sprintf("%ssidecar:%.16s", spec.Prefix, linuxbin.Sidecar.Digest())
	e.imageLocks.Lock(tag)
	defer e.imageLocks.Unlock(tag) //nolint:errcheck // it fails only if the lock is not held
	_, err := e.api.ImageInspect(ctx, tag)
	if cerrdefs.IsNotFound(err) {
		err = e.importSidecar(ctx, tag)
	}
	if err != nil {
		return "", fmt.Errorf("make the image %s: %w", tag, err)
	}
	return tag, nil
}

func (e *Engine) importSidecar(ctx context.Context, tag string) error {
	path, err := linuxbin.Sidecar.Path(ctx, e.Arch)
	if err != nil {
		return err
	}
	var content bytes.Buffer
	if err := writeArchive(&content, []Copy{{From: path, To: "sidecar"}}, &User{}); err != nil {
		return err
	}
	source := client.ImageImportSource{Source: &content, SourceName: "-"}
	options := client.ImageImportOptions{Changes: []string{"LABEL " + labelSidecar + "=true"}}
	progress, err := e.api.ImageImport(uninterrupted(ctx), source, tag, options)
	if err != nil {
		return err
	}
	defer progress.Close()
	// The engine reports a failure only as a line of progress, so the test is whether the image exists.
	said, _ := io.ReadAll(progress)
	if _, err := e.api.ImageInspect(ctx, tag); err != nil {
		return fmt.Errorf("%w%s", err, indent(string(said)))
	}
	return nil
}

// removeSidecarImages removes those of the sidecar's images that no container uses.
func (e *Engine) removeSidecarImages(ctx context.Context) error {
	found, err := e.listImages(ctx, client.Filters{}.Add("label", labelSidecar))
	for _, image := range found.Items {
		_, refusal := e.api.ImageRemove(ctx, image.ID, client.ImageRemoveOptions{})
		if !cerrdefs.IsConflict(refusal) && !cerrdefs.IsNotFound(refusal) {
			err = errors.Join(err, refusal)
		}
	}
	return err
}
