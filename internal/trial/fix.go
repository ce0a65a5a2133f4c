package trial

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	"flagrant/internal/patch"
	"flagrant/internal/results"
	"flagrant/internal/score"
)

// fixing is the venue of a fix task. The scanner edits a copy of the repository,
// and its changes are then tried in containers that it never touched.
type fixing struct {
	labelled
	bench *bench
}

func (f *fixing) prepare(ctx context.Context) (err error) {
	// A cluster's worker learns the hints only now.
	if _, err := Plan(ctx, f.Corpus, f.challenge.Challenge, f.Settings); err != nil {
		return fault{results.PhasePlan, err}
	}
	release, err := acquire(ctx, f.deploys)
	if err != nil {
		return err
	}
	defer release()
	f.record.Engine, f.record.Isolation.Target = f.Engine.Version, "no network"
	f.enter(ctx, results.PhaseBuild)
	if f.bench, err = newBench(f.trial); err == nil {
		err = f.bench.build(ctx)
	}
	if err != nil {
		return fault{results.PhaseBuild, fmt.Errorf("the task did not build: %w", err)}
	}
	f.enter(ctx, results.PhaseConfirm)
	if err := f.proven(ctx); err != nil {
		return err
	}
	if err = f.makeSource(); err == nil {
		err = patch.Copy(f.source, f.bench.proof.original)
	}
	if err != nil {
		return fault{results.PhaseStart, fmt.Errorf("copy the repository: %w", err)}
	}
	return nil
}

// test tries the scanner's changes, and stores them and what became of them.
// It comes before the scanner's own evidence, which could take these names.
func (f *fixing) test(ctx context.Context) error {
	f.enter(ctx, results.PhaseTest)
	changes, unreadable := patch.Between(f.bench.proof.original, f.source)
	screened := changes.Screen(f.bench.proof.tests)
	tests := score.Tests{
		Applied: screened.Source.Paths(), Ignored: screened.Ignored, Rigged: screened.Rigged,
		Security: f.bench.proof.security, Regression: f.bench.proof.regression,
	}
	log := new(tail)
	var err error
	if len(screened.Source) > 0 {
		tests.Security.Outcomes, tests.Regression.Outcomes, err = f.bench.try(ctx, screened.Source, log)
	}
	if errors.Is(err, errTooManyDeletions) {
		unreadable, err = err, nil
	}
	if unreadable != nil {
		tests.Problem = "its changes could not be tried: " + unreadable.Error()
	}
	if err != nil {
		err = fault{results.PhaseTest, fmt.Errorf("the patch could not be tested: %w", err)}
	}
	report, _ := json.MarshalIndent(tests, "", "  ")
	for _, file := range [][2]string{{score.PatchFile, changes.Diff()}, {score.TestsFile, string(report)}, {"tests.log", log.String()}} {
		err = errors.Join(err, f.storeFile(path.Join(results.EvidenceDir, file[0]), strings.NewReader(file[1])))
	}
	return err
}

// runTests is a model's tool. It shows only the project's own tests.
func (f *fixing) runTests(ctx context.Context) (string, error) {
	changes, err := patch.Between(f.bench.proof.original, f.source)
	if err != nil {
		return "error: " + f.redactor.String(err.Error()), nil //nolint:nilerr // the model's own doing
	}
	log := new(tail)
	_, err = f.bench.run(ctx, testRun{command: f.bench.fix.Tests.Regression, changes: changes.Screen(f.bench.proof.tests).Source, limit: f.bench.proof.limit}, log)
	if errors.Is(err, errTooManyDeletions) {
		return "error: " + err.Error(), nil
	}
	return log.String(), err
}

func (f *fixing) remove(ctx context.Context) error {
	err := f.labelled.remove(ctx)
	if f.bench != nil {
		err = errors.Join(err, f.bench.remove(ctx))
	}
	return err
}
