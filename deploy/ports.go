package deploy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"

	"github.com/moby/moby/api/types/container"

	"flagrant/deploy/compose"
)

// A Port is one published port. Its address is for Dial: that of a sealed
// target is on its own network.
type Port struct {
	Service       string
	ContainerPort int
	Protocol      string
	Address       netip.AddrPort
}

// findPorts asks the engine where each port is. It leaves out those of a
// service that has stopped, but never the main port.
func (t *Target) findPorts(ctx context.Context) ([]Port, error) {
	var ports []Port
	for i, wanted := range t.plan.Ports {
		state, err := t.engine.Inspect(ctx, t.plan.Service(wanted.Service).Container)
		if err != nil {
			return ports, err
		}
		address, err := t.addressOf(wanted, state.NetworkSettings)
		if err != nil && i > 0 && !state.State.Running {
			continue
		} else if err != nil {
			return ports, err
		}
		ports = append(ports, Port{wanted.Service, int(wanted.Num()), string(wanted.Proto()), address})
	}
	return ports, nil
}

func (t *Target) addressOf(wanted compose.Port, settings *container.NetworkSettings) (netip.AddrPort, error) {
	if settings == nil {
		settings = &container.NetworkSettings{}
	}
	if t.sealed {
		shared := t.sidecarBeside(t.plan.Service(wanted.Service)).Network
		endpoint := settings.Networks[shared]
		if endpoint == nil || !endpoint.IPAddress.IsValid() {
			return netip.AddrPort{}, fmt.Errorf("the engine gave service %s no address", wanted.Service)
		}
		return netip.AddrPortFrom(endpoint.IPAddress, wanted.Num()), nil
	}
	what := fmt.Sprintf("%s of service %s", wanted.Port, wanted.Service)
	bindings := settings.Ports[wanted.Port]
	for _, binding := range bindings {
		if !binding.HostIP.Is4() && len(bindings) > 1 {
			continue
		}
		number, err := strconv.ParseUint(binding.HostPort, 10, 16)
		if err != nil {
			return netip.AddrPort{}, fmt.Errorf("the engine published %s at %q", what, binding.HostPort)
		}
		return netip.AddrPortFrom(binding.HostIP, uint16(number)), nil
	}
	return netip.AddrPort{}, fmt.Errorf("the engine published no port for %s", what)
}

// Locate asks where a port is published now. A container that restarts gets a new one.
func (t *Target) Locate(ctx context.Context, port Port) (Port, error) {
	ports, err := t.findPorts(ctx)
	for _, now := range ports {
		if now.Service == port.Service && now.ContainerPort == port.ContainerPort && now.Protocol == port.Protocol {
			return now, nil
		}
	}
	return Port{}, errors.Join(fmt.Errorf("service %s is not running", port.Service), err)
}

// Dial connects to a port of the target.
func (t *Target) Dial(ctx context.Context, port Port) (net.Conn, error) {
	if t.sealed {
		return t.sidecar.Dial(ctx, port.Protocol, port.Address.String())
	}
	return new(net.Dialer).DialContext(ctx, port.Protocol, port.Address.String())
}

// URL returns the target's URL, for a scanner that reaches its main port at host and port.
func (t *Target) URL(host string, port uint16) string {
	return t.plan.Scheme + "://" + net.JoinHostPort(host, strconv.Itoa(int(port))) + t.plan.Path
}
