package sandbox

import (
	"archive/tar"
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"flagrant/internal/testkit"
)

func TestUnpackStaysInItsFolder(t *testing.T) {
	parent := testkit.Files{"secret": "s", "out/stale": ""}.Dir(t)
	out := filepath.Join(parent, "out")
	testkit.Must(t, os.Symlink("..", filepath.Join(out, "up")))
	var content bytes.Buffer
	archive := tar.NewWriter(&content)
	for _, header := range []tar.Header{
		{Typeflag: tar.TypeDir, Name: "top/"},
		{Typeflag: tar.TypeReg, Name: "top/../escaped"},
		{Typeflag: tar.TypeSymlink, Name: "top/up", Linkname: ".."},
		{Typeflag: tar.TypeReg, Name: "top/up/through"},
		{Typeflag: tar.TypeSymlink, Name: "top/new-link", Linkname: "../secret"},
		{Typeflag: tar.TypeLink, Name: "top/hard", Linkname: "top/../secret"},
		{Typeflag: tar.TypeFifo, Name: "top/pipe"},
		{Typeflag: tar.TypeReg, Name: "top/plain", Mode: 0o4700},
		{Typeflag: tar.TypeLink, Name: "top/twin", Linkname: "top/plain"},
		{Typeflag: tar.TypeReg, Name: "top/huge", Size: maxCopyBytes + 1},
	} {
		testkit.Must(t, archive.WriteHeader(&header))
	}
	u, err := newUnpacker(out)
	testkit.Must(t, err)
	defer u.root.Close()
	if err := u.unpack(&content, "."); !errors.Is(err, ErrUnusable) || !errors.Is(u.skipped, ErrUnusable) ||
		!strings.Contains(err.Error(), "over the limit") {
		t.Errorf("got %v", err)
	}
	var names []string
	testkit.Must(t, fs.WalkDir(os.DirFS(parent), ".", func(name string, _ fs.DirEntry, err error) error {
		names = append(names, name)
		return err
	}))
	info, err := os.Stat(filepath.Join(out, "plain"))
	testkit.Must(t, err)
	if got := strings.Join(names, " "); got != ". out out/plain out/twin out/up secret" {
		t.Errorf("unpacked %s", got)
	}
	if info.Mode()&(fs.ModeSetuid|0o100) != 0o100 {
		t.Errorf("a setuid program came out as %v", info.Mode())
	}
}

func TestTooManyFilesAreUnusable(t *testing.T) {
	var content bytes.Buffer
	archive := tar.NewWriter(&content)
	for _, name := range []string{"top/a", "top/b", "top/c"} {
		testkit.Must(t, archive.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: name}))
	}
	dir := t.TempDir()
	u, err := newUnpacker(dir)
	testkit.Must(t, err)
	defer u.root.Close()
	u.maxEntries = 2
	err = u.unpack(&content, ".")
	if kept, _ := os.ReadDir(dir); !errors.Is(err, ErrUnusable) || len(kept) != 2 {
		t.Errorf("got %v, and kept %v", err, kept)
	}
}

func TestABrokenStreamIsNotTheCommandsDoing(t *testing.T) {
	var content bytes.Buffer
	header := tar.Header{Typeflag: tar.TypeReg, Name: "top/a", Size: 10}
	testkit.Must(t, tar.NewWriter(&content).WriteHeader(&header))
	u, err := newUnpacker(t.TempDir())
	testkit.Must(t, err)
	defer u.root.Close()
	if err := u.unpack(&content, "."); err == nil || errors.Is(err, ErrUnusable) || u.skipped != nil {
		t.Errorf("got %v and %v", err, u.skipped)
	}
}
