package engine

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"

	"flagrant/deploy/internal/spec"
	"flagrant/deploy/internal/wait"
)

// A Container describes one to create.
type Container struct {
	Name, Platform string
	Config         container.Config
	Host           container.HostConfig
	Endpoints      []spec.Endpoint
}

// CreateContainer creates a container that goes with a trial, as do the volumes that are made for it.
func (e *Engine) CreateContainer(ctx context.Context, trial string, c Container) (client.ContainerCreateResult, error) {
	ctx = uninterrupted(ctx)
	platform, err := parsePlatform(c.Platform)
	if err != nil {
		return client.ContainerCreateResult{}, err
	}
	c.Config.Labels = e.labels(trial, c.Config.Labels)
	c.Host.Mounts = e.labelVolumes(trial, c.Host.Mounts)
	options := client.ContainerCreateOptions{Name: c.Name, Config: &c.Config, HostConfig: &c.Host, Platform: platform}
	if len(c.Endpoints) == 0 {
		return e.api.ContainerCreate(ctx, options)
	}
	// Engines before 25 take only one network at creation, so the others are joined afterwards.
	first := c.Endpoints[0]
	options.NetworkingConfig = &network.NetworkingConfig{
		EndpointsConfig: map[string]*network.EndpointSettings{first.Network: endpointSettings(first)},
	}
	created, err := e.api.ContainerCreate(ctx, options)
	if err != nil {
		return created, err
	}
	for _, endpoint := range c.Endpoints[1:] {
		join := client.NetworkConnectOptions{Container: created.ID, EndpointConfig: endpointSettings(endpoint)}
		if _, err := e.api.NetworkConnect(ctx, endpoint.Network, join); err != nil {
			return created, err
		}
	}
	return created, nil
}

func (e *Engine) labelVolumes(trial string, mounts []mount.Mount) []mount.Mount {
	mounts = slices.Clone(mounts)
	for i, m := range mounts {
		if m.Type != mount.TypeVolume {
			continue
		}
		var options mount.VolumeOptions
		if m.VolumeOptions != nil {
			options = *m.VolumeOptions
		}
		options.Labels = e.labels(trial, options.Labels)
		mounts[i].VolumeOptions = &options
	}
	return mounts
}

func endpointSettings(endpoint spec.Endpoint) *network.EndpointSettings {
	settings := &network.EndpointSettings{Aliases: endpoint.Aliases}
	if endpoint.Address.IsValid() {
		settings.IPAMConfig = &network.EndpointIPAMConfig{IPv4Address: endpoint.Address}
	}
	return settings
}

// CreateVolume creates a volume that goes with a trial, and returns its path on the engine's host.
func (e *Engine) CreateVolume(ctx context.Context, trial, name string) (string, error) {
	options := client.VolumeCreateOptions{Name: name, Labels: e.labels(trial, nil)}
	created, err := e.api.VolumeCreate(uninterrupted(ctx), options)
	return created.Volume.Mountpoint, err
}

// Inspect returns a container's settings and state.
func (e *Engine) Inspect(ctx context.Context, name string) (container.InspectResponse, error) {
	result, err := e.api.ContainerInspect(ctx, name, client.ContainerInspectOptions{})
	return result.Container, err
}

// StartContainer starts a container, even if ctx is cancelled.
func (e *Engine) StartContainer(ctx context.Context, name string) error {
	for try := 1; ; try++ {
		_, err := e.api.ContainerStart(uninterrupted(ctx), name, client.ContainerStartOptions{})
		// The engine picks host ports from the range that outgoing connections use too, so one may be taken.
		if err == nil || try == 5 || !strings.Contains(err.Error(), "address already in use") {
			return err
		}
	}
}

// RemoveContainer kills and removes one container, even if ctx is cancelled.
func (e *Engine) RemoveContainer(ctx context.Context, name string) error {
	if err := containers.remove(uninterrupted(ctx), e.api, name); err != nil && !cerrdefs.IsNotFound(err) {
		return fmt.Errorf("remove the container %s: %w", name, err)
	}
	return nil
}

// Exec runs a command in a container, and returns its exit code and the start of its output.
func (e *Engine) Exec(ctx context.Context, name string, command []string, limit time.Duration) (int, string, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	options := client.ExecCreateOptions{Cmd: command, AttachStdout: true, AttachStderr: true}
	created, err := e.api.ExecCreate(ctx, name, options)
	if err != nil {
		return 0, "", err
	}
	stream, err := e.api.ExecAttach(ctx, created.ID, client.ExecAttachOptions{})
	if err != nil {
		return 0, "", err
	}
	defer stream.Close()
	context.AfterFunc(ctx, stream.Close)
	var text bytes.Buffer
	_, _ = stdcopy.StdCopy(&text, &text, io.LimitReader(stream.Reader, 1<<20))
	for {
		state, err := e.api.ExecInspect(ctx, created.ID, client.ExecInspectOptions{})
		if err != nil || !state.Running {
			return state.ExitCode, text.String(), err
		}
		if err := wait.Sleep(ctx, 5*time.Millisecond); err != nil {
			return 0, text.String(), err
		}
	}
}

// LastLines returns the end of a container's log, to follow the first line of
// an error. tty says whether the container has a terminal.
func (e *Engine) LastLines(ctx context.Context, name string, tty bool) string {
	options := client.ContainerLogsOptions{ShowStdout: true, ShowStderr: true, Tail: strconv.Itoa(logLines)}
	stream, err := e.api.ContainerLogs(ctx, name, options)
	if err != nil {
		return ""
	}
	defer stream.Close()
	var text strings.Builder
	if tty {
		_, _ = io.Copy(&text, stream)
	} else {
		_, _ = stdcopy.StdCopy(&text, &text, stream)
	}
	return indent(text.String())
}
