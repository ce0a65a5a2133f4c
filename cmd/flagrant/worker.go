package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"flagrant/internal/app"
)

// errDrained is the good end of a worker, although a signal brought it about.
var errDrained = errors.New("the worker has drained")

func newWorkerCommand() *cobra.Command {
	cfg := app.Defaults()
	var name string
	cmd := &cobra.Command{
		Use:   "worker --queue URL --corpus CORPUS (--scanner SCANNER... | -- COMMAND...)",
		Short: "Run trials for a cluster",
		Long: `Worker takes trials from a queue, which flagrant run --queue fills, and runs them on this
machine. It takes only those whose challenge and scanner it was started with. On SIGTERM
it finishes its scans and ends; on Ctrl-C it hands them back to the other workers.`,
		Example: "  flagrant worker --queue postgres://flagrant@db/flagrant --corpus ./xbow " +
			"--scanner v1.yaml --scanner v2.yaml --parallel 4",
		Args: onlyCommand,
		RunE: func(cmd *cobra.Command, command []string) error {
			cfg := withEnvironment(cfg)
			cfg.Scanners.Command = command
			if err := readQueueFlag(cmd.Flags(), &cfg); err != nil {
				return err
			}
			scanning, cancel := untilTold(cmd.Context())
			defer cancel()
			if err := app.Work(cmd.Context(), scanning, cfg, name); err != nil || scanning.Err() != nil {
				return err
			}
			return errDrained
		},
	}
	f := cmd.Flags()
	f.SortFlags = false
	addQueueFlag(f, &cfg)
	f.StringVar(&name, "name", "", "the `name` that its trials record (default: the host's name and the process id)")
	f.StringVar(&cfg.GroundTruth, "ground-truth", "",
		"the run's ground-truth `file`, if a flagless challenge takes its goal from it")
	addScannerFlags(f, &cfg.Scanners)
	trialFlags := pflag.NewFlagSet("trial", pflag.ContinueOnError)
	trialFlags.SortFlags = false
	addTrialFlags(trialFlags, &cfg)
	trialFlags.VisitAll(func(flag *pflag.Flag) {
		// These are a run's to choose, or of no use in a cluster.
		if !slices.Contains([]string{"hints", "task-timeout", "flag", "keep", "port"}, flag.Name) {
			f.AddFlag(flag)
		}
	})
	return cmd
}

// untilTold returns a context that outlasts a first SIGTERM, and ends at any other signal.
func untilTold(ctx context.Context) (context.Context, context.CancelFunc) {
	working, cancel := context.WithCancel(context.WithoutCancel(ctx))
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, stopSignals()...)
	go func() {
		if <-signals == syscall.SIGTERM {
			<-signals
		}
		cancel()
	}()
	return working, cancel
}
