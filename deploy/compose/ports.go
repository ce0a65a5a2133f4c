package compose

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/moby/moby/api/types/network"

	"flagrant/corpus"
	"flagrant/internal/loopback"
)

// A Port is a port of a service's container.
type Port struct {
	Service string
	network.Port
}

// String gives SERVICE:PORT, as --target takes it.
func (p Port) String() string { return p.Service + ":" + p.Port.Port() }

// choosePorts lists the ports to publish and picks the target among them.
func (p *Plan) choosePorts(project *types.Project, challenge corpus.Challenge) error {
	published, err := publishedPorts(project)
	if err != nil {
		return err
	}
	// The format's convention counts only if it fits and the challenge names no target.
	want := challenge.Target
	main, err := chooseTarget(project, published, challenge.Convention)
	if err != nil || want.Service != "" || want.Port != 0 {
		main, err = chooseTarget(project, published, want)
	}
	if err != nil {
		return err
	}
	others := slices.DeleteFunc(published, func(port Port) bool { return port == main })
	p.Ports = append([]Port{main}, others...)

	usualScheme := "http"
	if main.Num() == 443 || main.Num() == 8443 {
		usualScheme = "https"
	}
	p.Scheme = cmp.Or(want.Scheme, usualScheme)
	if want.Path != "" {
		p.Path = "/" + strings.TrimPrefix(want.Path, "/")
	}
	return nil
}

func publishedPorts(project *types.Project) ([]Port, error) {
	var ports []Port
	for _, name := range project.ServiceNames() {
		for _, config := range project.Services[name].Ports {
			parsed, err := network.ParsePort(fmt.Sprintf("%d/%s", config.Target, cmp.Or(config.Protocol, "tcp")))
			if err != nil {
				return nil, fmt.Errorf("service %s: ports: %w", name, err)
			}
			port := Port{name, parsed}
			if canPublish(project, name) && !slices.Contains(ports, port) {
				ports = append(ports, port)
			}
		}
	}
	return ports, nil
}

func chooseTarget(project *types.Project, published []Port, want corpus.Target) (Port, error) {
	const remedy = "name the target with --target SERVICE:PORT, or under target in flagrant.yaml"
	services := project.ServiceNames()
	if want.Service == "" && len(services) == 1 {
		want.Service = services[0]
	}
	if want.Service != "" {
		if !slices.Contains(services, want.Service) {
			return Port{}, fmt.Errorf("the target service %q is not one of %q; %s", want.Service, services, remedy)
		}
		if !canPublish(project, want.Service) {
			return Port{}, fmt.Errorf("service %s cannot publish a port; "+
				"put it on a network that is not internal, with no network_mode", want.Service)
		}
		if want.Port != 0 {
			port, _ := network.PortFrom(uint16(want.Port), network.TCP)
			return Port{want.Service, port}, nil
		}
	}
	var choices []Port
	var names []string
	for _, port := range published {
		serviceFits := want.Service == "" || want.Service == port.Service
		numberFits := want.Port == 0 || want.Port == int(port.Num())
		if port.Proto() == network.TCP && serviceFits && numberFits {
			choices = append(choices, port)
			names = append(names, port.String())
		}
	}
	switch len(choices) {
	case 0:
		return Port{}, errors.New("no published TCP port can be the target; " + remedy)
	case 1:
		return choices[0], nil
	}
	return Port{}, fmt.Errorf("several ports are published (%s); %s", strings.Join(names, ", "), remedy)
}

// canPublish reports whether a service is on a network that is not internal.
// The engine publishes no port of any other.
func canPublish(project *types.Project, name string) bool {
	for key := range project.Services[name].Networks {
		if !project.Networks[key].Internal {
			return true
		}
	}
	return false
}

func (p *Plan) planPorts(s *Service, c types.ServiceConfig) error {
	s.Config.ExposedPorts = network.PortSet{}
	s.Host.PortBindings = network.PortMap{}
	for _, entry := range c.Expose {
		// Some corpora write "8080:80" here, which engines refuse. The last part is the container's port.
		ports, err := network.ParsePortRange(entry[strings.LastIndex(entry, ":")+1:])
		if err != nil {
			return fmt.Errorf("expose: %w", err)
		}
		for port := range ports.All() {
			s.Config.ExposedPorts[port] = struct{}{}
		}
	}
	for i, published := range p.Ports {
		if published.Service != c.Name {
			continue
		}
		binding := network.PortBinding{HostIP: cmp.Or(p.Address, loopback.Address)}
		if i == 0 && p.HostPort != 0 {
			binding.HostPort = strconv.Itoa(p.HostPort)
		}
		s.Config.ExposedPorts[published.Port] = struct{}{}
		s.Host.PortBindings[published.Port] = []network.PortBinding{binding}
	}
	s.Declared = TCPPorts(s.Config.ExposedPorts)
	return nil
}

// TCPPorts returns the numbers of a set's TCP ports, in order.
func TCPPorts(ports network.PortSet) []uint16 {
	var numbers []uint16
	for port := range ports {
		if port.Proto() == network.TCP {
			numbers = append(numbers, port.Num())
		}
	}
	slices.Sort(numbers)
	return numbers
}
