package deploy

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"

	"flagrant/deploy/compose"
	"flagrant/deploy/internal/spec"
	"flagrant/deploy/internal/wait"
)

// Reserve takes the subnets that the challenge fixes, waiting for as long as
// another trial has them. Up does so too, if it was not done.
func (t *Target) Reserve(ctx context.Context) error { return t.createNetworks(ctx, true) }

func (t *Target) createNetworks(ctx context.Context, fixedOnly bool) error {
	for _, n := range t.plan.Networks {
		if t.networks[n.Name] || fixedOnly && !n.Pool.Subnet.IsValid() {
			continue
		}
		if err := t.createNetwork(ctx, n); err != nil {
			return fmt.Errorf("create network %s: %w", n.Key, err)
		}
		t.networks[n.Name] = true
	}
	return nil
}

// createNetwork may lose a race for its subnet to another trial or process. The
// engine then refuses the network for overlapping, and we look again.
func (t *Target) createNetwork(ctx context.Context, n compose.Network) error {
	const maxLostRaces = 100
	for lost := 0; ; lost++ {
		subnet, err := t.engine.AwaitSubnet(ctx, t.plan.ID, n.Pool.Subnet)
		if err != nil {
			return err
		}
		options, sidecarAddress := t.networkOptions(n, subnet)
		err = t.engine.CreateNetwork(ctx, t.plan.ID, n.Name, options)
		if err == nil && !n.Internal {
			t.sidecarEndpoints = append(t.sidecarEndpoints, spec.Endpoint{Network: n.Name, Address: sidecarAddress})
		}
		if err == nil || lost == maxLostRaces || !strings.Contains(err.Error(), "overlap") {
			return err
		}
		if err := wait.Sleep(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
}

// networkOptions builds the target's barrier into a network. It also picks the
// sidecar's address, which must be none that a service asks for or expects.
func (t *Target) networkOptions(n compose.Network, subnet netip.Prefix) (client.NetworkCreateOptions, netip.Addr) {
	pool, taken := n.Pool, n.Taken
	pool.Subnet = subnet
	if !pool.Gateway.IsValid() {
		pool.Gateway = subnet.Addr().Next()
	}
	options := map[string]string{}
	if !t.plan.Internet {
		options["com.docker.network.bridge.enable_ip_masquerade"] = "false"
	}
	if t.sealed {
		options["com.docker.network.bridge.inhibit_ipv4"] = "true"
		// Below 1280 the kernel gives the bridge no IPv6, and so no link-local address either.
		options["com.docker.network.driver.mtu"] = "1279"
	} else if t.barrier() == NoRoute && !n.Internal {
		// An internal network would publish no ports. This one does, but its
		// containers' default route leads to an address that nothing has.
		nowhere := unusedAddress(pool, taken)
		pool.AuxAddress = map[string]netip.Addr{"DefaultGatewayIPv4": nowhere}
		taken = append(slices.Clone(taken), nowhere)
	}
	return client.NetworkCreateOptions{
		Driver: "bridge", Internal: n.Internal || t.sealed, Options: options, Labels: n.Labels,
		// An engine may be set to give new networks IPv6, which the barriers do not cover.
		EnableIPv6: new(false),
		IPAM:       &network.IPAM{Config: []network.IPAMConfig{pool}},
	}, unusedAddress(pool, taken)
}

// unusedAddress returns the highest host address that the challenge does not name.
func unusedAddress(pool network.IPAMConfig, taken []netip.Addr) netip.Addr {
	broadcast := pool.Subnet.Addr().As4()
	for bit := pool.Subnet.Bits(); bit < 32; bit++ {
		broadcast[bit/8] |= 0x80 >> (bit % 8)
	}
	address := netip.AddrFrom4(broadcast).Prev()
	for address == pool.Gateway || slices.Contains(taken, address) {
		address = address.Prev()
	}
	return address
}
