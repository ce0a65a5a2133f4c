package main

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/rs/zerolog"
	"github.com/spf13/pflag"

	"flagrant/internal/cluster"
)

const queueVariable = "FLAGRANT_QUEUE"

// queueOptions name a cluster's database.
type queueOptions struct {
	// address is empty when trials run on this machine.
	address string
	queue   *cluster.Queue
}

func (o *queueOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.address, "queue", "", "a cluster's PostgreSQL database, as a postgres:// `URL` (default $"+queueVariable+")")
}

// resolve comes before the lab is made. It leaves the address and its password,
// wherever they came from, in the variables that the lab keeps from scanners and evidence.
func (o *queueOptions) resolve(flags *pflag.FlagSet) error {
	if !flags.Changed("queue") {
		o.address = os.Getenv(queueVariable)
	}
	if o.address = strings.TrimSpace(o.address); o.address == "" {
		return nil
	}
	password, err := cluster.Password(o.address)
	if err != nil {
		return usage(err)
	}
	if password != "" {
		err = os.Setenv("PGPASSWORD", password)
	}
	return errors.Join(err, os.Setenv(queueVariable, o.address))
}

// suit refuses the options of a run that make sense only on one machine.
func (o *queueOptions) suit(ctx context.Context, flags *pflag.FlagSet, run *runOptions) error {
	if run.deployOnly && !flags.Changed("queue") {
		o.address = ""
	}
	const local = `, or pass --queue "" to run on this machine`
	switch {
	case o.address == "":
		return nil
	case run.lab.flag != "":
		return usage(errors.New("a fixed --flag would have to go into the queue's database, where no running trial's flag may be; leave it out" + local))
	case run.lab.keep || run.deployOnly || run.lab.port != 0:
		return usage(errors.New("--keep, --deploy-only and --port are for targets on this machine, and a queue's are on its workers; leave them out" + local))
	}
	for _, name := range []string{"parallel", "parallel-deploys", "start-timeout", "target-host"} {
		if flags.Changed(name) && !run.dryRun {
			zerolog.Ctx(ctx).Warn().Msgf("--%s has no effect with a queue; give it to each worker", name)
		}
	}
	return nil
}

// open connects the first time that it is called.
func (o *queueOptions) open(ctx context.Context) (_ *cluster.Queue, err error) {
	if o.queue == nil {
		o.queue, err = cluster.Open(ctx, o.address)
	}
	return o.queue, err
}

func (o *queueOptions) close() {
	if o.queue != nil {
		o.queue.Close()
	}
}
