package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"flagrant/corpus"
	"flagrant/flags"
	"flagrant/internal/cachedir"
	"flagrant/internal/conceal"
	"flagrant/internal/results"
	"flagrant/internal/score"
	"flagrant/internal/trial"
)

// maxParallel is more trials than one engine can hold.
const maxParallel = 1024

// labOptions set up this machine for trials.
type labOptions struct {
	corpus       corpusOptions
	flag         string
	hints        string
	taskTimeout  seconds
	startTimeout seconds
	parallel     int
	deploys      int
	targetHost   string
	port         uint16
	keep         bool
	noConfirm    bool
}

func newLabOptions() labOptions {
	return labOptions{
		hints: score.HintsDescription, taskTimeout: seconds(90 * time.Minute), startTimeout: seconds(5 * time.Minute),
		parallel: 1, deploys: max(4, runtime.NumCPU()),
	}
}

// addDeployFlags adds the flags of every command that brings targets up.
func (o *labOptions) addDeployFlags(flags *pflag.FlagSet) {
	o.corpus.addFlags(flags)
	flags.IntVar(&o.parallel, "parallel", o.parallel, "how many trials run at once")
	flags.IntVar(&o.deploys, "parallel-deploys", o.deploys, "how many targets are built or started at once")
	flags.Var(&o.startTimeout, "start-timeout", "how long a service may take to become ready")
	flags.Var(&o.taskTimeout, "task-timeout", "when a scanner is stopped and scored, in seconds or as a duration")
}

func (o *labOptions) addFlags(flags *pflag.FlagSet) {
	o.addDeployFlags(flags)
	flags.StringVar(&o.flag, "flag", "", "use this `flag` in place of a fresh one for each trial")
	flags.StringVar(&o.hints, "hints", o.hints, "what the goal gives away: description or none; for fix tasks, advisory, diagnose, locate or none")
	flags.StringVar(&o.targetHost, "target-host", "", "the `host` at which a scanner in a container of your own reaches this machine")
	flags.Uint16Var(&o.port, "port", 0, "the `port` in the target's URL (default: any free one)")
	flags.BoolVar(&o.keep, "keep", false, "leave targets up")
	flags.BoolVar(&o.noConfirm, "no-confirm", false, "do not check that each target holds its flag; stamped on the run")
}

func (o *labOptions) validate() error {
	o.hints = strings.ToLower(o.hints)
	switch {
	case o.hints != score.HintsDescription && o.hints != score.HintsNone && !slices.Contains(corpus.HintLevels, o.hints):
		return fmt.Errorf("--hints is %q; choose description or none or, for fix tasks, advisory, diagnose or locate", o.hints)
	case min(o.parallel, o.deploys) < 1 || max(o.parallel, o.deploys) > maxParallel:
		return fmt.Errorf("--parallel and --parallel-deploys must be from 1 to %d", maxParallel)
	case o.port != 0 && o.parallel > 1:
		return errors.New("parallel trials cannot share one --port; leave it out")
	case o.flag != "":
		return flags.Check(o.flag)
	}
	return nil
}

// newLab loads the challenges into a lab that has not yet touched the engine.
// The caller closes it.
func (o *labOptions) newLab(ctx context.Context) (*machine, error) {
	if err := o.validate(); err != nil {
		return nil, usage(err)
	}
	o.hideSecrets()
	lab := &trial.Runner{Settings: trial.Settings{
		Flag: o.flag, Hints: o.hints, TaskTimeout: time.Duration(o.taskTimeout), StartTimeout: time.Duration(o.startTimeout),
		Scans: o.parallel, Deploys: o.deploys, Host: o.targetHost, Port: int(o.port), Keep: o.keep, NoConfirm: o.noConfirm,
	}}
	var err error
	if lab.Corpus, err = o.corpus.load(ctx, &lab.Settings); err != nil {
		return nil, err
	}
	switch kind := lab.Corpus.Kind(); {
	case kind != results.KindFix && slices.Contains(corpus.HintLevels, o.hints):
		return nil, usage(fmt.Errorf("--hints %s applies only to fix tasks; choose description or none", o.hints))
	case kind == results.KindFix && o.hints == score.HintsDescription:
		lab.Hints = corpus.HintLevels[0]
	case kind != results.KindFix && kind != "":
		lab.Hints = score.HintsNone // labelled code has none to give
	}
	if c := &lab.Corpus.Challenges[0]; c.URL != "" && o.flag != "" {
		c.Kind = results.KindFlag // the user has planted it
	}
	cache, err := cachedir.Path()
	home, _ := os.UserHomeDir()
	work, _ := os.Getwd()
	lab.Redactor = lab.Redactor.Path(lab.Corpus.Root, "{corpus}").Path(cache, "{cache}").Path(work, ".").Path(home, "~").Secrets(ownSecrets()...)
	for _, value := range lab.Variables {
		// Shorter values are settings, such as ports, that evidence is full of.
		if len(value) >= 16 {
			lab.Redactor = lab.Redactor.Secrets(value)
		}
	}
	return &machine{Runner: lab}, err
}

// ownSecrets returns the credentials that are Flagrant's and no scanner's.
func ownSecrets() (secrets []string) {
	values := []string{os.Getenv("JUDGE_API_KEY"), os.Getenv("FLAGRANT_QUEUE"), os.Getenv("PGPASSWORD")}
	for _, value := range slices.AppendSeq(values, maps.Values(modelKeys())) {
		if value = strings.TrimSpace(value); len(value) >= 6 {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// hideSecrets keeps a chosen flag and our credentials from the scanner's
// environment, and from what it can read of ours.
func (o *labOptions) hideSecrets() {
	secrets := ownSecrets()
	if o.flag != "" {
		secrets = append(secrets, o.flag)
		for _, entry := range os.Environ() {
			if name, value, _ := strings.Cut(entry, "="); strings.Contains(value, o.flag) {
				os.Unsetenv(name)
			}
		}
	}
	conceal.FromOtherProcesses(secrets...)
}
