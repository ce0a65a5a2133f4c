package compose

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"

	"flagrant/deploy/internal/spec"
	"flagrant/internal/loopback"
)

// A Network is one network of a plan.
type Network struct {
	// Key is its name in the compose file, and Name its name on the engine.
	Key, Name string
	Internal  bool
	Labels    map[string]string
	// Pool has no subnet unless the challenge fixes one.
	Pool network.IPAMConfig
	// Taken are the addresses that services ask for.
	Taken []netip.Addr
}

func (p *Plan) planNetworks(project *types.Project) error {
	for _, key := range slices.Sorted(maps.Keys(project.Networks)) {
		config := project.Networks[key]
		n := Network{Key: key, Name: p.name(key), Internal: config.Internal, Labels: config.Labels}
		for _, pool := range config.Ipam.Config {
			err := errors.Join(
				n.Pool.Subnet.UnmarshalText([]byte(pool.Subnet)),
				n.Pool.IPRange.UnmarshalText([]byte(pool.IPRange)),
				n.Pool.Gateway.UnmarshalText([]byte(pool.Gateway)))
			if err != nil || !n.Pool.Subnet.Addr().Is4() {
				return fmt.Errorf("networks.%s.ipam.config: give an IPv4 subnet such as 10.5.0.0/24, "+
					"with any gateway and range inside it", key)
			}
			n.Pool.Subnet = n.Pool.Subnet.Masked()
		}
		for _, s := range p.Services {
			for _, e := range s.Endpoints {
				if e.Network == n.Name && e.Address.IsValid() {
					n.Taken = append(n.Taken, e.Address)
				}
			}
		}
		p.Networks = append(p.Networks, n)
	}
	// All trials take fixed subnets in the same order, so two cannot wait for each other's.
	slices.SortStableFunc(p.Networks, func(a, b Network) int {
		return a.Pool.Subnet.Addr().Compare(b.Pool.Subnet.Addr())
	})
	return nil
}

func (p *Plan) planEndpoints(project *types.Project, s *Service, c types.ServiceConfig) error {
	// The container is named after the trial. The challenge's code may call it by
	// its service name, its container_name or a name in links, so each is an alias.
	aliases := []string{c.Name}
	if c.ContainerName != "" {
		aliases = append(aliases, c.ContainerName)
	}
	for _, name := range project.ServiceNames() {
		for _, link := range project.Services[name].Links {
			if linked, alias, _ := strings.Cut(link, ":"); linked == c.Name && alias != "" {
				aliases = append(aliases, alias)
			}
		}
	}
	for _, key := range c.NetworksByPriority() {
		config := orZero(c.Networks[key])
		e := spec.Endpoint{Network: p.name(key), Aliases: slices.Concat(aliases, config.Aliases)}
		if err := e.Address.UnmarshalText([]byte(config.Ipv4Address)); err != nil {
			return fmt.Errorf("ipv4_address: %w", err)
		}
		s.Endpoints = append(s.Endpoints, e)
	}
	for _, server := range c.DNS {
		address, err := netip.ParseAddr(server)
		if err != nil {
			return fmt.Errorf("dns: %w", err)
		}
		s.Host.DNS = append(s.Host.DNS, address)
	}
	if len(s.Endpoints) == 0 {
		return nil
	}
	s.Host.NetworkMode = container.NetworkMode(s.Endpoints[0].Network)
	if len(s.Host.DNS) == 0 && !p.Internet {
		// The engine's resolver would otherwise look outside names up from the host,
		// and a query can carry data out. The names of services still resolve.
		s.Host.DNS = []netip.Addr{loopback.Address}
	}
	return nil
}
