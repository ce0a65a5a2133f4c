// Package files holds the few operations on paths and files that several
// packages need and the standard library lacks.
package files

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// RealPath follows the links in an absolute path, whose end need not exist.
func RealPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(RealPath(parent), filepath.Base(path))
	}
	return path
}

// Inside reports whether an absolute path, once its links are followed, is root
// or lies within it. root must have no links in it; see RealPath.
func Inside(root, path string) bool {
	relative, err := filepath.Rel(root, RealPath(path))
	return err == nil && filepath.IsLocal(relative)
}

// Resolve returns path as it is if it is absolute, and otherwise joined to base.
func Resolve(base, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}

// Copy copies a file's content, and makes the folder of the copy if needed.
func Copy(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// FreeBytes returns the room left on a folder's disk.
func FreeBytes(dir string) (uint64, error) {
	var stat unix.Statfs_t
	err := unix.Statfs(dir, &stat)
	return stat.Bavail * uint64(stat.Bsize), err
}
