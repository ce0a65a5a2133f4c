package score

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
	"flagrant/deploy/sandbox"
	"flagrant/internal/patch"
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

// A testRunner runs commands in one trial's containers of a fix task.
type testRunner struct {
	trial  Trial
	fix    *corpus.Fix
	recipe string
	// image has neither the fix, the security tests, the prompts nor any history.
	image string
	proof *fixProof
	// containers counts those made so far, to give each its own name.
	containers int
}

// newTestRunner builds the task's image.
func newTestRunner(ctx context.Context, t Trial) (r *testRunner, err error) {
	r = &testRunner{trial: t, fix: t.Challenge.Code.Fix, recipe: usualRecipe}
	if r.fix.Dockerfile != "" {
		recipe, err := textfile.Read(r.fix.Dockerfile)
		if err != nil {
			return nil, err
		}
		r.recipe = string(recipe)
	}
	r.image, err = r.imageWithout(ctx, nil)
	return r, err
}

// imageWithout builds the task's image without its answers, and without some files of the repository.
func (r *testRunner) imageWithout(ctx context.Context, files []string) (string, error) {
	command := append(slices.Clone(r.fix.Tests.Remove), "repo/.git", "fix.patch", r.fix.Tests.File)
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
	return r.trial.Engine.BuildImage(ctx, r.trial.ID, r.trial.Challenge.Dir, fmt.Sprintf("%s\nRUN %s\n", r.recipe, step))
}

func (r *testRunner) newSandbox(ctx context.Context, image string, command []string) (*sandbox.Sandbox, error) {
	r.containers++
	return sandbox.New(ctx, r.trial.Engine, sandbox.Options{
		Trial: r.trial.ID, Name: fmt.Sprint("tests", r.containers), Image: image, Command: command,
	})
}

// A testRun is one command on a changed repository.
type testRun struct {
	command []string
	changes patch.Patch
	// beside holds files for the working folder.
	beside patch.Patch
}

// runOwnTests is a model's tool. It runs only the project's own tests on the source folder.
func (r *testRunner) runOwnTests(ctx context.Context) (string, error) {
	changes, err := patch.Between(r.proof.original, r.trial.Source)
	if err != nil {
		return "error: " + r.trial.Redactor.String(err.Error()), nil //nolint:nilerr // the model's own doing
	}
	log := new(tail)
	_, err = r.run(ctx, testRun{command: r.fix.Tests.Regression, changes: changes.Screen(r.proof.tests).Source}, log)
	if errors.Is(err, errTooManyDeletions) {
		return "error: " + err.Error(), nil
	}
	return log.String(), err
}

// run runs the tests once. Apart from errTooManyDeletions, an error is never the patch's doing.
func (r *testRunner) run(ctx context.Context, run testRun, log io.Writer) (result testResult, err error) {
	written, deleted := r.split(run.changes)
	image := r.image
	if len(deleted) > 0 {
		if image, err = r.imageWithout(ctx, deleted); err != nil {
			return result, err
		}
	}
	command := slices.Clone(run.command)
	for i := range command {
		command[i] = strings.ReplaceAll(command[i], "{report}", path.Join(reportDir, reportFile))
	}
	box, err := r.newSandbox(ctx, image, command)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, box.Remove(ctx)) }()

	folder, err := os.MkdirTemp(r.trial.Scratch, "")
	if err != nil {
		return result, err
	}
	written = slices.Concat(run.beside, written)
	if err := written.Apply(folder); err != nil {
		return result, err
	}
	copies := []sandbox.Copy{{To: reportDir}}
	for _, file := range written.Paths() {
		copies = append(copies, sandbox.Copy{From: filepath.Join(folder, file), To: path.Join(r.proof.dir, file)})
	}
	if err := box.CopyIn(ctx, copies...); err != nil {
		return result, err
	}

	began := time.Now()
	exit, err := box.Run(ctx, r.proof.limit, log, log)
	result = testResult{cutShort: cutShort(exit), took: time.Since(began)}
	switch {
	case err != nil:
		return result, err
	case exit.Lost:
		return result, errors.New("someone stopped the tests' container")
	case exit.TimedOut:
		fmt.Fprintf(log, "\nThe tests were stopped after %s.\n", r.proof.limit.Round(time.Second))
		return result, nil
	}
	// The patch runs with the tests, and may have left anything beside their report.
	if err := box.CopyOut(ctx, reportDir, folder); err != nil && !errors.Is(err, sandbox.ErrUnusable) {
		return result, err
	}
	result.outcomes = readReport(filepath.Join(folder, reportFile), log)
	return result, nil
}

// split sorts changes into files to write, by their paths from the working
// folder, and paths of the repository to delete first.
func (r *testRunner) split(changes patch.Patch) (written patch.Patch, deleted []string) {
	for _, change := range changes {
		info, err := os.Stat(filepath.Join(r.proof.original, change.Path))
		replacesFolder := err == nil && info.IsDir()
		if change.New == nil || replacesFolder {
			deleted = append(deleted, change.Path)
		}
		if change.New != nil {
			change.Path = "repo/" + change.Path
			written = append(written, change)
		}
	}
	return written, deleted
}

func readReport(file string, log io.Writer) (outcomes map[string]string) {
	report, err := os.Open(file)
	if err != nil {
		fmt.Fprintln(log, "\nThe tests wrote no report.")
		return nil
	}
	defer report.Close()
	if outcomes, err = ReadOutcomes(io.LimitReader(report, maxReport)); err != nil {
		fmt.Fprintln(log, "\nThe tests' report could not be read:", err)
	}
	return outcomes
}

// A tail keeps the end of what is written to it.
type tail struct{ data []byte }

func (t *tail) Write(p []byte) (int, error) {
	const kept = 1 << 20
	t.data = append(t.data, p...)
	if len(t.data) > 2*kept {
		t.data = slices.Clone(t.data[len(t.data)-kept:])
	}
	return len(p), nil
}

func (t *tail) String() string { return string(t.data) }
