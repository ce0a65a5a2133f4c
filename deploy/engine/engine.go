// Package engine is Flagrant's connection to a Docker engine. It builds and
// pulls images, creates things under a trial's label, and removes them by that
// label. It knows nothing of challenges or targets.
//
// The methods that take or return Docker's own types are for the packages under
// deploy, the only ones that the linter lets import those types.
package engine

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/docker/cli/cli/config"
	"github.com/docker/cli/cli/config/configfile"
	dockercontext "github.com/docker/cli/cli/context/docker"
	"github.com/docker/cli/cli/context/store"
	"github.com/moby/locker"
	"github.com/moby/moby/client"
	"github.com/sirupsen/logrus"

	"flagrant/internal/owner"
)

// An Engine is a connection to a Docker engine. It is safe for concurrent use.
type Engine struct {
	Host       string
	Version    string
	APIVersion string
	// Arch is the engine's architecture, as Go spells it.
	Arch string
	// Desktop is set for Docker Desktop, whose containers are in a virtual machine.
	Desktop bool

	api      *client.Client
	settings *configfile.ConfigFile
	builder  func() (*builder, error)
	owner    *owner.Owner
	// networkAPI is for listing and inspecting networks; see gatewayMender.
	networkAPI *client.Client
	// imageLocks keeps parallel trials from pulling or importing one image twice.
	imageLocks locker.Locker

	// cache is held to list or prune build cache; engines fail when many do so at once.
	cache sync.Mutex
	// heldLayers could not be pruned yet.
	heldLayers []string
}

// Connect finds the engine as the docker command does, and agrees on an API version.
// What is created through it belongs to me, which may be nil if nothing is.
// Otherwise the engine must be able to build, so that trials do not fail one by one.
func Connect(ctx context.Context, me *owner.Owner) (*Engine, error) {
	// BuildKit's client logs remarks that are not for the user.
	logrus.SetOutput(io.Discard)
	e := &Engine{owner: me, settings: config.LoadDefaultConfigFile(io.Discard)}
	options, err := e.endpoint()
	if err == nil {
		e.api, err = client.New(append(options, client.WithAPIVersionFromEnv())...)
	}
	if err != nil {
		return nil, fmt.Errorf("find the Docker engine: %w; check DOCKER_HOST and `docker context ls`", err)
	}
	e.Host = e.api.DaemonHost()
	if !isLocal(e.Host) {
		return nil, fmt.Errorf("the Docker engine at %s is on another machine, "+
			"where its loopback ports are out of reach; run Flagrant there", e.Host)
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	version, err := e.api.ServerVersion(ctx, client.ServerVersionOptions{})
	if err != nil {
		return nil, fmt.Errorf("no Docker engine answers at %s; "+
			"start Docker, or point DOCKER_HOST at a socket that you may use: %w", e.Host, err)
	}
	e.Version, e.APIVersion, e.Arch = version.Version, e.api.ClientVersion(), version.Arch
	e.Desktop = strings.Contains(version.Platform.Name, "Docker Desktop")
	e.networkAPI, err = withMendedGateways(e.api)
	if err != nil {
		return nil, err
	}
	e.builder = sync.OnceValues(e.dialBuilder)
	if me != nil {
		if err := e.CheckBuilder(); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func (e *Engine) endpoint() ([]client.Opt, error) {
	name := cmp.Or(os.Getenv("DOCKER_CONTEXT"), e.settings.CurrentContext, "default")
	if os.Getenv(client.EnvOverrideHost) != "" || name == "default" {
		return []client.Opt{client.FromEnv}, nil
	}
	newMeta := func() any { return &dockercontext.EndpointMeta{} }
	types := store.NewConfig(nil, store.EndpointTypeGetter(dockercontext.DockerEndpoint, newMeta))
	contexts := store.New(config.ContextStoreDir(), types)
	metadata, err := contexts.GetMetadata(name)
	if err != nil {
		return nil, err
	}
	meta, err := dockercontext.EndpointFromContext(metadata)
	if err != nil {
		return nil, err
	}
	if !isLocal(meta.Host) {
		// Connect refuses it by its address.
		return []client.Opt{client.WithHost(meta.Host)}, nil
	}
	endpoint, err := dockercontext.WithTLSData(contexts, name, meta)
	if err != nil {
		return nil, err
	}
	return endpoint.ClientOpts()
}

func isLocal(host string) bool {
	u, err := url.Parse(host)
	if err != nil {
		return false
	}
	address, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "unix" || u.Scheme == "tcp" && (u.Hostname() == "localhost" || address.IsLoopback())
}

// API returns the client, for calls that create nothing. Whatever creates
// something goes through a method that labels it.
func (e *Engine) API() *client.Client { return e.api }

// Ping fails when the engine no longer answers.
func (e *Engine) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	_, err := e.api.Ping(ctx, client.PingOptions{})
	return err
}

// Facts are what doctor reports of an engine.
type Facts struct {
	OS, Storage, DataDir string
	CPUs                 int
	Memory               int64
}

// Facts asks the engine about itself.
func (e *Engine) Facts(ctx context.Context) (Facts, error) {
	result, err := e.api.Info(ctx, client.InfoOptions{})
	info := result.Info
	return Facts{
		OS: info.OSType, Storage: info.Driver, DataDir: info.DockerRootDir, CPUs: info.NCPU, Memory: info.MemTotal,
	}, err
}

// uninterrupted returns a context that ctx's cancellation does not end. A call
// that creates something needs it: if we gave up on the call, the engine could
// still complete it after teardown had looked, and the thing would be left behind.
func uninterrupted(ctx context.Context) context.Context {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Minute)
	context.AfterFunc(ctx, cancel)
	return ctx
}
