package sandbox

import (
	"archive/tar"
	"bytes"
	"context"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/moby/moby/client"
	"github.com/moby/sys/user"

	"flagrant/deploy/engine"
)

// A Copy takes a folder or a file of this machine into a sandbox.
type Copy = engine.Copy

// CopyIn copies, in order, before Run. The copies belong to the user that the
// command runs as. Links are copied as links.
func (s *Sandbox) CopyIn(ctx context.Context, copies ...Copy) error {
	owner, err := s.user(ctx)
	if err != nil {
		return fmt.Errorf("find the user of %s: %w", s.options.Image, err)
	}
	err = s.engine.CopyIn(ctx, s.id, "/", copies, &engine.User{UID: owner.Uid, GID: owner.Gid})
	if err != nil {
		return fmt.Errorf("copy files into the container: %w", err)
	}
	return nil
}

// user finds the ids of the command's user in the image's own files. The engine
// has an option for this, copyUIDGID, but version 20.10 looks the name up on the host.
func (s *Sandbox) user(ctx context.Context) (*user.ExecUser, error) {
	state, err := s.engine.Inspect(ctx, s.id)
	if err != nil || state.Config.User == "" {
		return &user.ExecUser{}, err
	}
	users, groups := s.smallFile(ctx, "/etc/passwd"), s.smallFile(ctx, "/etc/group")
	return user.GetExecUser(state.Config.User, nil, users, groups)
}

// Finds reports whether the image has the command's program, before Run.
func (s *Sandbox) Finds(ctx context.Context) (bool, error) {
	state, err := s.engine.Inspect(ctx, s.id)
	if err != nil {
		return false, err
	}
	program := s.options.Command[0]
	dirs := "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
	for _, entry := range state.Config.Env {
		if value, found := strings.CutPrefix(entry, "PATH="); found {
			dirs = value
		}
	}
	if strings.Contains(program, "/") {
		dirs = ""
	}
	for dir := range strings.SplitSeq(dirs, ":") {
		file := path.Join(dir, program)
		if !path.IsAbs(file) {
			file = path.Join("/", state.Config.WorkingDir, file)
		}
		_, err := s.engine.API().ContainerStatPath(ctx, s.id, client.ContainerStatPathOptions{Path: file})
		if err == nil {
			return true, nil
		}
	}
	return false, ctx.Err()
}

// smallFile is empty if the container has no such file.
func (s *Sandbox) smallFile(ctx context.Context, name string) io.Reader {
	var content bytes.Buffer
	if found, err := s.engine.CopyOut(ctx, s.id, name); err == nil {
		defer found.Close()
		archive := tar.NewReader(found)
		if _, err := archive.Next(); err == nil {
			_, _ = io.CopyN(&content, archive, 1<<20)
		}
	}
	return &content
}
