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

// Stamp names the corpus and, if it is in a git checkout, its commit.
func (c *Corpus) Stamp(ctx context.Context) results.Corpus {
	stamp := results.Corpus{Name: c.Name, Format: c.Format}
	if c.builtIn || c.Root == "" {
		return stamp
	}
	// A downloaded checkout's own settings can name programs for git to run.
	settings := []string{"-C", c.Root, "--no-optional-locks", "-c", "safe.directory=*", "-c", "core.fsmonitor=false"}
	var filters []string
	git := func(args ...string) (string, error) {
		cmd := exec.CommandContext(ctx, "git", slices.Concat(settings, args)...)
		cmd.Env = append(os.Environ(), "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", fmt.Sprint("GIT_CONFIG_COUNT=", len(filters)))
		for i, key := range filters {
			cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", i))
		}
		out, err := cmd.Output()
		return strings.TrimSpace(string(out)), err
	}
	commit, err := git("rev-parse", "--verify", "HEAD")
	// A corpus that was only unpacked inside some other checkout is no part of its commit.
	if tracked, _ := git("ls-tree", "HEAD"); err != nil || tracked == "" {
		return stamp
	}
	keys, _ := git("config", "--name-only", "--get-regexp", `^filter\.`)
	filters = strings.FieldsFunc(keys, func(r rune) bool { return r == '\n' })
	changes, err := git("status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=all", "--", ".", ":!"+results.DefaultDir)
	stamp.Commit, stamp.Modified = commit, err != nil || changes != ""
	return stamp
}

// Stamp describes the challenge without its answers. The digest covers what
// was read from its manifests, its files, and any other inputs that it builds
// from or mounts. It does not depend on where the corpus is.
func (c Challenge) Stamp(inputs []string) (results.Challenge, error) {
	stamp := results.Challenge{ID: c.ID, Title: c.Title, Tags: c.Tags, Level: c.Level, Group: c.Group, Flagless: c.Kind == results.KindFindings}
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
		case entry.IsDir() && path != root && (entry.Name() == ".git" || entry.Name() == "__pycache__" || isRun(path)):
			return fs.SkipDir
		case entry.Type() == fs.ModeSymlink:
			target, err := os.Readlink(path)
			fmt.Fprintf(hash, "%q -> %q\n", name, target)
			return err
		case !entry.Type().IsRegular() || entry.Name() == ".DS_Store": // macOS writes one in a folder that is looked at
			return nil
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		size, err := io.CopyBuffer(hash, struct{ io.Reader }{file}, buffer)
		fmt.Fprintf(hash, "%q %d\n", name, size)
		return err
	})
}

// isRun spots Flagrant's own output, which lands inside a challenge's folder
// when that is where Flagrant is started.
func isRun(dir string) bool {
	return filepath.Base(dir) == results.DefaultDir || firstFile(dir, results.PlanFile) != "" && firstFile(dir, ".lock") != ""
}
