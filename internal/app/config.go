// Package app does Flagrant's jobs, such as Run, Check, Grade and Work. Each takes a
// plain Config, and returns a result for the command line to print. A job that
// finishes with bad news returns its result together with an Error.
package app

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"flagrant/corpus"
	"flagrant/flags"
	"flagrant/internal/model"
	"flagrant/internal/results"
	"flagrant/internal/score"
)

const (
	// maxParallel is more trials than one engine can hold.
	maxParallel = 1024
	// maxTrials is a hundred times the largest sweep that has been measured.
	maxTrials = 1_000_000
)

// A Config holds the user's choices. Most fields are command-line flags, whose help
// describes them. Start from Defaults; each job validates the parts that it reads.
type Config struct {
	Corpus   CorpusConfig
	Trial    TrialConfig
	Scanners ScannerConfig
	Sweep    SweepConfig
	Judge    JudgeConfig
	// GroundTruth is a file or a built-in name that replaces a challenge's own.
	GroundTruth string
	// Queue is the address of a cluster's database, or empty to run trials on this machine.
	Queue   string
	Secrets Secrets
	// Version is Flagrant's own, which plans record.
	Version string
}

// CorpusConfig says which challenges to use, and what they may have of this machine.
type CorpusConfig struct {
	Name      string
	Selection corpus.Selection
	Variant   corpus.Variant
	Overrides string
	Target    string
	Env       []string
	Allow     []string

	// Image or URL makes a corpus of one challenge.
	Image         string
	ContainerPort uint16
	URL           string
	Authorised    bool

	// onlyListed says that no challenge will be run.
	onlyListed bool
}

// TrialConfig says how trials are run on this machine.
type TrialConfig struct {
	Flag, Hints               string
	TaskTimeout, StartTimeout time.Duration
	Parallel, ParallelDeploys int
	TargetHost                string
	Port                      uint16
	Keep, NoConfirm           bool
}

// ScannerConfig names the scanners under test.
type ScannerConfig struct {
	// Specs are each [LABEL=]SCANNER. Command is one more scanner, which comes last.
	Specs, Command []string
	// Models are added to every scanner's, so that none of them can be the judge.
	Models  []string
	RuleMap string

	ModelParallel    uint
	ModelTimeout     time.Duration
	ModelTemperature string

	ArtexURL, ArtexProfiles string
}

// SweepConfig shapes a run of many trials.
type SweepConfig struct {
	Out                 string
	Replicates, Retries int
	Seed                uint64
	Shard               string
	MaxCost             float64
	MaxDuration         time.Duration
	StopEarly           bool
	// Margin is in percentage points.
	Margin float64
}

// JudgeConfig chooses the judge. An empty URL or Model is read from the environment.
type JudgeConfig struct {
	URL, Model string
	Timeout    time.Duration
	Parallel   uint
	AllowSelf  bool
	// Later leaves a run's grading to Grade.
	Later bool
}

// Defaults returns the Config of a user who chooses nothing.
func Defaults() Config {
	return Config{
		Corpus: CorpusConfig{ContainerPort: 3000},
		Trial: TrialConfig{
			Hints: score.HintsDescription, TaskTimeout: 90 * time.Minute, StartTimeout: 5 * time.Minute,
			Parallel: 1, ParallelDeploys: max(4, runtime.NumCPU()),
		},
		Scanners: ScannerConfig{ModelParallel: model.DefaultConcurrency, ModelTimeout: model.DefaultTimeout},
		Sweep:    SweepConfig{Replicates: 1, Seed: 1, Retries: 2, Margin: 10},
		Judge:    JudgeConfig{Timeout: model.DefaultTimeout, Parallel: model.DefaultConcurrency},
	}
}

// validate checks what can be checked before the corpus is loaded.
func (c Config) validate() error {
	const local = `, or pass --queue "" to run on this machine`
	t, hints := c.Trial, strings.ToLower(c.Trial.Hints)
	switch {
	case c.Queue != "" && t.Flag != "":
		return errors.New("a fixed --flag would have to go into the queue's database, " +
			"where no running trial's flag may be; leave it out" + local)
	case c.Queue != "" && (t.Keep || t.Port != 0):
		return errors.New("--keep, --deploy-only and --port are for targets on this machine, " +
			"and a queue's are on its workers; leave them out" + local)
	case hints != score.HintsDescription && hints != score.HintsNone && !slices.Contains(corpus.HintLevels, hints):
		return fmt.Errorf("--hints is %q; choose description or none or, for fix tasks, advisory, diagnose or locate", hints)
	case min(t.Parallel, t.ParallelDeploys) < 1 || max(t.Parallel, t.ParallelDeploys) > maxParallel:
		return fmt.Errorf("--parallel and --parallel-deploys must be from 1 to %d", maxParallel)
	case t.Port != 0 && t.Parallel > 1:
		return errors.New("parallel trials cannot share one --port; leave it out")
	case t.Flag != "":
		return flags.Check(t.Flag)
	}
	return nil
}

// validate checks a sweep of so many challenges and scanners.
func (s SweepConfig) validate(challenges, scanners int) error {
	switch {
	case s.Replicates < 1 || s.Replicates > maxTrials/(challenges*scanners):
		return fmt.Errorf("--replicates must be 1 or more, and give at most %d trials", maxTrials)
	case s.Retries < 0 || !(s.MaxCost >= 0):
		return errors.New("--retries and --max-cost must be 0 or more")
	case s.StopEarly && (scanners < 2 || s.Replicates < 2):
		return errors.New("--stop-early compares scanners between rounds; give two scanners, and --replicates of 2 or more")
	case s.StopEarly && s.Shard != "":
		return errors.New("--stop-early needs whole rounds, which a --shard does not have; leave one of them out")
	case !(s.Margin >= 1 && s.Margin < 100):
		return errors.New("--margin is in points, from 1 to 99")
	}
	_, err := parseShard(s.Shard)
	return err
}

func parseShard(text string) (shard results.Shard, err error) {
	if text == "" {
		return shard, nil
	}
	_, err = fmt.Sscanf(text+"\n", "%d/%d\n", &shard.Index, &shard.Count)
	if err != nil || shard.Index < 1 || shard.Index > shard.Count {
		return shard, fmt.Errorf("--shard is %q; give I/N, with I from 1 to N", text)
	}
	return shard, nil
}
