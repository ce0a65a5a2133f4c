// Package patch finds what was changed in a repository, and which of those
// changes may be tested.
package patch

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// maxSize bounds the new content of a patch's files, together.
const maxSize = 64 << 20

// ErrTooLarge is the error of changes past the limit.
var ErrTooLarge = fmt.Errorf("the changed files are over the limit of %d MiB", maxSize>>20)

// A Change is to one file. Old is nil if it was added, and New if it was deleted.
type Change struct {
	// Path has forward slashes.
	Path     string
	Old, New []byte
	Mode     fs.FileMode
}

// A Patch holds changes in the order of their paths.
type Patch []Change

// Paths returns the changed files.
func (p Patch) Paths() []string {
	paths := make([]string, len(p))
	for i, c := range p {
		paths[i] = c.Path
	}
	return paths
}

// Incidental reports whether a file or folder is history or a tool's by-product, and no part of the source.
func Incidental(name string) bool {
	switch name {
	case ".git", ".venv", ".tox", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache":
		return true
	}
	return slices.Contains([]string{".pyc", ".egg-info", ".dist-info"}, path.Ext(name))
}

// Files returns the plain files of a repository's source. It follows no link.
func Files(dir string) (map[string]fs.FileInfo, error) {
	files := map[string]fs.FileInfo{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case Incidental(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case !Incidental(entry.Name()) && entry.Type().IsRegular():
			files[name], err = entry.Info()
		}
		return err
	})
	return files, err
}

// Between compares the content of two folders' Files.
func Between(oldDir, newDir string) (Patch, error) {
	before, err1 := Files(oldDir)
	after, err2 := Files(newDir)
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	all := maps.Clone(before)
	maps.Copy(all, after)
	var p Patch
	var size int64
	for _, name := range slices.Sorted(maps.Keys(all)) {
		was, now := before[name], after[name]
		c := Change{Path: name, Mode: all[name].Mode().Perm()}
		if now != nil && now.Size() > maxSize && (was == nil || was.Size() != now.Size()) {
			return nil, ErrTooLarge
		}
		if was != nil {
			c.Old, err1 = os.ReadFile(filepath.Join(oldDir, name))
		}
		if now != nil {
			c.New, err2 = os.ReadFile(filepath.Join(newDir, name))
		}
		if err := errors.Join(err1, err2); err != nil {
			return nil, err
		}
		if was != nil && now != nil && bytes.Equal(c.Old, c.New) {
			continue
		}
		size += int64(len(c.New))
		if size > maxSize {
			return nil, ErrTooLarge
		}
		p = append(p, c)
	}
	return p, nil
}

// Apply makes the changes in a folder.
func (p Patch) Apply(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	// Deletions come first, since a new folder may take the name of a deleted file.
	for _, c := range p {
		if c.New == nil {
			err = errors.Join(err, root.RemoveAll(c.Path))
		}
	}
	for _, c := range p {
		if c.New != nil {
			mode := 0o644 | c.Mode&0o111 // only whether it is executable carries over
			err = errors.Join(err, root.MkdirAll(path.Dir(c.Path), 0o755), root.WriteFile(c.Path, c.New, mode))
		}
	}
	return err
}

// Copy copies a repository's Files into an empty folder.
func Copy(to, from string) error {
	files, err := Files(from)
	if err != nil {
		return err
	}
	for name, info := range files {
		data, err := os.ReadFile(filepath.Join(from, name))
		if err != nil {
			return err
		}
		added := Patch{{Path: name, New: data, Mode: info.Mode()}}
		if err := added.Apply(to); err != nil {
			return err
		}
	}
	return nil
}
