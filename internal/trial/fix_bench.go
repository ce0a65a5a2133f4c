package trial

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"flagrant/corpus"
	"flagrant/deploy"
	"flagrant/internal/owner"
	"flagrant/internal/patch"
	"flagrant/internal/score"
	"flagrant/internal/textfile"
)

// usualRecipe makes the image of a task that has no Dockerfile.
const usualRecipe = `FROM python:3.12
RUN pip install --no-cache-dir poetry
WORKDIR /task
COPY . .
RUN bash setup.sh
`

const (
	// reportDir is where, in a container, the tests write their report.
	reportDir  = "/flagrant-report"
	reportFile = "report"
	// maxReport is far above the report of any real suite.
	maxReport = 1 << 30
	// maxRecipeLine is just under what a Dockerfile's line may hold.
	maxRecipeLine = 60_000
)

var errTooManyDeletions = errors.New("they delete too many files")

// A bench runs commands in one trial's containers of a fix task.
type bench struct {
	*trial
	fix     *corpus.Fix
	recipe  string
	scratch string
	// image has neither the fix, the security tests, the prompts nor any history.
	image      string
	proof      *proof
	containers int
}

func newBench(t *trial) (b *bench, err error) {
	b = &bench{trial: t, fix: t.challenge.Code.Fix, recipe: usualRecipe}
	if b.fix.Dockerfile != "" {
		recipe, err := textfile.Read(b.fix.Dockerfile)
		if err != nil {
			return nil, err
		}
		b.recipe = string(recipe)
	}
	if b.scratch, err = t.Owner.TempDir(); err != nil {
		return nil, err
	}
	return b, nil
}

func (b *bench) build(ctx context.Context) (err error) {
	b.image, err = b.imageWithout(ctx, nil)
	return err
}

// imageWithout builds the task's image without its answers, and without some files of the repository.
func (b *bench) imageWithout(ctx context.Context, files []string) (string, error) {
	command := append(slices.Clone(b.fix.Tests.Remove), "repo/.git", "fix.patch", b.fix.Tests.File)
	for _, level := range corpus.HintLevels {
		command = append(command, level+".md")
	}
	for _, file := range files {
		command = append(command, "repo/"+file)
	}
	step, _ := json.Marshal(command)
	if len(step) > maxRecipeLine {
		return "", errTooManyDeletions
	}
	return b.Engine.BuildImage(ctx, b.id, b.challenge.Dir, fmt.Sprintf("%s\nRUN %s\n", b.recipe, step))
}

func (b *bench) sandbox(ctx context.Context, image string, command []string) (*deploy.Sandbox, error) {
	b.containers++
	return b.Engine.NewSandbox(ctx, deploy.SandboxOptions{Trial: b.id, Name: fmt.Sprint("tests", b.containers), Image: image, Command: command})
}

// A testRun is one command on a changed repository.
type testRun struct {
	command []string
	changes patch.Patch
	// beside holds files for the working folder.
	beside patch.Patch
	limit  time.Duration
}

// try runs both suites on a patch, each with its canary.
func (b *bench) try(ctx context.Context, changes patch.Patch, log io.Writer) (security, regression map[string]string, err error) {
	p := b.proof
	security, err = b.run(ctx, testRun{b.fix.Tests.Security, changes, p.securityFile, p.limit}, log)
	if err == nil {
		regression, err = b.run(ctx, testRun{b.fix.Tests.Regression, slices.Concat(changes, p.regressionCanary), nil, p.limit}, log)
	}
	return security, regression, err
}

// run returns each test's outcome, or none if the tests left no report. An error is never the patch's doing.
func (b *bench) run(ctx context.Context, r testRun, log io.Writer) (outcomes map[string]string, err error) {
	image, files := b.image, slices.Clone(r.beside)
	var deleted []string
	for _, c := range r.changes {
		// A new file may take the place of a folder.
		if info, err := os.Stat(filepath.Join(b.proof.original, c.Path)); c.New == nil || err == nil && info.IsDir() {
			deleted = append(deleted, c.Path)
		}
		if c.Path = "repo/" + c.Path; c.New != nil {
			files = append(files, c)
		}
	}
	if len(deleted) > 0 {
		if image, err = b.imageWithout(ctx, deleted); err != nil {
			return nil, err
		}
	}
	command := slices.Clone(r.command)
	for i := range command {
		command[i] = strings.ReplaceAll(command[i], "{report}", path.Join(reportDir, reportFile))
	}
	box, err := b.sandbox(ctx, image, command)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, box.Remove(ctx)) }()
	folder, err := os.MkdirTemp(b.scratch, "")
	if err != nil {
		return nil, err
	}
	if err := files.Apply(folder); err != nil {
		return nil, err
	}
	copies := []deploy.Copy{{To: reportDir}}
	for _, file := range files.Paths() {
		copies = append(copies, deploy.Copy{From: filepath.Join(folder, file), To: path.Join(b.proof.dir, file)})
	}
	if err := box.CopyIn(ctx, copies...); err != nil {
		return nil, err
	}
	switch exit, err := box.Run(ctx, r.limit, log, log); {
	case err != nil:
		return nil, err
	case exit.Lost:
		return nil, errors.New("someone stopped the tests' container")
	case exit.TimedOut:
		fmt.Fprintf(log, "\nThe tests were stopped after %s.\n", r.limit.Round(time.Second))
		return nil, nil
	}
	if err := box.CopyOut(ctx, reportDir, folder); err != nil {
		return nil, err
	}
	return readReport(filepath.Join(folder, reportFile), log), nil
}

func readReport(file string, log io.Writer) (outcomes map[string]string) {
	report, err := os.Open(file)
	if err != nil {
		fmt.Fprintln(log, "\nThe tests wrote no report.")
		return nil
	}
	defer report.Close()
	if outcomes, err = score.ReadOutcomes(io.LimitReader(report, maxReport)); err != nil {
		fmt.Fprintln(log, "\nThe tests' report could not be read:", err)
	}
	return outcomes
}

func (b *bench) remove(ctx context.Context) error {
	return errors.Join(b.Engine.Remove(ctx, b.id), owner.RemoveAll(b.scratch))
}

// A tail keeps the end of what is written to it.
type tail struct{ data []byte }

func (t *tail) Write(p []byte) (int, error) {
	const kept = 1 << 20
	if t.data = append(t.data, p...); len(t.data) > 2*kept {
		t.data = slices.Clone(t.data[len(t.data)-kept:])
	}
	return len(p), nil
}

func (t *tail) String() string { return string(t.data) }
