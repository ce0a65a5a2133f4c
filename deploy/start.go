package deploy

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client/pkg/versions"
	"golang.org/x/sync/errgroup"

	"flagrant/deploy/compose"
	"flagrant/deploy/engine"
	"flagrant/deploy/internal/wait"
	"flagrant/internal/loopback"
	"flagrant/internal/panics"
)

// A launch is one try at starting a target. Every service goes its own way
// from image to readiness, and waits only for what it depends on.
type launch struct {
	*Target
	timeout time.Duration
	// connected is closed once the networks exist.
	connected chan struct{}
	progress  map[string]*progress

	copyOnce  sync.Once
	copiesDir string
	copyErr   error
}

// progress has a channel for each step of a service, closed when it is reached.
type progress struct {
	created, started, ready, finished chan struct{}
	// early says that the service was ready before Compose would have looked.
	early atomic.Bool
}

// errUp ends a launch that has succeeded.
var errUp = errors.New("the target is up")

func (t *Target) start(ctx context.Context, timeout time.Duration, built func()) error {
	l := &launch{Target: t, timeout: timeout, connected: make(chan struct{}), progress: map[string]*progress{}}
	for _, s := range t.plan.Services {
		l.progress[s.Name] = &progress{
			created: make(chan struct{}), started: make(chan struct{}),
			ready: make(chan struct{}), finished: make(chan struct{}),
		}
	}
	// The first goroutine to return an error, or errUp, stops the others.
	group, ctx := errgroup.WithContext(ctx)
	spawn := func(f func() error) { group.Go(func() error { return panics.Catch(f) }) }
	spawn(func() error { return closeUnless(t.createNetworks(ctx, false), l.connected) })
	var imagesLeft atomic.Int32
	imagesLeft.Store(int32(len(t.plan.Services)))
	for _, s := range t.plan.Services {
		spawn(func() error {
			if err := t.image(ctx, s); err != nil {
				return engine.BuildError{Err: fmt.Errorf("service %s: %w", s.Name, err)}
			}
			if imagesLeft.Add(-1) == 0 {
				built()
			}
			if err := l.run(ctx, s); err != nil {
				return fmt.Errorf("service %s: %w", s.Name, err)
			}
			return nil
		})
	}
	spawn(func() error { return l.awaitTarget(ctx) })
	if err := group.Wait(); !errors.Is(err, errUp) {
		return err
	}
	return nil
}

// closeUnless marks a step as reached unless it failed, and returns its error.
func closeUnless(err error, reached chan struct{}) error {
	if err == nil {
		close(reached)
	}
	return err
}

// run creates and starts a service, then follows it until ctx ends.
func (l *launch) run(ctx context.Context, s *compose.Service) error {
	own := l.progress[s.Name]
	if err := closeUnless(l.create(ctx, s), own.created); err != nil {
		return fmt.Errorf("create its container: %w", err)
	}
	// Compose creates every container before it starts one, and a service may count
	// on peers that it does not name. So it waits for all but those that depend on it.
	for _, other := range l.plan.Services {
		if !slices.Contains(other.After, s.Name) {
			if err := wait.For(ctx, l.progress[other.Name].created); err != nil {
				return err
			}
		}
	}
	for name, condition := range s.DependsOn {
		other := l.progress[name]
		reached := other.started
		switch condition {
		case compose.Healthy:
			reached = other.ready
		case compose.Finished:
			reached = other.finished
		}
		if err := wait.For(ctx, reached); err != nil {
			return err
		}
		if reached == other.ready && other.early.Load() {
			l.early.Store(true)
		}
	}
	if err := closeUnless(l.engine.StartContainer(ctx, s.Container), own.started); err != nil {
		return fmt.Errorf("start its container: %w", err)
	}
	return l.follow(ctx, s)
}

func (l *launch) create(ctx context.Context, s *compose.Service) error {
	before := []chan struct{}{l.connected}
	for _, other := range l.plan.Services[:slices.Index(l.plan.Services, s)] {
		// The first container to mount a volume fills it, so the order matters.
		// A container whose namespace is shared must exist before the one that shares it.
		_, needed := s.DependsOn[other.Name]
		if sharesVolume(s, other) || needed && sharesNamespace(s) {
			before = append(before, l.progress[other.Name].created)
		}
	}
	for _, reached := range before {
		if err := wait.For(ctx, reached); err != nil {
			return err
		}
	}
	config, host := s.Config, s.Host
	if l.sealed {
		host.PortBindings = nil
	}
	if check := config.Healthcheck; check != nil && versions.LessThan(l.engine.APIVersion, "1.44") {
		// Older engines have no start_interval, and our own probes are as quick.
		config.Healthcheck = new(*check)
		config.Healthcheck.StartInterval = 0
	}
	if slices.Equal(host.DNS, []netip.Addr{loopback.Address}) && versions.LessThan(l.engine.APIVersion, "1.43") {
		// Before 24 the engine gives no reply for a name that it cannot look up.
		// The usual ten seconds' wait would outlast a challenge's own time limits.
		host.DNSOptions = append([]string{"timeout:1", "attempts:2"}, host.DNSOptions...)
	}
	var err error
	if host.Mounts, err = l.mounts(ctx, s); err != nil {
		return err
	}
	_, err = l.engine.CreateContainer(ctx, l.plan.ID, engine.Container{
		Name: s.Container, Platform: s.Platform, Config: config, Host: host, Endpoints: s.Endpoints,
	})
	return err
}

func sharesVolume(a, b *compose.Service) bool {
	return slices.ContainsFunc(a.Host.Mounts, func(m mount.Mount) bool {
		return m.Type == mount.TypeVolume && m.Source != "" &&
			slices.ContainsFunc(b.Host.Mounts, func(other mount.Mount) bool { return other.Source == m.Source })
	})
}

func sharesNamespace(s *compose.Service) bool {
	return s.Host.NetworkMode.IsContainer() || s.Host.PidMode.IsContainer() || s.Host.IpcMode.IsContainer()
}
