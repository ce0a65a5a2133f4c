package engine

import (
	"context"
	"fmt"
	"net"
	"time"

	buildkit "github.com/moby/buildkit/client"
)

// A builder is a connection to the engine's own BuildKit.
type builder struct {
	*buildkit.Client
	// onContainerd says that the engine keeps its images in the containerd store.
	onContainerd bool
}

// dialBuilder reaches BuildKit as buildx does, through /grpc and /session. Both
// are deprecated, and an engine without them serves gRPC on its socket itself.
//
// The session carries the build context and the user's registry credentials;
// without one, current engines cannot pull a base image at all.
func (e *Engine) dialBuilder() (*builder, error) {
	dialControl := func(ctx context.Context, _ string) (net.Conn, error) {
		return e.api.DialHijack(ctx, "/grpc", "h2c", nil)
	}
	dialSession := func(ctx context.Context, protocol string, headers map[string][]string) (net.Conn, error) {
		return e.api.DialHijack(ctx, "/session", protocol, headers)
	}
	b, err := newBuilder(buildkit.WithContextDialer(dialControl), buildkit.WithSessionDialer(dialSession))
	if err == nil {
		return b, nil
	}
	dialSocket := func(ctx context.Context, _ string) (net.Conn, error) { return e.api.Dialer()(ctx) }
	if b, socketErr := newBuilder(buildkit.WithContextDialer(dialSocket)); socketErr == nil {
		return b, nil
	}
	return nil, fmt.Errorf("the engine at %s offers no BuildKit, which Flagrant builds with and Podman lacks; "+
		"point DOCKER_HOST at Docker Engine 20.10 or later: %w", e.Host, err)
}

func newBuilder(options ...buildkit.ClientOpt) (*builder, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	client, err := buildkit.New(ctx, "", options...)
	if err != nil {
		return nil, err
	}
	workers, err := client.ListWorkers(ctx)
	if err != nil {
		client.Close()
		return nil, err
	}
	onContainerd := len(workers) > 0 && workers[0].Labels["org.mobyproject.buildkit.worker.snapshotter"] != ""
	return &builder{client, onContainerd}, nil
}

// CheckBuilder fails when the engine's BuildKit does not answer.
func (e *Engine) CheckBuilder() error {
	_, err := e.builder()
	return err
}
