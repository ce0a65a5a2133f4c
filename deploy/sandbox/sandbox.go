// Package sandbox runs a scanner or a test suite in a container of its own, and
// starts the sidecars through which Flagrant reaches into a closed network.
package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/rs/zerolog"

	"flagrant/deploy/engine"
	"flagrant/deploy/internal/spec"
)

// The limits of a sandbox that sets none of its own.
const (
	DefaultMemory = 4 << 30
	DefaultCPUs   = 4
	DefaultPIDs   = 8192
)

// Options describe one command in a container of its own.
type Options struct {
	// Trial is the id under which Engine.Remove, the reaper and clean find the
	// container. Name tells it from the trial's other sandboxes.
	Trial, Name string
	// Image must be on the engine; see Engine.Pull and Engine.BuildImage.
	Image string
	// Command replaces the image's entrypoint and command.
	Command []string
	// Env is added to the image's own, and later entries win. Dir and User default to the image's.
	Env       []string
	Dir, User string
	// Memory is in bytes. Zero is the default for each of these limits.
	Memory int64
	CPUs   float64
	PIDs   int64
	// StopSignal asks the command to end at its timeout; the default is SIGTERM.
	StopSignal string
	// Network names the container whose network to share. Without it there is none.
	Network string
	// Rows and Columns, unless zero, give the command a terminal. All its output then goes to stdout.
	Rows, Columns uint
}

// A Sandbox is a container that runs one command, once. It has resource limits,
// no network, nothing of this machine mounted, and no way to gain privileges.
type Sandbox struct {
	engine  *engine.Engine
	options Options
	// id is used in place of the name, which the engine's filters would match as a prefix.
	id string
}

// warned holds the engine's warnings that were shown, as every trial gets the same.
var warned sync.Map

// New creates the container, and does not start it yet.
func New(ctx context.Context, e *engine.Engine, o Options) (*Sandbox, error) {
	const cpuPeriod = 100_000 // microseconds
	memory := cmp.Or(o.Memory, DefaultMemory)
	mode := network.NetworkNone
	if o.Network != "" {
		mode = "container:" + o.Network
	}
	created, err := e.CreateContainer(ctx, o.Trial, engine.Container{
		Name: spec.HelperName(o.Trial, o.Name),
		Config: container.Config{
			Image: o.Image, Entrypoint: o.Command, WorkingDir: o.Dir, User: o.User, Tty: o.Columns > 0,
			// With this the engine's init passes a signal to the command's whole process group.
			Env:         append([]string{"TINI_KILL_PROCESS_GROUP=1"}, o.Env...),
			Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
		},
		Host: container.HostConfig{
			NetworkMode: container.NetworkMode(mode), Init: new(true), SecurityOpt: []string{"no-new-privileges"},
			// Browsers crash with the engine's default of 64 MiB. Shared memory counts towards the memory limit.
			ShmSize:     memory,
			ConsoleSize: [2]uint{o.Rows, o.Columns},
			// Output may hold credentials, which the engine must not keep or forward.
			LogConfig: container.LogConfig{Type: "none"},
			Resources: container.Resources{
				Memory: memory, MemorySwap: memory, PidsLimit: new(cmp.Or(o.PIDs, DefaultPIDs)),
				// Unlike NanoCPUs, a quota may exceed what the machine has.
				CPUPeriod: cpuPeriod, CPUQuota: max(int64(cmp.Or(o.CPUs, DefaultCPUs)*cpuPeriod), 1000),
			},
		},
	})
	if err != nil {
		return nil, fmt.Errorf("create a container from %s: %w", o.Image, err)
	}
	for _, warning := range created.Warnings {
		if _, said := warned.LoadOrStore(warning, nil); !said {
			zerolog.Ctx(ctx).Warn().Msgf("the engine says of a container from %s: %s", o.Image, warning)
		}
	}
	return &Sandbox{e, o, created.ID}, nil
}

// NotSetBy returns those of some variables, as NAME=value, to which an image gives no value of its own.
func NotSetBy(ctx context.Context, e *engine.Engine, image string, variables []string) ([]string, error) {
	found, err := e.API().ImageInspect(ctx, image)
	if err != nil || found.Config == nil {
		return variables, err
	}
	return slices.DeleteFunc(slices.Clone(variables), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.ContainsFunc(found.Config.Env, func(own string) bool { return strings.HasPrefix(own, name+"=") })
	}), nil
}

// Remove kills and removes the container, even if ctx is cancelled. The trial's other things stay.
func (s *Sandbox) Remove(ctx context.Context) error {
	return s.engine.RemoveContainer(ctx, s.id)
}
