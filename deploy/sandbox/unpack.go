package sandbox

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"flagrant/internal/owner"
)

// An unpacker writes the engine's archives into one folder, within the limits.
type unpacker struct {
	root *os.Root
	// links are those that the folder had before.
	links      map[string]string
	seen       map[string]bool
	maxEntries int
	bytes      int64
	// skipped says why an entry was left out, if one was.
	skipped error
}

// newUnpacker empties the folder.
func newUnpacker(dir string) (*unpacker, error) {
	links := linksIn(dir)
	if err := errors.Join(owner.RemoveAll(dir), os.MkdirAll(dir, 0o755)); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	return &unpacker{root: root, links: links, seen: map[string]bool{}, maxEntries: maxCopyEntries}, err
}

// unpack takes an archive whose first entry is to be called top, and holds any
// others. An entry that this machine cannot have does not keep the others back.
func (u *unpacker) unpack(content io.Reader, top string) error {
	rename := func(name string) string {
		_, rest, _ := strings.Cut(name, "/")
		return path.Join(top, rest)
	}
	archive := tar.NewReader(content)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		header.Name = rename(header.Name)
		if header.Typeflag == tar.TypeLink {
			header.Linkname = rename(header.Linkname)
		}
		u.seen[header.Name] = true
		if header.Size > maxCopyBytes-u.bytes || len(u.seen) > u.maxEntries {
			return errOverLimit
		}
		u.bytes += header.Size
		if len(header.Name) > maxCopyPath && u.skipped == nil {
			u.skipped = fmt.Errorf("%w: a path is over the limit of %d bytes", ErrUnusable, maxCopyPath)
		}
		if err := u.write(header, archive); err != nil {
			if !u.isOwnDoing(err) {
				return err
			}
			// Half a file would only take up the room that others need.
			if errors.Is(err, syscall.ENOSPC) {
				_ = u.root.Remove(header.Name)
			}
			u.skipped = cmp.Or(u.skipped, fmt.Errorf("%w: %.100q: %w", ErrUnusable, header.Name, errors.Unwrap(err)))
		}
	}
}

// isOwnDoing reports whether an entry failed for its name or size, and not for a fault of the disk or the engine.
func (u *unpacker) isOwnDoing(err error) bool {
	errno, _ := errors.AsType[syscall.Errno](err)
	switch errno {
	case syscall.ENOSPC, syscall.EDQUOT:
		return u.bytes >= hoardBytes
	case syscall.EIO, syscall.EROFS, syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM:
		return false
	}
	_, ofPath := errors.AsType[*fs.PathError](err)
	_, ofLink := errors.AsType[*os.LinkError](err)
	return ofPath || ofLink
}

func (u *unpacker) write(header *tar.Header, content io.Reader) error {
	root, name := u.root, header.Name
	switch {
	case name == ".":
	case header.Typeflag == tar.TypeDir:
		return root.Mkdir(name, 0o755)
	case header.Typeflag == tar.TypeSymlink && header.Linkname == u.links[name]:
		return root.Symlink(header.Linkname, name)
	case header.Typeflag == tar.TypeLink:
		// The engine sends a file's content under its first name only.
		if info, err := root.Lstat(header.Linkname); err == nil && info.Mode().IsRegular() {
			return root.Link(header.Linkname, name)
		}
	case header.Typeflag == tar.TypeReg:
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(header.Mode)&0o111|0o644)
		if err != nil {
			return err
		}
		// Without ReadFrom, a failure to read is not dressed as one to write.
		_, err = io.Copy(struct{ io.Writer }{file}, content)
		return cmp.Or(err, file.Close())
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
