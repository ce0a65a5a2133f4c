package trial

import (
	"context"
	"strings"
	"testing"
	"time"

	"flagrant/corpus"
	"flagrant/deploy/engine"
	"flagrant/internal/owner"
	"flagrant/internal/results"
	"flagrant/internal/scanner"
	"flagrant/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// panicking stands for a bug of ours in the middle of a trial.
type panicking struct{ before func() }

func (panicking) Preflight(context.Context) (scanner.Profile, error) {
	return scanner.Profile{Stamp: results.Scanner{Name: "bug"}}, nil
}

func (p panicking) Scan(context.Context, scanner.Task) (scanner.Outcome, error) {
	p.before()
	panic("something unforeseen")
}

func TestAPanicGivesAnInvalidTrialAndIsTornDown(t *testing.T) {
	ctx, cli := t.Context(), testkit.NewDockerCLI(t)
	t.Setenv("FLAGRANT_CACHE", cli.Cache)
	runner := &Runner{Settings: Settings{Scans: 1, Deploys: 1, StartTimeout: time.Minute}}
	var err error
	runner.Corpus, err = corpus.Load(ctx, testkit.Challenge(t, "shop", testkit.Files{"compose.yaml": "services: {web: {build: app, command: [listen=80, stay], ports: [80]}}"}))
	testkit.Must(t, err)
	runner.Owner, err = owner.Claim()
	testkit.Must(t, err)
	runner.Engine, err = engine.Connect(ctx, runner.Owner)
	testkit.Must(t, err)
	var during []string
	bug, err := NewScanner(ctx, panicking{func() { during = cli.Leftovers() }})
	testkit.Must(t, err)
	runner.Scanners = []Scanner{bug}
	_, err = runner.Open(ctx)
	testkit.Must(t, err)

	trial, err := runner.Run(ctx, Job{Key: results.Key{Challenge: "shop", Scanner: "bug", Replicate: 1}, Attempt: 1, Dir: t.TempDir()})
	testkit.Must(t, err)
	if trial.Status != results.Invalid || !strings.Contains(trial.Reason, "something unforeseen") || len(during) == 0 {
		t.Errorf("with %q on the engine, the trial was %s: %s", during, trial.Status, trial.Reason)
	}
	cli.LeftNothing()
}
