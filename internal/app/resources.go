package app

import (
	"context"
	"net/netip"
	"slices"
	"sync"

	"github.com/rs/zerolog"

	"flagrant/corpus"
	"flagrant/deploy/engine"
	"flagrant/internal/cluster"
	"flagrant/internal/owner"
	"flagrant/internal/trial"
)

// resources are what a job holds until it ends. Each is taken when it is first
// needed, so that a job that only plans works without Docker.
type resources struct {
	owner  *owner.Owner
	engine *engine.Engine
	// address is where targets listen, if the user chose a target host.
	address netip.Addr
	queue   *cluster.Queue

	cleaning      sync.WaitGroup
	dismissReaper func()
}

// takeForTrials takes all that the challenges need to run on this machine.
func (r *resources) takeForTrials(ctx context.Context, challenges []corpus.Challenge, targetHost string) error {
	if slices.ContainsFunc(challenges, trial.NeedsEngine) {
		return r.takeEngine(ctx, targetHost)
	}
	if err := r.takeOwner(); err != nil {
		return err
	}
	return owner.Sweep()
}

func (r *resources) takeOwner() (err error) {
	if r.owner == nil {
		r.owner, err = owner.Claim()
	}
	return err
}

// takeEngine connects to Docker, and makes this process the owner of what is created there.
func (r *resources) takeEngine(ctx context.Context, targetHost string) (err error) {
	if r.engine != nil {
		return nil
	}
	if err := r.takeOwner(); err != nil {
		return err
	}
	r.engine, err = engine.Connect(ctx, r.owner)
	if err != nil {
		return Error{Failed, err} // not wrong usage, even when it stops a scanner's preflight
	}
	if targetHost != "" {
		r.address, err = targetAddress(ctx, r.engine, targetHost)
		if err != nil {
			return err
		}
	}
	// Runs can die together with their reapers, as in a reboot.
	r.cleaning.Go(func() {
		removed, _, err := r.engine.Clean(ctx, false)
		if err != nil && ctx.Err() == nil {
			zerolog.Ctx(ctx).Warn().Msgf("remove what a dead run left: %v", err)
		} else if len(removed) > 0 {
			zerolog.Ctx(ctx).Info().Msgf("removed what dead runs left of %d trials", len(removed))
		}
	})
	r.dismissReaper, err = startReaper(ctx)
	return err
}

func (r *resources) takeQueue(ctx context.Context, address string) (err error) {
	if r.queue == nil {
		r.queue, err = cluster.Open(ctx, address)
	}
	return err
}

// release is called when the job's trials have ended.
func (r *resources) release(ctx context.Context) {
	if r.queue != nil {
		r.queue.Close()
	}
	r.cleaning.Wait()
	if r.owner != nil {
		if err := r.owner.Release(); err != nil {
			zerolog.Ctx(ctx).Warn().Msgf("remove temporary files: %v", err)
		}
	}
	if r.dismissReaper != nil {
		r.dismissReaper()
	}
}
