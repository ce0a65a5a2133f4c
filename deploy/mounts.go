package deploy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"

	"flagrant/deploy/compose"
	"flagrant/deploy/engine"
	"flagrant/deploy/internal/runs"
	"flagrant/deploy/internal/spec"
	"flagrant/internal/files"
)

// mounts returns a service's mounts, with its bind mounts pointed at the trial's copies.
func (l *launch) mounts(ctx context.Context, s *compose.Service) ([]mount.Mount, error) {
	mounts := slices.Clone(s.Host.Mounts)
	for i, entry := range s.Copied {
		l.copyOnce.Do(func() { l.copiesDir, l.copyErr = l.copyMounts(ctx, s.Config.Image) })
		if l.copyErr != nil {
			return nil, l.copyErr
		}
		mounts[i].Source = path.Join(l.copiesDir, strconv.Itoa(entry))
	}
	return mounts, nil
}

// copyMounts copies every bind mount's source into a volume, and returns the
// engine's path for that volume. A volume, unlike a folder of ours, can always
// be removed whoever wrote to it, and needs no file sharing with the engine.
//
// Each source has its own entry, even one that lies inside another. Otherwise
// one service could swap another's source for a link to the host.
func (t *Target) copyMounts(ctx context.Context, image string) (string, error) {
	const dir = "/flagrant-mounts"
	copies, err := mountCopies(t.plan.Copies)
	if err != nil {
		return "", err
	}
	volume := spec.Name(t.plan.ID, "mounts")
	mountpoint, err := t.engine.CreateVolume(ctx, t.plan.ID, volume)
	if err != nil {
		return "", err
	}
	// Files reach a volume only through a container, which need not run.
	carrier, err := t.engine.CreateContainer(ctx, t.plan.ID, engine.Container{
		Name:   spec.HelperName(t.plan.ID, "mounts"),
		Config: container.Config{Image: image, Cmd: []string{"never-started"}, NetworkDisabled: true},
		Host: container.HostConfig{Mounts: []mount.Mount{
			{Type: mount.TypeVolume, Source: volume, Target: dir, VolumeOptions: &mount.VolumeOptions{NoCopy: true}},
		}},
	})
	if err != nil {
		return "", err
	}
	if err := t.engine.CopyIn(ctx, carrier.ID, dir, copies, nil); err != nil {
		return "", fmt.Errorf("copy its mounts: %w", err)
	}
	return mountpoint, nil
}

// MountOf returns the source of a mount through which a service could read a
// path of this machine, or nothing. Only those from outside the corpus are not copied.
func (t *Target) MountOf(file string) string {
	file, _ = filepath.Abs(file)
	for _, s := range t.plan.Services {
		for i, m := range s.Host.Mounts {
			_, copied := s.Copied[i]
			if m.Type == mount.TypeBind && !copied && files.Inside(m.Source, file) {
				return m.Source
			}
		}
	}
	return ""
}

// mountCopies names each source's copy after its index.
func mountCopies(sources []string) ([]engine.Copy, error) {
	var copies []engine.Copy
	for i, source := range sources {
		if err := runs.Refuse(source); err != nil {
			return nil, err
		}
		info, err := os.Lstat(source)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			// The engine would make an empty folder for it, so the copy is one.
			source = ""
		case err != nil:
			return nil, fmt.Errorf("copy the mount %s: %w", source, err)
		case info.Mode().Type() == fs.ModeSymlink:
			// The planner has followed every link that leads somewhere.
			return nil, fmt.Errorf("copy the mount %s: it is a broken link; remove it", source)
		}
		copies = append(copies, engine.Copy{From: source, To: "/" + strconv.Itoa(i)})
	}
	return copies, nil
}
