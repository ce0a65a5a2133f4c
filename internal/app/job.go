package app

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"flagrant/internal/cachedir"
	"flagrant/internal/model"
	"flagrant/internal/redact"
	"flagrant/internal/results"
	"flagrant/internal/scanner"
	"flagrant/internal/trial"
)

// A job gathers what trials need: first the challenges, then the scanners and
// the resources. Last of all, newRunner puts them together.
type job struct {
	cfg Config
	selection
	resources

	scanners []trial.Scanner
	// scannerFolders hold the scanners' files.
	scannerFolders []string
	// clients holds one client for each model endpoint, so that its models share its limit.
	clients map[string]*model.Client
}

// newJob validates a Config, hides its secrets and loads its challenges. The caller releases the job.
func newJob(ctx context.Context, cfg Config) (*job, error) {
	if err := cfg.validate(); err != nil {
		return nil, Usage(err)
	}
	cfg.hideSecrets()
	selected, err := selectChallenges(ctx, cfg)
	if err != nil {
		return nil, err
	}
	return &job{cfg: cfg, selection: selected, clients: map[string]*model.Client{}}, nil
}

// readyHere takes what the job's trials need to run on this machine.
func (j *job) readyHere(ctx context.Context) error {
	return j.takeForTrials(ctx, j.corpus.Challenges, j.cfg.Trial.TargetHost)
}

// newRunner is the one place that fills in a Runner. Before readyHere, the Runner can only
// plan. runDir is empty unless there is a run folder, and kept is told of targets that stay up.
func (j *job) newRunner(runDir string, kept func(trial.Kept)) (*trial.Runner, error) {
	redactor, err := j.redactor(runDir)
	t := j.cfg.Trial
	return &trial.Runner{
		Corpus: j.corpus, Scanners: j.scanners, Engine: j.engine, Owner: j.owner, Redactor: redactor, Kept: kept,
		Settings: trial.Settings{
			Flag: t.Flag, Hints: j.hints, TaskTimeout: t.TaskTimeout, StartTimeout: t.StartTimeout,
			Scans: t.Parallel, Deploys: t.ParallelDeploys, Variables: j.variables, Allow: j.allow,
			Host: t.TargetHost, Address: j.address, Port: int(t.Port), Keep: t.Keep, NoConfirm: t.NoConfirm,
		},
	}, err
}

// redactor keeps this machine's paths and Flagrant's secrets out of what a run stores.
func (j *job) redactor(runDir string) (redact.Redactor, error) {
	cache, err := cachedir.Path()
	home, _ := os.UserHomeDir()
	work, _ := os.Getwd()
	self, _ := os.Executable()
	r := redact.Redactor{}.Path(j.corpus.Root, "{corpus}").Path(cache, "{cache}").Path(work, ".").Path(home, "~")
	r = r.Secrets(j.cfg.secretValues()...)
	r = r.Secrets(scanner.SecretsIn(j.cfg.Corpus.URL)...)
	for name, value := range j.variables {
		r = r.Secrets(scanner.SecretsIn(name + "=" + value)...)
		// Shorter values are settings, such as ports, that evidence is full of.
		if len(value) >= 16 {
			r = r.Secrets(value)
		}
	}
	r = r.Path(self, "{flagrant}")
	for _, folder := range j.scannerFolders {
		r = r.Path(folder, "{scanner}")
	}
	if runDir != "" {
		absolute, _ := filepath.Abs(runDir)
		r = r.Path(absolute, "{run}")
	}
	return r, err
}

// openRunner returns a Runner for a job that has no run folder and no plan.
func (j *job) openRunner(ctx context.Context, kept func(trial.Kept)) (*trial.Runner, error) {
	if err := j.readyHere(ctx); err != nil {
		return nil, err
	}
	runner, err := j.newRunner("", kept)
	if err != nil {
		return nil, err
	}
	_, err = runner.Open(ctx)
	return runner, err
}

// plan fixes what a run will do, and returns the open Runner for it. The parameters are newRunner's.
func (j *job) plan(ctx context.Context, runDir string, kept func(trial.Kept)) (*trial.Runner, results.Plan, error) {
	t, s := j.cfg.Trial, j.cfg.Sweep
	plan := results.Plan{
		Format: results.Format, MethodVersion: results.MethodVersion, FlagrantVersion: j.cfg.Version,
		Created: time.Now().UTC().Truncate(time.Second), Replicates: s.Replicates,
		Settings: results.Settings{
			Hints: j.hints, TaskTimeoutSeconds: t.TaskTimeout.Seconds(), Seed: s.Seed,
			FixedFlag: t.Flag != "", Allow: j.allow, Unconfirmed: t.NoConfirm,
		},
	}
	plan.Shard, _ = parseShard(s.Shard) // validated with the sweep
	if s.StopEarly {
		plan.Settings.StopEarly, plan.Settings.Margin = true, s.Margin/100
	}
	if len(j.variables) > 0 {
		plan.Settings.Variables = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", j.variables)))
	}
	for _, s := range j.scanners {
		if j.cfg.Queue != "" {
			s.Stamp.Inputs = scanner.ClusterInputs(s.Stamp.Inputs)
		}
		plan.Scanners = append(plan.Scanners, s.Stamp)
	}
	runner, err := j.newRunner(runDir, kept)
	if err != nil {
		return nil, plan, err
	}
	stamp := make(chan results.Corpus, 1)
	go func() { stamp <- j.corpus.Stamp(ctx) }()
	plan.Challenges, err = runner.Open(ctx)
	plan.Corpus = <-stamp
	return runner, plan, err
}
