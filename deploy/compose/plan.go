// Package compose turns a challenge's compose files into a plan of what its
// target is made of. It needs no engine. It refuses the keys that a plan cannot
// honour, and access to the host that the user has not allowed.
package compose

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"flagrant/corpus"
	"flagrant/deploy/internal/spec"
)

// Options are what a plan depends on besides the challenge.
type Options struct {
	// ID is part of every name in the plan; see engine.NewID.
	ID   string
	Flag string
	// Root is the corpus's folder.
	Root string
	// Variables fill the compose file. Nothing else of the user's environment does.
	Variables map[string]string
	// Allow lists the kinds of Access that the user grants.
	Allow []string
	// Address is where ports are published; zero is loopback.
	Address netip.Addr
	// HostPort publishes the target's main port there; zero is any free port.
	HostPort int
}

// A Plan says exactly what a trial will create. Services, Networks and Ports
// hold the engine's own types, and are for package deploy alone to read.
type Plan struct {
	Options
	// Inputs are the files and folders that the target is made from.
	Inputs []string

	// Services come after their dependencies.
	Services []*Service
	Networks []Network
	// Ports are the published ones, the target's main port first.
	Ports []Port
	// Copies are the bind mounts' sources, each of which the trial gets a copy of.
	Copies []string
	// Scheme and Path are those of the target's URL.
	Scheme, Path string
	// Internet and Patient are as in the challenge's manifest.
	Internet, Patient bool
}

// Target names the service and port that the scanner is pointed at.
func (p *Plan) Target() string { return p.Ports[0].String() }

// Main returns the service that the scanner is pointed at.
func (p *Plan) Main() *Service { return p.Service(p.Ports[0].Service) }

// Service returns the service of that name, or nil.
func (p *Plan) Service(name string) *Service {
	for _, s := range p.Services {
		if s.Name == name {
			return s
		}
	}
	return nil
}

// name returns the engine's name for one of the trial's things.
func (p *Plan) name(thing string) string { return spec.Name(p.ID, thing) }

// newPlan reports all refused keys and access in one error, so that the user
// can correct them together.
func newPlan(project *types.Project, challenge corpus.Challenge, options Options) (*Plan, error) {
	if err := errors.Join(refuseKeys(project), refuseHostAccess(project, options)); err != nil {
		return nil, err
	}
	p := &Plan{Options: options, Internet: challenge.Internet, Patient: challenge.Patient}
	if err := p.choosePorts(project, challenge); err != nil {
		return nil, err
	}
	for _, name := range dependencyOrder(project) {
		s, err := p.planService(project, project.Services[name])
		if err != nil {
			return nil, fmt.Errorf("service %s: %w", name, err)
		}
		p.Services = append(p.Services, s)
	}
	return p, p.planNetworks(project)
}

// dependencyOrder puts each service after its dependencies; the loader has
// refused cycles. The order decides which service fills a shared volume, so it
// must be the same in every trial, and that of Project.ForEachService is not.
func dependencyOrder(project *types.Project) []string {
	var order []string
	var visit func(name string)
	visit = func(name string) {
		config, enabled := project.Services[name]
		if !enabled || slices.Contains(order, name) {
			return
		}
		for _, dependency := range slices.Sorted(maps.Keys(config.DependsOn)) {
			visit(dependency)
		}
		order = append(order, name)
	}
	for _, name := range project.ServiceNames() {
		visit(name)
	}
	return order
}
