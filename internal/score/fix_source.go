package score

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"flagrant/internal/patch"
	"flagrant/internal/textfile"
)

// fetch takes the vulnerable repository and the known fix out of the task's image.
func (r *testRunner) fetch(ctx context.Context) (err error) {
	p := r.proof
	p.dir = r.fix.Tests.Dir
	if p.dir == "" {
		if p.dir, err = r.workingDir(ctx); err != nil {
			return err
		}
	}
	if p.original, err = r.trial.Owner.TempDir(); err != nil {
		return err
	}
	box, err := r.newSandbox(ctx, r.image, r.fix.Tests.Regression)
	if err != nil {
		return err
	}
	if err := errors.Join(box.CopyOut(ctx, path.Join(p.dir, "repo"), p.original), box.Remove(ctx)); err != nil {
		return err
	}
	files, err := patch.Files(p.original)
	if err != nil {
		return err
	} else if len(files) == 0 {
		return unproven(new(tail), "the image has no repository at %s/repo; "+
			"have the task put it in repo/, within its working folder", p.dir)
	}
	for name := range files {
		if path.Base(name) != r.fix.Tests.File {
			continue
		}
		if text, _ := textfile.Read(filepath.Join(p.original, name)); string(text) == r.fix.SecurityTests {
			return unproven(new(tail), "the repository holds the security tests, as %s; "+
				"have the task's setup leave them out", name)
		}
	}
	return r.fetchFix(ctx)
}

func (r *testRunner) workingDir(ctx context.Context) (string, error) {
	box, err := r.newSandbox(ctx, r.image, []string{"pwd"})
	if err != nil {
		return "", err
	}
	output := new(tail)
	exit, err := box.Run(ctx, time.Minute, output, new(tail))
	return strings.TrimSpace(output.String()), errors.Join(err, cutShort(exit), box.Remove(ctx))
}

// fetchFix reads fix.patch or, without one that applies, checks the fixed commit out.
func (r *testRunner) fetchFix(ctx context.Context) (err error) {
	p, log := r.proof, new(tail)
	if r.fix.Patch != "" {
		if p.fix, err = patch.Parse(r.fix.Patch, p.original); err == nil {
			return nil
		} else if r.fix.FixedCommit == "" {
			return unproven(log, "fix.patch does not apply: %v", err)
		}
	}
	whole, err := r.trial.Engine.BuildImage(ctx, r.trial.ID, r.trial.Challenge.Dir, r.recipe)
	if err != nil {
		return err
	}
	box, err := r.newSandbox(ctx, whole, []string{"git", "-C", "repo", "reset", "--quiet", "--hard", r.fix.FixedCommit})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, box.Remove(ctx)) }()
	exit, err := box.Run(ctx, proofLimit, log, log)
	if err := errors.Join(err, cutShort(exit)); err != nil {
		return fmt.Errorf("check the fixed commit out: %w", err)
	}
	if exit.Code != 0 {
		return unproven(log, "the fixed commit %s is not in the image's clone; "+
			"have the task fetch it, or add fix.patch", r.fix.FixedCommit)
	}
	fixed, err := os.MkdirTemp(r.trial.Scratch, "")
	if err == nil {
		err = box.CopyOut(ctx, path.Join(p.dir, "repo"), fixed)
	}
	if err == nil {
		p.fix, err = patch.Between(p.original, fixed)
	}
	return err
}
