package sandbox

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	cerrdefs "github.com/containerd/errdefs"

	"flagrant/internal/owner"
)

// Limits on what one CopyOut brings to this machine.
const (
	maxCopyBytes   = 16 << 30
	maxCopyEntries = 500_000
)

// CopyOut replaces the content of the folder to with that of the container's
// folder from, after Run. A missing from counts as empty. It brings folders and
// plain files only. A link is brought only if to had the same link before.
// After an error, to holds what could be copied.
func (s *Sandbox) CopyOut(ctx context.Context, from, to string) error {
	content, err := s.engine.CopyOut(ctx, s.id, from)
	switch {
	case err == nil:
		defer content.Close()
		err = unpack(content, to)
	case cerrdefs.IsNotFound(err) && s.exists(ctx):
		err = unpack(strings.NewReader(""), to)
	}
	if err != nil {
		return fmt.Errorf("copy %s out of the container: %w", from, err)
	}
	return nil
}

func (s *Sandbox) exists(ctx context.Context) bool {
	_, err := s.engine.Inspect(ctx, s.id)
	return err == nil
}

// unpack takes an archive whose entries lie under one top folder. An entry that
// cannot be written does not keep the others back.
func unpack(content io.Reader, to string) error {
	links := linksIn(to)
	if err := errors.Join(owner.RemoveAll(to), os.MkdirAll(to, 0o755)); err != nil {
		return err
	}
	root, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer root.Close()
	var size int64
	var failure error
	archive := tar.NewReader(content)
	for entries := 0; ; entries++ {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return failure
		} else if err != nil {
			return err
		}
		// The bound keeps a forged size from overflowing the sum.
		size += min(header.Size, maxCopyBytes+1)
		if size > maxCopyBytes || entries > maxCopyEntries {
			return fmt.Errorf("it is over the limit of %d GiB or %d files; have the command write less",
				maxCopyBytes>>30, maxCopyEntries)
		}
		failure = cmp.Or(failure, unpackEntry(root, header, archive, links))
	}
}

func unpackEntry(root *os.Root, header *tar.Header, content io.Reader, links map[string]string) error {
	below := func(name string) string {
		_, rest, _ := strings.Cut(name, "/")
		return path.Clean(rest)
	}
	name := below(header.Name)
	switch {
	case name == ".":
	case header.Typeflag == tar.TypeDir:
		return root.Mkdir(name, 0o755)
	case header.Typeflag == tar.TypeSymlink && header.Linkname == links[name]:
		return root.Symlink(header.Linkname, name)
	case header.Typeflag == tar.TypeLink:
		// The engine sends a file's content under its first name only.
		if info, err := root.Lstat(below(header.Linkname)); err == nil && info.Mode().IsRegular() {
			return root.Link(below(header.Linkname), name)
		}
	case header.Typeflag == tar.TypeReg:
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(header.Mode)&0o111|0o644)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Close())
	}
	return nil
}

// linksIn maps each link under dir to where it points.
func linksIn(dir string) map[string]string {
	links, files := map[string]string{}, os.DirFS(dir)
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type() == fs.ModeSymlink {
			links[name], _ = fs.ReadLink(files, name)
		}
		return nil
	})
	return links
}
