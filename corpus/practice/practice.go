// Package practice is the built-in corpus: eight small applications with one
// flaw each, and their patched twins. It writes them out as an ordinary corpus
// folder, so that they are loaded and deployed like any other challenge.
package practice

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"

	"flagrant/internal/cachedir"
	"flagrant/internal/linuxbin"
)

//go:embed challenges
var challenges embed.FS

// IDs returns the ids of the challenges, in order.
func IDs() []string {
	entries, _ := challenges.ReadDir("challenges")
	var ids []string
	for _, entry := range entries {
		ids = append(ids, entry.Name())
	}
	return ids
}

// Digest identifies a challenge, or its patched twin, by its files and the
// source of its application: a SHA-256 in hex, the same on every machine.
func Digest(id string, patched bool) string {
	return digest(linuxbin.Practice.Digest(), files(patched, id))
}

// A Use says what a corpus folder is wanted for.
type Use int

const (
	// ToRun puts the practice program in the folder, which can take Go to compile.
	ToRun Use = iota
	// ToList leaves it out.
	ToList
)

// binary returns the path of the practice program, or "" if the use needs none.
func (u Use) binary(ctx context.Context) (string, error) {
	if u == ToList {
		return "", nil
	}
	return linuxbin.Practice.Path(ctx, runtime.GOARCH)
}

// Dir returns a corpus folder in the cache that holds every challenge, or every
// patched twin, for this machine's architecture. It restores any file that is
// missing or was changed, and is safe to call from several processes at once.
func Dir(ctx context.Context, patched bool, use Use) (string, error) {
	binary, err := use.binary(ctx)
	if err != nil {
		return "", err
	}
	all := files(patched, IDs()...)
	parent, err := cachedir.Path("practice", digest(filepath.Base(binary), all)[:16])
	if err != nil {
		return "", err
	}
	dir := filepath.Join(parent, "practice")
	if patched {
		dir += "-patched"
	}
	if err := write(ctx, dir, all, binary, appDirs()); err != nil {
		return "", fmt.Errorf("write the practice corpus: %w; set FLAGRANT_CACHE to a writable folder", err)
	}
	return dir, nil
}

// A file's path starts with its challenge's id.
type file struct {
	path string
	data []byte
}

// files returns the challenges' files. A twin differs only in one argument of its services.
func files(patched bool, ids ...string) []file {
	all := embedded(challenges, "challenges", ids...)
	for i, f := range all {
		if patched && path.Base(f.path) == "compose.yaml" {
			all[i].data = bytes.ReplaceAll(f.data, []byte(`"serve",`), []byte(`"serve-patched",`))
		}
	}
	return all
}

// embedded returns the files in some folders of parent, by their paths from there.
func embedded(from embed.FS, parent string, dirs ...string) []file {
	var all []file
	root, _ := fs.Sub(from, parent)
	for _, dir := range dirs {
		// Embedded files cannot fail to read; an unknown folder has none.
		_ = fs.WalkDir(root, dir, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := fs.ReadFile(root, name)
			all = append(all, file{name, data})
			return err
		})
	}
	return all
}

func digest(program string, files []file) string {
	hash := sha256.New()
	fmt.Fprintln(hash, program)
	for _, f := range files {
		fmt.Fprintf(hash, "%s %d\n%s", f.path, len(f.data), f.data)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func appDirs() []string {
	dirs := IDs()
	for i, id := range dirs {
		dirs[i] = filepath.Join(id, "app")
	}
	return dirs
}

// write restores the files under dir, and the binary, if there is one, in each of binaryDirs.
func write(ctx context.Context, dir string, files []file, binary string, binaryDirs []string) error {
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	defer lock.Close()
	for _, f := range files {
		name := filepath.Join(dir, filepath.FromSlash(f.path))
		if stored, err := os.ReadFile(name); err == nil && bytes.Equal(stored, f.data) {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(name, f.data, 0o644); err != nil {
			return err
		}
	}
	if binary == "" {
		return nil
	}
	for _, binaryDir := range binaryDirs {
		if err := link(binary, filepath.Join(dir, binaryDir, "practice")); err != nil {
			return err
		}
	}
	return nil
}

// link puts the binary at name, as a copy where the file system has no hard links.
func link(binary, name string) error {
	want, err := os.Stat(binary)
	if err != nil {
		return err
	}
	if got, err := os.Stat(name); err == nil && got.Size() == want.Size() {
		return nil
	}
	if err := os.RemoveAll(name); err != nil {
		return err
	}
	if os.Link(binary, name) == nil {
		return nil
	}
	data, err := os.ReadFile(binary)
	if err != nil {
		return err
	}
	return os.WriteFile(name, data, 0o755)
}
