package compose

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"

	"flagrant/deploy/internal/spec"
	"flagrant/internal/files"
)

// A Condition is what a service waits for in one that it depends on.
type Condition string

// The conditions of depends_on, besides having started.
const (
	Healthy  Condition = types.ServiceConditionHealthy
	Finished Condition = types.ServiceConditionCompletedSuccessfully
)

// A Service is one container of a plan.
type Service struct {
	// Name is the service's name in the compose file, and Container its name on the engine.
	Name, Container string
	// Build is nil if the image is pulled.
	Build                *spec.Build
	PullPolicy, Platform string
	Config               container.Config
	Host                 container.HostConfig
	Endpoints            []spec.Endpoint
	// Copied maps an index of Host.Mounts to an index of Plan.Copies.
	Copied map[int]int
	// Declared are the TCP ports that the compose file says the service listens on.
	Declared []uint16

	DependsOn map[string]Condition
	// After names the services that this one depends on, directly or not.
	After []string
	// MustFinish and MustBeHealthy say that another service waits for that.
	MustFinish, MustBeHealthy bool
}

// planService needs the service's dependencies to be in the plan already.
func (p *Plan) planService(project *types.Project, c types.ServiceConfig) (*Service, error) {
	s := &Service{
		Name: c.Name, Container: p.name(c.Name), PullPolicy: c.PullPolicy, Platform: c.Platform,
		Config: containerConfig(c), Host: p.hostConfig(c),
	}
	p.planDependencies(project, s, c)
	if builder, found := builderOf(project, c); found {
		s.Build = p.planBuild(builder)
		s.Config.Image = s.Build.Tag
	}
	p.planMounts(project, s, c)
	if err := p.planPorts(s, c); err != nil {
		return nil, err
	}
	return s, p.planEndpoints(project, s, c)
}

func (p *Plan) planDependencies(project *types.Project, s *Service, c types.ServiceConfig) {
	s.DependsOn = map[string]Condition{}
	for _, earlier := range p.Services {
		if dependency, needed := c.DependsOn[earlier.Name]; needed {
			s.DependsOn[earlier.Name] = Condition(dependency.Condition)
			s.After = slices.Concat(s.After, earlier.After, []string{earlier.Name})
		}
	}
	slices.Sort(s.After)
	s.After = slices.Compact(s.After)
	for _, other := range project.Services {
		switch Condition(other.DependsOn[c.Name].Condition) {
		case Finished:
			s.MustFinish = true
		case Healthy:
			s.MustBeHealthy = true
		}
	}
}

// builderOf returns the service whose build makes c's image: c itself, or
// another that builds an image of the name that c runs.
func builderOf(project *types.Project, c types.ServiceConfig) (builder types.ServiceConfig, found bool) {
	if c.Build != nil {
		return c, true
	}
	for _, name := range project.ServiceNames() {
		if other := project.Services[name]; other.Build != nil && other.Image == c.Image {
			return other, true
		}
	}
	return builder, false
}

func (p *Plan) planBuild(c types.ServiceConfig) *spec.Build {
	b := c.Build
	args := b.Args.RemoveEmpty().ToMapping()
	for _, name := range flagNames {
		args[name] = p.Flag
	}
	return &spec.Build{
		// A service's name may hold characters that an image's cannot, so it is hashed.
		Tag:     fmt.Sprintf("%s:%.6x", p.name("image"), sha256.Sum256([]byte(c.Name))),
		Context: b.Context, Dockerfile: b.Dockerfile, Inline: b.DockerfileInline,
		Args: args, Labels: b.Labels, Flag: p.Flag, Stage: b.Target, Platform: c.Platform,
		Network: b.Network, ExtraHosts: b.ExtraHosts.AsList("="), NoCache: b.NoCache, Pull: b.Pull,
	}
}

func (p *Plan) planMounts(project *types.Project, s *Service, c types.ServiceConfig) {
	s.Host.Tmpfs = map[string]string{}
	for _, entry := range c.Tmpfs {
		target, options, _ := strings.Cut(entry, ":")
		s.Host.Tmpfs[target] = options
	}
	s.Copied = map[int]int{}
	for i, v := range c.Volumes {
		m := mount.Mount{Type: mount.Type(v.Type), Source: v.Source, Target: v.Target, ReadOnly: v.ReadOnly}
		switch {
		case m.Type == mount.TypeVolume:
			labels := project.Volumes[v.Source].Labels
			m.VolumeOptions = &mount.VolumeOptions{NoCopy: orZero(v.Volume).NoCopy, Labels: labels}
			if m.Source != "" {
				m.Source = p.name("volume-" + m.Source)
			}
		case m.Type == mount.TypeTmpfs && v.Tmpfs != nil:
			m.TmpfsOptions = &mount.TmpfsOptions{SizeBytes: int64(v.Tmpfs.Size), Mode: fs.FileMode(v.Tmpfs.Mode)}
		case m.Type == mount.TypeBind && files.Inside(p.Root, m.Source):
			if !slices.Contains(p.Copies, m.Source) {
				p.Copies = append(p.Copies, m.Source)
			}
			s.Copied[i] = slices.Index(p.Copies, m.Source)
		}
		s.Host.Mounts = append(s.Host.Mounts, m)
	}
}
