package app

import (
	"context"
	"fmt"
	"os"

	"flagrant/internal/cluster"
	"flagrant/internal/inert"
	"flagrant/internal/results"
)

// Work runs a queue's trials under a worker's name, which it makes up if that is empty. When
// ctx ends it takes no more, and finishes its scans. When scanning ends it hands those back too.
func Work(ctx, scanning context.Context, cfg Config, name string) error {
	if cfg.Queue == "" {
		return usagef("name the cluster's database with --queue or %s", QueueVariable)
	}
	if name == "" {
		host, _ := os.Hostname()
		name = fmt.Sprint(host, "-", os.Getpid())
	}
	j, err := newJob(ctx, cfg)
	if err != nil {
		return err
	}
	defer j.release(ctx)
	if err := j.openScanners(ctx, false); err != nil {
		return err
	}
	if err := j.readyHere(ctx); err != nil {
		return err
	}
	runner, plan, err := j.plan(ctx, "", nil)
	if err != nil {
		return err
	}
	offer := cluster.Offer{Plan: plan, Files: map[string]results.Scanner{}}
	for i, s := range cfg.Scanners.specs() {
		if stamp, isFile := s.fileStamp(); isFile {
			offer.Files[stamp.Digest] = plan.Scanners[i]
		}
	}
	if err := j.takeQueue(ctx, cfg.Queue); err != nil {
		return err
	}
	worker := &cluster.Worker{Name: inert.Line(name, cluster.MaxName), Runner: runner, Offer: offer, Restamp: j.planAgain}
	return worker.Serve(scanning, j.queue, ctx.Done())
}

// planAgain reads the corpus and the scanners anew, to show whether they have changed.
func (j *job) planAgain(ctx context.Context) (results.Plan, error) {
	fresh, err := newJob(ctx, j.cfg)
	if err != nil {
		return results.Plan{}, err
	}
	// It only borrows these, and so is not released.
	fresh.owner, fresh.engine = j.owner, j.engine
	if err := fresh.openScanners(ctx, false); err != nil {
		return results.Plan{}, err
	}
	_, plan, err := fresh.plan(ctx, "", nil)
	return plan, err
}
