package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"

	"flagrant/deploy/internal/wait"
	"flagrant/internal/loopback"
)

// CreateNetwork creates a network that goes with a trial.
func (e *Engine) CreateNetwork(ctx context.Context, trial, name string, options client.NetworkCreateOptions) error {
	options.Labels = e.labels(trial, options.Labels)
	_, err := e.api.NetworkCreate(uninterrupted(ctx), name, options)
	return err
}

// HostAddress returns the address to listen on so that containers reach this
// machine as host.docker.internal.
func (e *Engine) HostAddress(ctx context.Context) (netip.Addr, error) {
	if e.Desktop {
		return loopback.Address, nil
	}
	return e.Gateway(ctx, "bridge")
}

// Gateway returns this machine's IPv4 address on a network.
func (e *Engine) Gateway(ctx context.Context, name string) (netip.Addr, error) {
	result, err := e.networkAPI.NetworkInspect(ctx, name, client.NetworkInspectOptions{})
	if err != nil {
		return netip.Addr{}, err
	}
	for _, pool := range result.Network.IPAM.Config {
		if pool.Subnet.Addr().Is4() {
			return cmp.Or(pool.Gateway, pool.Subnet.Addr().Next()), nil
		}
	}
	return netip.Addr{}, fmt.Errorf("the network %s has no IPv4 address", name)
}

// AwaitSubnet returns a subnet that no network has at the moment. If fixed is
// zero it picks one. Otherwise it waits until other trials are done with fixed.
func (e *Engine) AwaitSubnet(ctx context.Context, trial string, fixed netip.Prefix) (netip.Prefix, error) {
	for {
		networks, err := e.networkAPI.NetworkList(ctx, client.NetworkListOptions{})
		if err != nil {
			return fixed, err
		}
		used, err := hostRoutes()
		if err != nil {
			return fixed, fmt.Errorf("read this machine's routes: %w", err)
		}
		if i := slices.IndexFunc(used, fixed.Overlaps); i >= 0 {
			return fixed, fmt.Errorf("its fixed subnet %s overlaps %s, which this machine routes elsewhere; "+
				"run it on another machine", fixed, used[i])
		}
		var holder *network.Summary
		for _, other := range networks.Items {
			for _, config := range other.IPAM.Config {
				used = append(used, config.Subnet)
				if config.Subnet.Overlaps(fixed) {
					holder = &other
				}
			}
		}
		if !fixed.IsValid() {
			return freeSubnet(used, rand.IntN(1<<16))
		}
		if holder == nil {
			return fixed, nil
		}
		if holder.Labels[labelTrial] == trial || !e.willBeFreed(ctx, holder.Labels) {
			return fixed, fmt.Errorf("its fixed subnet %s is taken by the network %s; remove that first",
				fixed, holder.Name)
		}
		if err := wait.Sleep(ctx, 500*time.Millisecond); err != nil {
			return fixed, err
		}
	}
}

// freeSubnet returns a private /24 that overlaps nothing in use, searching from
// the start-th. The engine's own pools hold only about 30 networks, so they are
// not used, and the range that is tried first lies outside them.
func freeSubnet(used []netip.Prefix, start int) (netip.Prefix, error) {
	for _, space := range []string{"10.128.0.0/9", "172.16.0.0/12", "192.168.0.0/16"} {
		prefix := netip.MustParsePrefix(space)
		base, count := prefix.Addr().As4(), 1<<(24-prefix.Bits())
		for i := range count {
			n := (start + i) % count
			subnet := netip.PrefixFrom(netip.AddrFrom4([4]byte{base[0], base[1] + byte(n>>8), byte(n), 0}), 24)
			if !slices.ContainsFunc(used, subnet.Overlaps) {
				return subnet, nil
			}
		}
	}
	return netip.Prefix{}, errors.New("this machine routes every private address range; " +
		"disconnect the VPN that claims them")
}
