// Package deploy runs a challenge's target: it starts the services of a plan,
// waits until they are ready, watches their health, and tears them down.
//
// Package compose makes the plan, package engine talks to Docker, and package
// sandbox runs the containers that are not the challenge's own.
package deploy

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"flagrant/deploy/compose"
	"flagrant/deploy/engine"
	"flagrant/deploy/internal/spec"
	"flagrant/deploy/sandbox"
)

// A Target is a challenge's deployment. Whoever makes one must Remove it,
// whether or not Up succeeded.
type Target struct {
	// Ports are the published ports, the main one first, once the target is up.
	Ports []Port

	engine *engine.Engine
	plan   *compose.Plan
	// builds maps an image's tag to its build, which several services may share.
	builds map[string]*build
	// networks holds the names of those that exist.
	networks map[string]bool
	// jobs holds the names of the services that have finished successfully.
	jobs sync.Map
	// baselines, by service, and front are how the target was when it came up.
	baselines map[string]*baseline
	front     reply
	// watch is nil until the scan begins.
	watch *watch
	// early is set once a service was started sooner than Compose would have.
	early   atomic.Bool
	patient bool

	// contained and sealed are set by Contain.
	contained, sealed bool
	sidecar           *sandbox.Sidecar
	// sidecarEndpoints has an address on each network that may publish ports.
	sidecarEndpoints []spec.Endpoint
}

// NewTarget prepares to deploy a plan. It creates nothing yet.
func NewTarget(e *engine.Engine, plan *compose.Plan) *Target {
	t := &Target{engine: e, plan: plan, builds: map[string]*build{}, networks: map[string]bool{}, patient: plan.Patient}
	t.baselines = map[string]*baseline{}
	for _, s := range plan.Services {
		t.baselines[s.Name] = &baseline{}
		if s.Build != nil {
			t.builds[s.Build.Tag] = &build{}
		}
	}
	return t
}

// Up builds and starts the target, and returns once it is ready: every service
// is healthy or has finished, and the target answers. Each service has
// startTimeout to get there. built is called when the last image is there.
// An image that cannot be built or pulled gives an engine.BuildError.
func (t *Target) Up(ctx context.Context, startTimeout time.Duration, built func()) error {
	built = sync.OnceFunc(built)
	err := t.start(ctx, startTimeout, built)
	_, unbuilt := errors.AsType[engine.BuildError](err)
	if err == nil || unbuilt || !t.early.Load() || ctx.Err() != nil {
		return err
	}
	// We started a service sooner than Compose would have, and the challenge may
	// rely on that delay. So it gets one more try, at Compose's pace.
	// The error quotes its log, which must not show the flag before the scan.
	cause := strings.ReplaceAll(err.Error(), t.plan.Flag, "[the flag]")
	zerolog.Ctx(ctx).Warn().Msgf("%s\nstarting the challenge again at Compose's pace; "+
		"set patient: true in its manifest if that helps", cause)
	if err := t.Reset(ctx); err != nil {
		return err
	}
	t.patient = true
	return t.start(ctx, startTimeout, built)
}

// Reset removes the target's containers and volumes, so that Up can make them
// afresh. It keeps its images, and the subnets that another trial may be waiting for.
func (t *Target) Reset(ctx context.Context) error {
	t.jobs.Clear()
	return t.engine.Reset(ctx, t.plan.ID)
}

// Patient reports whether the target got its health checks at Compose's pace.
func (t *Target) Patient() bool { return t.patient }

// Keep exempts the target from every clean-up but one that names it, or `clean --all`.
func (t *Target) Keep(ctx context.Context) error { return t.engine.Keep(ctx, t.plan.ID) }

// Remove tears the target down, even if ctx is cancelled, and confirms that it is gone.
func (t *Target) Remove(ctx context.Context) error {
	if t.watch != nil {
		t.watch.stop()
	}
	return t.engine.Remove(ctx, t.plan.ID)
}

// lastLines returns the end of a service's log, to follow the first line of an error.
func (t *Target) lastLines(ctx context.Context, s *compose.Service) string {
	return t.engine.LastLines(ctx, s.Container, s.Config.Tty)
}
