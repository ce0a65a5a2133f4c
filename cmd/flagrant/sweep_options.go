package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/pflag"

	"flagrant/corpus"
	"flagrant/internal/results"
	"flagrant/internal/trial"
)

// maxTrials is a hundred times the largest sweep that has been measured.
const maxTrials = 1_000_000

// sweepOptions shape a run of many trials.
type sweepOptions struct {
	out         string
	replicates  int
	seed        uint64
	shard       string
	retries     int
	maxCost     float64
	maxDuration seconds
	stopEarly   bool
	margin      float64
}

func (o *sweepOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.out, "out", "", "the run's `folder` (default: a new one under "+results.DefaultDir+")")
	flags.IntVar(&o.replicates, "replicates", 1, "how often each scanner tries each challenge")
	flags.Uint64Var(&o.seed, "seed", 1, "fixes the order of trials")
	flags.StringVar(&o.shard, "shard", "", "run only part `I/N` of the plan")
	flags.IntVar(&o.retries, "retries", 2, "how often an invalid trial is tried again")
	flags.Float64Var(&o.maxCost, "max-cost", 0, "start no new pair once the run has cost this many `dollars`")
	flags.Var(&o.maxDuration, "max-duration", "start no new pair after this long")
	flags.BoolVar(&o.stopEarly, "stop-early", false, "stop after the round that settles the comparison")
	flags.Float64Var(&o.margin, "margin", 10, "with --stop-early, the gap in `points` that is too small to matter")
}

func (o *sweepOptions) validate(lab *trial.Runner) error {
	switch {
	case o.replicates < 1 || o.replicates > maxTrials/(len(lab.Corpus.Challenges)*len(lab.Scanners)):
		return fmt.Errorf("--replicates must be 1 or more, and give at most %d trials", maxTrials)
	case o.retries < 0 || !(o.maxCost >= 0):
		return errors.New("--retries and --max-cost must be 0 or more")
	case o.stopEarly && (len(lab.Scanners) < 2 || o.replicates < 2):
		return errors.New("--stop-early compares scanners between rounds; give two scanners, and --replicates of 2 or more")
	case o.stopEarly && o.shard != "":
		return errors.New("--stop-early needs whole rounds, which a --shard does not have; leave one of them out")
	case !(o.margin >= 1 && o.margin < 100):
		return errors.New("--margin is in points, from 1 to 99")
	}
	return nil
}

// plan fixes what the run will do.
func (o *sweepOptions) plan(ctx context.Context, lab *trial.Runner) (results.Plan, error) {
	plan := results.Plan{
		Format: results.Format, MethodVersion: results.MethodVersion, FlagrantVersion: currentVersion(),
		Created: time.Now().UTC().Truncate(time.Second), Replicates: o.replicates,
		Settings: results.Settings{
			Hints: lab.Hints, TaskTimeoutSeconds: lab.TaskTimeout.Seconds(), Seed: o.seed,
			FixedFlag: lab.Flag != "", Allow: lab.Allow, Unconfirmed: lab.NoConfirm,
		},
	}
	if err := o.validate(lab); err != nil {
		return plan, usage(err)
	}
	if o.stopEarly {
		plan.Settings.StopEarly, plan.Settings.Margin = true, o.margin/100
	}
	if len(lab.Variables) > 0 {
		plan.Settings.Variables = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", lab.Variables)))
	}
	if shard := &plan.Shard; o.shard != "" {
		if _, err := fmt.Sscanf(o.shard+"\n", "%d/%d\n", &shard.Index, &shard.Count); err != nil || shard.Index < 1 || shard.Index > shard.Count {
			return plan, usage(fmt.Errorf("--shard is %q; give I/N, with I from 1 to N", o.shard))
		}
	}
	for _, subject := range lab.Scanners {
		plan.Scanners = append(plan.Scanners, subject.Stamp)
	}
	stamp := make(chan results.Corpus, 1)
	go func() { stamp <- lab.Corpus.Stamp(ctx) }()
	var err error
	plan.Challenges, err = lab.Open(ctx)
	plan.Corpus = <-stamp
	return plan, err
}

// open starts or resumes the run, and locks its folder.
func (o *sweepOptions) open(plan results.Plan) (run *results.Run, unlock func(), err error) {
	if o.out == "" {
		if o.out, err = newRunDir(plan.Corpus.Name); err != nil {
			return nil, nil, fmt.Errorf("make the run folder: %w; choose another with --out", err)
		}
	}
	run, unlock, err = results.OpenRun(o.out, plan)
	if errors.Is(err, results.ErrOtherPlan) {
		err = usage(err)
	}
	return run, unlock, err
}

// newRunDir makes a folder that no other run has, even one started in the same second.
func newRunDir(corpusName string) (string, error) {
	base := filepath.Join(results.DefaultDir, corpus.NameFor(corpusName), time.Now().Format("20060102-150405"))
	if err := os.MkdirAll(filepath.Dir(base), 0o755); err != nil {
		return "", err
	}
	for n, dir := 2, base; ; n, dir = n+1, fmt.Sprint(base, "-", n) {
		if err := os.Mkdir(dir, 0o755); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}
