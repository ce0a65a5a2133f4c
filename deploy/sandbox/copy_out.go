package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
)

// Limits on what one CopyOut brings to this machine.
const (
	maxCopyBytes   = 16 << 30
	maxCopyEntries = 500_000
	// The engine silently leaves out a path over 4,096 bytes. Such a path has
	// a folder past this length, which the engine does send.
	maxCopyPath = 3500
	// Past a limit, this many more requests may bring this many more entries.
	maxSalvageRequests = 200
	maxSalvageEntries  = 10_000
	// hoardBytes is the size past which a folder is itself the reason for a full disk.
	hoardBytes = 1 << 30
)

// ErrUnusable says that the size or shape of what the command left kept part of it from being copied.
var ErrUnusable = errors.New("part of it cannot be stored")

var errOverLimit = fmt.Errorf("%w: it is over the limit of %d GiB or %d files; have the command write less",
	ErrUnusable, maxCopyBytes>>30, maxCopyEntries)

// CopyOut replaces the content of the folder to with that of the container's
// folder from, after Run. A missing from counts as empty. It brings folders and
// plain files only. A link is brought only if to had the same link before.
// After an error, to holds what could be copied.
func (s *Sandbox) CopyOut(ctx context.Context, from, to string) error {
	u, err := newUnpacker(to)
	if err != nil {
		return err
	}
	defer u.root.Close()
	err = s.fetch(ctx, u, from, ".")
	if errors.Is(err, errOverLimit) {
		s.salvage(ctx, u, from)
	}
	if err := cmp.Or(err, u.skipped); err != nil {
		return fmt.Errorf("copy %s out of the container: %w", from, err)
	}
	return nil
}

// fetch copies one file or folder, by its name within from.
func (s *Sandbox) fetch(ctx context.Context, u *unpacker, from, name string) error {
	content, err := s.engine.CopyOut(ctx, s.id, path.Join(from, name))
	if cerrdefs.IsNotFound(err) && s.exists(ctx) {
		return nil
	} else if err != nil {
		return err
	}
	defer content.Close()
	return u.unpack(content, name)
}

// salvage copies what came after the entry that passed a limit, from the top folder down. The
// engine would send every byte of a sparse file, so each of the others is asked for by its name.
// The copy has failed already, so further errors add nothing.
func (s *Sandbox) salvage(ctx context.Context, u *unpacker, from string) {
	diff, _ := s.engine.API().ContainerDiff(ctx, s.id, client.ContainerDiffOptions{})
	slices.SortFunc(diff.Changes, func(a, b container.FilesystemChange) int {
		return cmp.Or(strings.Count(a.Path, "/")-strings.Count(b.Path, "/"), strings.Compare(a.Path, b.Path))
	})
	u.maxEntries += maxSalvageEntries
	requests := 0
	for _, change := range diff.Changes {
		name, within := strings.CutPrefix(change.Path, from+"/")
		if within && !u.seen[name] && requests < maxSalvageRequests {
			requests++
			_ = s.fetch(ctx, u, from, name)
		}
	}
}

func (s *Sandbox) exists(ctx context.Context) bool {
	_, err := s.engine.Inspect(ctx, s.id)
	return err == nil
}
