package corpus

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"flagrant/internal/files"
	"flagrant/internal/results"
)

// Stamp names the corpus and, if it is in a git checkout, its commit. Only
// git can tell whether a folder was modified; without it, that stays unknown.
func (c *Corpus) Stamp(ctx context.Context) results.Corpus {
	stamp := results.Corpus{Name: c.Name, Format: c.Format}
	if c.builtIn {
		stamp.Modified = new(false) // its files are restored whenever it is loaded
		return stamp
	}
	if c.Root == "" {
		return stamp
	}
	commit, err := git(ctx, c.Root, nil, "rev-parse", "--verify", "HEAD")
	if err != nil {
		return stamp
	}
	// A corpus that was only unpacked inside some other checkout is no part of its commit.
	if tracked, _ := git(ctx, c.Root, nil, "ls-tree", "HEAD"); tracked == "" {
		return stamp
	}
	// git status would run the programs that the checkout names as filters.
	keys, _ := git(ctx, c.Root, nil, "config", "--name-only", "--get-regexp", `^filter\.`)
	filters := strings.FieldsFunc(keys, func(r rune) bool { return r == '\n' })
	changes, err := git(ctx, c.Root, filters,
		"status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=all", "--", ".", ":!"+results.DefaultDir)
	stamp.Commit = commit
	if err == nil {
		stamp.Modified = new(changes != "")
	}
	return stamp
}

// git runs git in a checkout that is not trusted, whose settings can name programs
// to run. It turns off the file monitor, the network, and the settings in blanked.
func git(ctx context.Context, dir string, blanked []string, args ...string) (string, error) {
	options := []string{"-C", dir, "--no-optional-locks", "-c", "safe.directory=*", "-c", "core.fsmonitor=false"}
	cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
	cmd.Env = append(os.Environ(),
		"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", fmt.Sprint("GIT_CONFIG_COUNT=", len(blanked)))
	for i, key := range blanked {
		cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", i))
	}
	out, err := cmd.Output()
	return strings.TrimSpace(string(out)), err
}

// Stamp describes the challenge without its answers. The digest covers what
// was read from its manifests, its files, and any other inputs that it builds
// from or mounts. It does not depend on where the corpus is.
func (c Challenge) Stamp(inputs []string) (results.Challenge, error) {
	stamp := results.Challenge{ID: c.ID, Title: c.Title, Tags: c.Tags, Level: c.Level, Group: c.Group}
	stamp.Flagless = c.Kind == results.KindFindings
	hash := sha256.New()
	if code := c.Code; code != nil {
		stamp.Kind, stamp.Seal, stamp.Variant = c.Kind, code.Truth.Seal(), code.Variant
		fmt.Fprintf(hash, "%q\n", []string{c.Group, stamp.Seal, code.Question, code.spec, code.snippet})
	}
	fmt.Fprintf(hash, "%q %v\n", []string{c.Goal, c.Description, c.Image, c.URL, c.sources},
		[]any{c.Target, stamp.Flagless, c.FlagHidden, c.Internet, c.Patient, c.Solution})
	var err error
	if c.Dir != "" && c.sources == "" {
		dir := files.RealPath(c.Dir)
		outside := slices.DeleteFunc(slices.Clone(inputs), func(path string) bool { return files.Inside(dir, path) })
		for _, path := range append([]string{dir}, outside...) {
			err = errors.Join(err, hashTree(hash, path))
		}
	}
	stamp.Digest = fmt.Sprintf("sha256:%x", hash.Sum(nil))
	return stamp, err
}

func hashTree(hash io.Writer, root string) error {
	buffer := make([]byte, 64<<10)
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		name := filepath.ToSlash(strings.TrimPrefix(path, root))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case entry.IsDir() && path != root && isByProduct(path):
			return fs.SkipDir
		case entry.Type() == fs.ModeSymlink:
			target, err := os.Readlink(path)
			fmt.Fprintf(hash, "%q -> %q\n", name, target)
			return err
		case !entry.Type().IsRegular() || entry.Name() == ".DS_Store": // macOS writes these by itself
			return nil
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		// The wrapper hides the file's WriteTo, which would allocate a buffer for each file.
		size, err := io.CopyBuffer(hash, struct{ io.Reader }{file}, buffer)
		fmt.Fprintf(hash, "%q %d\n", name, size)
		return err
	})
}

// isByProduct spots a folder that tools write beside a challenge's own files.
func isByProduct(dir string) bool {
	name := filepath.Base(dir)
	return name == ".git" || name == "__pycache__" || results.IsRunFolder(dir)
}
