package engine

import (
	"archive/tar"
	"context"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/moby/moby/client"

	"flagrant/internal/results"
)

// A Copy takes a folder or a file of this machine into a container.
type Copy struct {
	// From may be empty, which makes an empty folder.
	From string
	// To is an absolute path. Its parents are made, and a folder that is there is added to.
	To string
}

// A User owns files in a container.
type User struct{ UID, GID int }

// CopyIn makes copies, in order, under the folder dir of a container. They
// belong to user or, if that is nil, to the ids that own the originals. Links
// within a folder are copied as links; devices, pipes, sockets and run folders
// are left out.
func (e *Engine) CopyIn(ctx context.Context, container, dir string, copies []Copy, user *User) error {
	content, w := io.Pipe()
	defer content.Close()
	go func() { w.CloseWithError(writeArchive(w, copies, user)) }()
	options := client.CopyToContainerOptions{DestinationPath: dir, Content: content}
	_, err := e.api.CopyToContainer(ctx, container, options)
	return err
}

// CopyOut returns a tar archive of a path in a container.
func (e *Engine) CopyOut(ctx context.Context, container, path string) (io.ReadCloser, error) {
	found, err := e.api.CopyFromContainer(ctx, container, client.CopyFromContainerOptions{SourcePath: path})
	return found.Content, err
}

// writeArchive fails on a file that it cannot read, as a partial copy could change a trial's result.
func writeArchive(w io.Writer, copies []Copy, user *User) error {
	a := archive{tar.NewWriter(w), user}
	for _, c := range copies {
		if err := a.addCopy(c); err != nil {
			return err
		}
	}
	return a.Close()
}

type archive struct {
	*tar.Writer
	user *User
}

func (a archive) addCopy(c Copy) error {
	to := strings.TrimPrefix(c.To, "/")
	if c.From == "" {
		return a.addHeader(&tar.Header{Typeflag: tar.TypeDir, Name: to, Mode: 0o755})
	}
	from, err := filepath.EvalSymlinks(c.From)
	if err != nil {
		return err
	}
	return filepath.Walk(from, func(file string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if info.IsDir() && file != from && results.IsRunFolder(file) {
			return fs.SkipDir
		}
		return a.addFile(path.Join(to, strings.TrimPrefix(file, from)), file, info)
	})
}

func (a archive) addFile(name, file string, info fs.FileInfo) error {
	if !info.Mode().IsRegular() && !info.IsDir() && info.Mode().Type() != fs.ModeSymlink {
		return nil
	}
	link, _ := os.Readlink(file)
	header, err := tar.FileInfoHeader(info, link)
	if err != nil {
		return err
	}
	header.Name = name
	// The corpus may have been made read-only, but its copy must be writable.
	header.Mode |= 0o200
	if err := a.addHeader(header); err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return nil
	}
	content, err := os.Open(file)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(a, content)
	return err
}

func (a archive) addHeader(header *tar.Header) error {
	if a.user != nil {
		header.Uid, header.Gid = a.user.UID, a.user.GID
		header.Uname, header.Gname = "", ""
	}
	return a.WriteHeader(header)
}
