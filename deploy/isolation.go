package deploy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/moby/moby/api/types/mount"

	"flagrant/deploy/compose"
	"flagrant/deploy/internal/spec"
)

// The barriers around a target, as trials are stamped with them.
const (
	// Sealed: its networks lead nowhere, and this machine has no address on them.
	Sealed = "sealed"
	// NoRoute: no way off its own networks, though this machine is on them.
	NoRoute = "no-route"
	// NoMasquerade: packets can leave, but with an address that gets no reply.
	NoMasquerade = "no-masquerade"
	// Open: no barrier.
	Open = "open"
)

// Contain prepares the target for a scanner in a container, before Reserve and
// Up. It gets a sidecar on its networks, for callbacks. Unless it must outlive
// this process or asks for more, it is sealed: it publishes no ports, and Dial
// goes through the sidecar.
func (t *Target) Contain(toBeKept bool) {
	t.contained = true
	t.sealed = !toBeKept && t.barrier() != Open
}

// Isolation names the barrier that really holds. A service with access that the
// user has allowed may be able to get round the one that its networks have.
func (t *Target) Isolation() string {
	barrier := t.barrier()
	for _, s := range t.plan.Services {
		if s.Host.Privileged || s.Host.PidMode.IsHost() || slices.ContainsFunc(s.Host.Mounts, isSocket) {
			return Open
		}
		// NET_ADMIN, for one, lets a service give itself a working default route.
		if barrier == NoRoute && len(s.Host.CapAdd) > 0 {
			barrier = NoMasquerade
		}
	}
	return barrier
}

func isSocket(m mount.Mount) bool {
	return m.Type == mount.TypeBind && strings.HasSuffix(m.Source, ".sock")
}

// barrier names what the target's networks are made with.
func (t *Target) barrier() string {
	p := t.plan
	onHostNetwork := func(s *compose.Service) bool { return s.Host.NetworkMode.IsHost() }
	switch {
	case t.sealed:
		return Sealed
	case p.Internet || slices.ContainsFunc(p.Services, onHostNetwork):
		return Open
	// In these cases connections come from outside the target's network, so its replies need a route.
	case t.engine.Desktop || p.Address.IsValid() && !p.Address.IsLoopback():
		return NoMasquerade
	}
	return NoRoute
}

// ListenForCallbacks listens on a TCP port at a contained target's CallbackHost.
func (t *Target) ListenForCallbacks(ctx context.Context, port int) (net.Listener, error) {
	return t.sidecar.Listen(ctx, "tcp", fmt.Sprintf("0.0.0.0:%d", port))
}

// CheckSidecar fails if the target had a sidecar and has lost it.
func (t *Target) CheckSidecar() error {
	if t.sidecar != nil && t.sidecar.Closed() {
		return errors.New("the engine lost the sidecar that leads to the target")
	}
	return nil
}

// RemoveSidecar takes the sidecar, if there is one, from a target that is kept.
func (t *Target) RemoveSidecar(ctx context.Context) error {
	if t.sidecar == nil {
		return nil
	}
	return t.sidecar.Remove(ctx)
}

// sidecarBeside returns the sidecar's endpoint on the first network that it shares with a service.
func (t *Target) sidecarBeside(s *compose.Service) spec.Endpoint {
	for _, theirs := range s.Endpoints {
		for _, ours := range t.sidecarEndpoints {
			if ours.Network == theirs.Network {
				return ours
			}
		}
	}
	return spec.Endpoint{}
}

// CallbackHost returns the address at which the target reaches its scanner:
// its sidecar's, or else this machine's on its network. It is empty if the
// engine's networks are not on this machine.
func (t *Target) CallbackHost(ctx context.Context) string {
	if t.contained {
		return t.sidecarBeside(t.plan.Main()).Address.String()
	}
	if t.engine.Desktop {
		return "host.docker.internal"
	}
	address, err := t.engine.Gateway(ctx, t.plan.Main().Endpoints[0].Network)
	if err != nil {
		return ""
	}
	// We can listen on the address only if it really is this machine's.
	listener, err := net.ListenPacket("udp", netip.AddrPortFrom(address, 0).String())
	if err != nil {
		return ""
	}
	listener.Close()
	return address.String()
}
