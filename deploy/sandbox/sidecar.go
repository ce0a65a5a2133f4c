package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"

	"flagrant/deploy/engine"
	"flagrant/deploy/internal/spec"
	"flagrant/internal/loopback"
	"flagrant/internal/tunnel"
)

// A Sidecar is a container through which Flagrant dials and listens in a
// network that it could not otherwise reach. It ends when Flagrant does.
type Sidecar struct {
	*tunnel.Tunnel
	// Name is the container's, for Options.Network.
	Name   string
	engine *engine.Engine
}

// NewSidecar starts a sidecar for a scanner. Its network has only a loopback
// interface, with 127.0.0.1 as its name server. It goes with the trial.
func NewSidecar(ctx context.Context, e *engine.Engine, trial string) (*Sidecar, error) {
	c := sidecarContainer(spec.HelperName(trial, "scanner-sidecar"))
	c.Host.NetworkMode = network.NetworkNone
	// Programs look their own host name up, and no other would resolve.
	c.Config.Hostname = "localhost"
	// The sidecar gives itself the addresses of the hosts that it stands in for.
	// The scanner shares its network, but not this capability.
	c.Host.CapAdd = append(c.Host.CapAdd, "NET_ADMIN")
	return startSidecar(ctx, e, trial, c)
}

// NewTargetSidecar starts a sidecar on one or more of a target's networks. It goes with the trial.
func NewTargetSidecar(ctx context.Context, e *engine.Engine, trial string, at []spec.Endpoint) (*Sidecar, error) {
	c := sidecarContainer(spec.HelperName(trial, "target-sidecar"))
	c.Host.NetworkMode = container.NetworkMode(at[0].Network)
	c.Endpoints = at
	return startSidecar(ctx, e, trial, c)
}

func sidecarContainer(name string) engine.Container {
	config := container.Config{
		Entrypoint: []string{"/sidecar"},
		OpenStdin:  true, StdinOnce: true, AttachStdin: true, AttachStdout: true,
	}
	host := container.HostConfig{
		CapDrop: []string{"ALL"}, CapAdd: []string{"NET_BIND_SERVICE"},
		SecurityOpt: []string{"no-new-privileges"}, ReadonlyRootfs: true,
		// Its output is the traffic itself, which the engine must not keep.
		LogConfig: container.LogConfig{Type: "none"},
		DNS:       []netip.Addr{loopback.Address}, DNSSearch: []string{"."},
		// It must not route between a target's networks, and a fast scanner must not use up its ports.
		Sysctls: map[string]string{"net.ipv4.ip_forward": "0", "net.ipv4.tcp_tw_reuse": "1"},
	}
	return engine.Container{Name: name, Config: config, Host: host}
}

func startSidecar(ctx context.Context, e *engine.Engine, trial string, c engine.Container) (*Sidecar, error) {
	image, err := e.SidecarImage(ctx)
	if err != nil {
		return nil, err
	}
	c.Config.Image = image
	s := &Sidecar{Name: c.Name, engine: e}
	_, err = e.CreateContainer(ctx, trial, c)
	if err == nil {
		err = s.attach(ctx)
	}
	if err == nil {
		err = e.StartContainer(ctx, s.Name)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start the sidecar: %w", err), s.Remove(ctx))
	}
	return s, nil
}

func (s *Sidecar) attach(ctx context.Context) error {
	options := client.ContainerAttachOptions{Stream: true, Stdin: true, Stdout: true}
	stream, err := s.engine.API().ContainerAttach(ctx, s.Name, options)
	if err != nil {
		return err
	}
	output, w := io.Pipe()
	go func() {
		_, err := stdcopy.StdCopy(w, io.Discard, stream.Reader)
		w.CloseWithError(err)
	}()
	s.Tunnel, err = tunnel.Open(attachment{output, stream.Conn})
	return err
}

// An attachment is a container's standard output and input, as one connection.
type attachment struct {
	output *io.PipeReader
	io.WriteCloser
}

func (a attachment) Read(data []byte) (int, error) { return a.output.Read(data) }
func (a attachment) Close() error                  { return errors.Join(a.output.Close(), a.WriteCloser.Close()) }

// Remove closes the tunnel and removes the container, even if ctx is cancelled.
func (s *Sidecar) Remove(ctx context.Context) error {
	if s.Tunnel != nil {
		s.Close()
	}
	return s.engine.RemoveContainer(ctx, s.Name)
}
