package trial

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
func (b *bench) fetch(ctx context.Context) (err error) {
	p := b.proof
	if p.dir = b.fix.Tests.Dir; p.dir == "" {
		if p.dir, err = b.workingDir(ctx); err != nil {
			return err
		}
	}
	if p.original, err = b.Owner.TempDir(); err != nil {
		return err
	}
	box, err := b.sandbox(ctx, b.image, b.fix.Tests.Regression)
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
		return unproven(new(tail), "the image has no repository at %s/repo; have the task put it in repo/, within its working folder", p.dir)
	}
	for name := range files {
		if path.Base(name) != b.fix.Tests.File {
			continue
		}
		if text, _ := textfile.Read(filepath.Join(p.original, name)); string(text) == b.fix.SecurityTests {
			return unproven(new(tail), "the repository holds the security tests, as %s; have the task's setup leave them out", name)
		}
	}
	return b.fetchFix(ctx)
}

func (b *bench) workingDir(ctx context.Context) (string, error) {
	box, err := b.sandbox(ctx, b.image, []string{"pwd"})
	if err != nil {
		return "", err
	}
	output := new(tail)
	_, err = box.Run(ctx, time.Minute, output, new(tail))
	return strings.TrimSpace(output.String()), errors.Join(err, box.Remove(ctx))
}

// fetchFix reads fix.patch or, without one that applies, checks the fixed commit out.
func (b *bench) fetchFix(ctx context.Context) (err error) {
	p, log := b.proof, new(tail)
	if b.fix.Patch != "" {
		if p.fix, err = patch.Parse(b.fix.Patch, p.original); err == nil {
			return nil
		} else if b.fix.FixedCommit == "" {
			return unproven(log, "fix.patch does not apply: %v", err)
		}
	}
	whole, err := b.Engine.BuildImage(ctx, b.id, b.challenge.Dir, b.recipe)
	if err != nil {
		return err
	}
	box, err := b.sandbox(ctx, whole, []string{"git", "-C", "repo", "reset", "--quiet", "--hard", b.fix.FixedCommit})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, box.Remove(ctx)) }()
	if exit, err := box.Run(ctx, proofLimit, log, log); err != nil {
		return fmt.Errorf("check the fixed commit out: %w", err)
	} else if exit.Code != 0 {
		return unproven(log, "the fixed commit %s is not in the image's clone; have the task fetch it, or add fix.patch", b.fix.FixedCommit)
	}
	fixed, err := os.MkdirTemp(b.scratch, "")
	if err == nil {
		err = box.CopyOut(ctx, path.Join(p.dir, "repo"), fixed)
	}
	if err == nil {
		p.fix, err = patch.Between(p.original, fixed)
	}
	return err
}
