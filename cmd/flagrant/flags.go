package main

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"flagrant/corpus"
	"flagrant/internal/app"
	"flagrant/internal/cluster"
	"flagrant/internal/results"
)

// Each function here adds a group of flags that fill in a part of an app.Config.
// A flag's default is the value that its field has when it is added.

func addCorpusFlags(f *pflag.FlagSet, c *app.CorpusConfig) {
	f.StringVar(&c.Name, "corpus", "",
		"a corpus's or a challenge's `folder`, or one of "+strings.Join(corpus.BuiltInNames, ", "))
	f.StringSliceVar(&c.Selection.IDs, "challenge", nil, "only this `id` or glob (repeatable)")
	f.StringSliceVar(&c.Selection.Tags, "tag", nil, "only challenges with this `tag` (repeatable)")
	f.IntSliceVar(&c.Selection.Levels, "level", nil, "only challenges of this `level` (repeatable)")
	f.StringVar(&c.Variant.Comments, "comments", "",
		"`strip` (the default) or keep the comments in snippets, which can give labels away")
	f.StringVar(&c.Variant.Prompt, "prompt", "",
		"the evaluation prompt for labelled snippets: a `name` in the corpus's eval-prompts, or a file")
	f.StringVar(&c.Overrides, "overrides", "", "a `file` of manifests by challenge id, laid over the corpus's own")
	f.StringVar(&c.Target, "target", "", "the `SERVICE[:PORT]` to scan, where the challenge does not say")
	f.StringArrayVar(&c.Env, "env", nil, "a compose variable, as `NAME=VALUE`, or NAME for your own (repeatable)")
	f.StringSliceVar(&c.Allow, "allow", nil,
		"`access` that you trust the corpus with: "+strings.Join(app.Permissions(), ", "))
	f.StringVar(&c.Image, "image", "", "scan this one `image`")
	f.Uint16Var(&c.ContainerPort, "container-port", c.ContainerPort, "the `port` that --image listens on")
	f.StringVar(&c.URL, "corpus-url", "", "scan the deployment that is already at this `URL`")
	f.BoolVar(&c.Authorised, "i-am-authorised", false,
		"state that you may test a --corpus-url that is not on this machine")
}

// addDeployFlags adds the flags of every command that brings targets up.
func addDeployFlags(f *pflag.FlagSet, cfg *app.Config) {
	addCorpusFlags(f, &cfg.Corpus)
	t := &cfg.Trial
	f.IntVar(&t.Parallel, "parallel", t.Parallel, "how many trials run at once")
	f.IntVar(&t.ParallelDeploys, "parallel-deploys", t.ParallelDeploys, "how many targets are built or started at once")
	f.Var((*seconds)(&t.StartTimeout), "start-timeout", "how long a service may take to become ready")
	f.Var((*seconds)(&t.TaskTimeout), "task-timeout", "when a scanner is stopped and scored, in seconds or as a duration")
}

func addTrialFlags(f *pflag.FlagSet, cfg *app.Config) {
	addDeployFlags(f, cfg)
	t := &cfg.Trial
	f.StringVar(&t.Flag, "flag", "", "use this `flag` in place of a fresh one for each trial")
	f.StringVar(&t.Hints, "hints", t.Hints,
		"what the goal gives away: description or none; for fix tasks, advisory, diagnose, locate or none")
	f.StringVar(&t.TargetHost, "target-host", "",
		"the `host` at which a scanner in a container of your own reaches this machine")
	f.Uint16Var(&t.Port, "port", 0, "the `port` in the target's URL (default: any free one)")
	f.BoolVar(&t.Keep, "keep", false, "leave targets up")
	f.BoolVar(&t.NoConfirm, "no-confirm", false, "do not check that each target holds its flag; stamped on the run")
}

func addScannerFlags(f *pflag.FlagSet, s *app.ScannerConfig) {
	f.StringArrayVar(&s.Specs, "scanner", nil,
		"a built-in name, a scanner file or model:NAME, as `[LABEL=]SCANNER` (repeatable; the first is the baseline)")
	f.StringSliceVar(&s.Models, "subject-model", nil, "a `model` that the scanner uses, for the self-judge guard")
	f.StringVar(&s.RuleMap, "rule-map", "",
		"a `file` that turns scanners' own rule ids into a labelled repository's rules")
	f.UintVar(&s.ModelParallel, "model-parallel", s.ModelParallel,
		"how many calls each endpoint of a model: scanner gets at once")
	f.Var((*seconds)(&s.ModelTimeout), "model-timeout", "limit on one reply of a model: scanner")
	f.StringVar(&s.ModelTemperature, "model-temperature", "", "a model: scanner's `temperature` (default: the endpoint's)")
}

func addSweepFlags(f *pflag.FlagSet, s *app.SweepConfig) {
	f.StringVar(&s.Out, "out", "", "the run's `folder` (default: a new one under "+results.DefaultDir+")")
	f.IntVar(&s.Replicates, "replicates", s.Replicates, "how often each scanner tries each challenge")
	f.Uint64Var(&s.Seed, "seed", s.Seed, "fixes the order of trials")
	f.StringVar(&s.Shard, "shard", "", "run only part `I/N` of the plan")
	f.IntVar(&s.Retries, "retries", s.Retries, "how often an invalid trial is tried again")
	f.Float64Var(&s.MaxCost, "max-cost", 0, "start no new pair once the run has cost this many `dollars`")
	f.Var((*seconds)(&s.MaxDuration), "max-duration", "start no new pair after this long")
	f.BoolVar(&s.StopEarly, "stop-early", false, "stop after the round that settles the comparison")
	f.Float64Var(&s.Margin, "margin", s.Margin, "with --stop-early, the gap in `points` that is too small to matter")
}

func addJudgeFlags(f *pflag.FlagSet, j *app.JudgeConfig) {
	f.StringVar(&j.URL, "judge-url", "",
		"base `URL` of the judge's OpenAI-compatible endpoint (default $JUDGE_BASE_URL); its key is $JUDGE_API_KEY")
	f.StringVar(&j.Model, "judge-model", "", "the judge's `model` (default $JUDGE_MODEL)")
	f.Var((*seconds)(&j.Timeout), "judge-timeout", "limit on one reply of the judge, in seconds or as a duration")
	f.UintVar(&j.Parallel, "judge-parallel", j.Parallel, "how many calls the judge gets at once")
}

func addGradingFlags(f *pflag.FlagSet, cfg *app.Config) {
	addJudgeFlags(f, &cfg.Judge)
	f.BoolVar(&cfg.Judge.AllowSelf, "allow-self-judge", false,
		"let a model under test be its own judge; stamped on the grades")
	f.StringVar(&cfg.GroundTruth, "ground-truth", "",
		"grade against this `file` or built-in name, not the challenge's own")
}

func addQueueFlag(f *pflag.FlagSet, cfg *app.Config) {
	f.StringVar(&cfg.Queue, "queue", "",
		"a cluster's PostgreSQL database, as a postgres:// `URL` (default $"+app.QueueVariable+")")
}

// readQueueFlag falls back on the environment only if --queue is absent: an empty one means no queue.
func readQueueFlag(f *pflag.FlagSet, cfg *app.Config) error {
	cfg.Queue = strings.TrimSpace(cfg.Queue)
	if !f.Changed("queue") {
		cfg.Queue = cfg.Secrets.Queue
	}
	if cfg.Queue == "" {
		return nil
	}
	_, err := cluster.Password(cfg.Queue)
	return app.Usage(err)
}

// withEnvironment completes a Config with what no flag gives. A command calls it once.
func withEnvironment(cfg app.Config) app.Config {
	cfg.Secrets, cfg.Version = app.TakeSecrets(), currentVersion()
	return cfg
}

// seconds is a flag's duration, given as a number of seconds or with a unit.
type seconds time.Duration

func (s *seconds) Set(text string) error {
	text = strings.ToLower(strings.TrimSpace(text))
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 {
		return errors.New("want a positive number of seconds, or a duration such as 90m")
	}
	*s = seconds(d)
	return nil
}

func (s *seconds) String() string {
	if *s == 0 {
		return "0"
	}
	return time.Duration(*s).String()
}

func (*seconds) Type() string { return "duration" }
