package main

import (
	"context"
	"slices"
	"sync"

	"github.com/rs/zerolog"

	"flagrant/deploy"
	"flagrant/internal/owner"
	"flagrant/internal/trial"
)

// A machine is a lab with what it takes from this computer: a folder, the
// engine and a reaper. Each is taken when it is first needed.
type machine struct {
	*trial.Runner
	cleaning      sync.WaitGroup
	dismissReaper func()
}

// ready takes all that the lab's challenges need.
func (m *machine) ready(ctx context.Context) error {
	if slices.ContainsFunc(m.Corpus.Challenges, trial.NeedsEngine) {
		return m.connect(ctx)
	}
	if err := m.claim(); err != nil {
		return err
	}
	return owner.Sweep()
}

func (m *machine) claim() (err error) {
	if m.Owner == nil {
		m.Owner, err = owner.Claim()
	}
	return err
}

// connect gives the lab its engine, and makes this process the owner of what is created there.
func (m *machine) connect(ctx context.Context) (err error) {
	if m.Engine != nil {
		return nil
	}
	if err := m.claim(); err != nil {
		return err
	}
	if m.Engine, err = deploy.Connect(ctx, m.Owner); err != nil {
		return exitError{exitFailed, err}
	}
	if m.Host != "" {
		if m.Address, err = targetAddress(ctx, m.Engine, m.Host); err != nil {
			return err
		}
	}
	// Runs can die together with their reapers, as in a reboot.
	m.cleaning.Go(func() {
		if removed, _, err := m.Engine.Clean(ctx, false); err != nil && ctx.Err() == nil {
			zerolog.Ctx(ctx).Warn().Msgf("remove what a dead run left: %v", err)
		} else if len(removed) > 0 {
			zerolog.Ctx(ctx).Info().Msgf("removed what dead runs left of %d trials", len(removed))
		}
	})
	m.dismissReaper, err = startReaper(ctx)
	return err
}

// close is called when the lab's trials have ended.
func (m *machine) close(ctx context.Context) {
	m.cleaning.Wait()
	if m.Owner != nil {
		if err := m.Owner.Release(); err != nil {
			zerolog.Ctx(ctx).Warn().Msgf("remove temporary files: %v", err)
		}
	}
	if m.dismissReaper != nil {
		m.dismissReaper()
	}
}
