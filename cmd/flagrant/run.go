package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"flagrant/internal/app"
	"flagrant/internal/textfile"
)

type runFlags struct {
	cfg                app.Config
	artex              artexFlags
	configFile, like   string
	deployOnly, dryRun bool
}

func newRunCommand() *cobra.Command {
	o := &runFlags{cfg: app.Defaults()}
	cmd := &cobra.Command{
		Use:   "run --corpus CORPUS (--scanner SCANNER... | -- COMMAND...)",
		Short: "Run scanners against challenges, and score them",
		Long: `Run brings each challenge up with a fresh flag, points each scanner at it, searches
the evidence for the flag, and tears the challenge down. In a command, {url}, {goal}
and {out} are replaced. Repeat a command with the same --out to resume its run.`,
		Example: `  flagrant run --corpus practice --challenge ledger -- curl -s {url}
  flagrant run --corpus ./xbow --scanner v1.yaml --scanner v2.yaml --replicates 3 --parallel 4 --out weekly
  flagrant run --corpus practice --challenge ledger --deploy-only`,
		Args: onlyCommand,
		RunE: o.run,
	}
	f := cmd.Flags()
	f.SortFlags = false
	addScannerFlags(f, &o.cfg.Scanners)
	addTrialFlags(f, &o.cfg)
	addSweepFlags(f, &o.cfg.Sweep)
	addQueueFlag(f, &o.cfg)
	f.StringVar(&o.configFile, "config", "", "a YAML `file` of these flags, which the command line overrides")
	f.BoolVar(&o.deployOnly, "deploy-only", false, "bring one challenge up, print its URL and flag, and leave it")
	f.BoolVar(&o.dryRun, "dry-run", false, "print the plan and what it could detect, and run nothing")
	f.StringVar(&o.like, "like", "", "with --dry-run, estimate time and cost from this earlier `run`")
	f.Bool("json", false, jsonHelp)
	f.BoolVar(&o.cfg.Judge.Later, "grade-later", false, "collect evidence now, and leave it to the grade command")
	addGradingFlags(f, &o.cfg)
	o.artex.add(cmd, &o.cfg.Scanners)
	return cmd
}

// onlyCommand accepts arguments only after "--".
func onlyCommand(cmd *cobra.Command, args []string) error {
	if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
		return fmt.Errorf("unexpected %q: a scanner's command goes after --", args[0])
	}
	return nil
}

func (o *runFlags) run(cmd *cobra.Command, command []string) error {
	ctx, f := cmd.Context(), cmd.Flags()
	o.cfg.Scanners.Command = command
	if err := applyConfig(f, o.configFile, &o.cfg.Scanners.Command); err != nil {
		return app.Usage(textfile.Brief(err))
	}
	cfg := withEnvironment(o.cfg)
	if err := o.artex.apply(&cfg); err != nil {
		return app.Usage(err)
	}
	if err := readQueueFlag(f, &cfg); err != nil {
		return err
	}

	switch {
	case o.deployOnly && o.dryRun:
		return app.Usage(errors.New("--deploy-only and --dry-run do not go together; " +
			"flagrant list plans a challenge without running it"))
	case o.deployOnly:
		if !f.Changed("queue") {
			cfg.Queue = "" // a queue in the environment is meant for runs
		}
		kept, err := app.Deploy(ctx, cfg)
		return show(cmd, kept, printKept, err)
	case o.dryRun:
		forecast, err := app.Preview(ctx, cfg, o.like)
		return show(cmd, forecast, func(w io.Writer, f *app.Forecast) { printForecast(w, f, cfg.Trial.Parallel) }, err)
	}
	for _, name := range []string{"parallel", "parallel-deploys", "start-timeout", "target-host"} {
		if cfg.Queue != "" && f.Changed(name) {
			zerolog.Ctx(ctx).Warn().Msgf("--%s has no effect with a queue; give it to each worker", name)
		}
	}
	return runAndShow(cmd, cfg)
}
