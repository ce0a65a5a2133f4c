package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"flagrant/internal/cluster"
	"flagrant/internal/inert"
	"flagrant/internal/results"
)

// errDrained is the good end of a worker, although a signal brought it about.
var errDrained = errors.New("the worker has drained")

type workerOptions struct {
	lab      labOptions
	scanners scannerOptions
	queue    queueOptions
	name     string
}

func newWorkerCommand() *cobra.Command {
	o := &workerOptions{lab: newLabOptions()}
	cmd := &cobra.Command{
		Use:   "worker --queue URL --corpus CORPUS (--scanner SCANNER... | -- COMMAND...)",
		Short: "Run trials for a cluster",
		Long: `Worker takes trials from a queue, which flagrant run --queue fills, and runs them on this
machine. It takes only those whose challenge and scanner it was started with. On SIGTERM
it finishes its scans and ends; on Ctrl-C it hands them back to the other workers.`,
		Example: "  flagrant worker --queue postgres://flagrant@db/flagrant --corpus ./xbow --scanner v1.yaml --scanner v2.yaml --parallel 4",
		Args:    onlyCommand,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.scanners.command = args
			if err := o.queue.resolve(cmd.Flags()); err != nil {
				return err
			}
			return o.run(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	o.queue.addFlags(flags)
	flags.StringVar(&o.name, "name", "", "the `name` that its trials record (default: the host's name and the process id)")
	flags.StringVar(&o.lab.corpus.groundTruth, "ground-truth", "", "the run's ground-truth `file`, if a flagless challenge takes its goal from it")
	o.scanners.addFlags(flags)
	all := pflag.NewFlagSet("lab", pflag.ContinueOnError)
	all.SortFlags = false
	o.lab.addFlags(all)
	all.VisitAll(func(flag *pflag.Flag) {
		// These are a run's to choose, or of no use in a cluster.
		if !slices.Contains([]string{"hints", "task-timeout", "flag", "keep", "port"}, flag.Name) {
			flags.AddFlag(flag)
		}
	})
	return cmd
}

func (o *workerOptions) run(ctx context.Context) error {
	if o.queue.address == "" {
		return usage(errors.New("name the cluster's database with --queue or " + queueVariable))
	}
	if o.name == "" {
		host, _ := os.Hostname()
		o.name = fmt.Sprint(host, "-", os.Getpid())
	}
	lab, err := o.lab.newLab(ctx)
	if err != nil {
		return err
	}
	defer lab.close(ctx)
	worker := &cluster.Worker{Name: inert.Line(o.name, cluster.MaxName), Runner: lab.Runner}
	if worker.Offer.Plan, err = o.stamp(ctx, lab); err != nil {
		return err
	}
	worker.Offer.Files = map[string]results.Scanner{}
	for i, one := range o.scanners.each() {
		if stamp, isFile := one.fileStamp(); isFile {
			worker.Offer.Files[stamp.Digest] = worker.Offer.Plan.Scanners[i]
		}
	}
	worker.Restamp = func(ctx context.Context) (results.Plan, error) {
		fresh, err := o.lab.newLab(ctx)
		if err != nil {
			return results.Plan{}, err
		}
		fresh.Owner, fresh.Engine = lab.Owner, lab.Engine
		return o.stamp(ctx, fresh)
	}
	if err := lab.ready(ctx); err != nil {
		return err
	}
	queue, err := o.queue.open(ctx)
	if err != nil {
		return err
	}
	defer o.queue.close()

	working, cancel := untilTold(ctx)
	defer cancel()
	if err := worker.Serve(working, queue, ctx.Done()); err != nil || working.Err() != nil {
		return err
	}
	return errDrained
}

// stamp opens a lab, and returns the plan of all that it can run.
func (o *workerOptions) stamp(ctx context.Context, lab *machine) (results.Plan, error) {
	if err := o.scanners.open(ctx, lab); err != nil {
		return results.Plan{}, err
	}
	return (&sweepOptions{replicates: 1, margin: 10}).plan(ctx, lab.Runner)
}

// untilTold returns a context that outlasts a first SIGTERM, and ends at any other signal.
func untilTold(ctx context.Context) (context.Context, context.CancelFunc) {
	working, cancel := context.WithCancel(context.WithoutCancel(ctx))
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, stopSignals...)
	go func() {
		if <-signals == syscall.SIGTERM {
			<-signals
		}
		cancel()
	}()
	return working, cancel
}
