package engine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	buildkit "github.com/moby/buildkit/client"
	"github.com/moby/buildkit/session"
	"github.com/moby/buildkit/session/auth/authprovider"
	"github.com/moby/moby/client/pkg/versions"
	"github.com/tonistiigi/fsutil"
	fstypes "github.com/tonistiigi/fsutil/types"

	"flagrant/deploy/internal/runs"
	"flagrant/deploy/internal/spec"
	"flagrant/internal/results"
)

// A BuildError says that an image could not be built or pulled.
type BuildError struct{ Err error }

func (e BuildError) Error() string { return e.Err.Error() }
func (e BuildError) Unwrap() error { return e.Err }

// BuildImage builds the folder dir, with network access, and returns the tag of
// an image that goes with the trial. dockerfile is the recipe's text; without
// it, dir's Dockerfile is used. Later builds reuse the build cache.
func (e *Engine) BuildImage(ctx context.Context, trial, dir, dockerfile string) (string, error) {
	tag := fmt.Sprintf("%s:%.6x", spec.HelperName(trial, "sandbox"), sha256.Sum256([]byte(dir+"\x00"+dockerfile)))
	b := &spec.Build{Tag: tag, Context: dir, Dockerfile: filepath.Join(dir, "Dockerfile"), Inline: dockerfile}
	if _, err := e.Build(ctx, trial, b); err != nil {
		return "", BuildError{err}
	}
	return tag, nil
}

// Build builds an image that goes with a trial, and returns the images that it
// was built from. Its error ends with the output of the step that failed.
func (e *Engine) Build(ctx context.Context, trial string, b *spec.Build) ([]string, error) {
	builder, err := e.builder()
	if err != nil {
		return nil, err
	}
	dockerfile := b.Dockerfile
	if b.Inline != "" {
		dir, err := e.owner.TempDir()
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
		dockerfile = filepath.Join(dir, "Dockerfile")
		if err := os.WriteFile(dockerfile, []byte(b.Inline), 0o600); err != nil {
			return nil, err
		}
	}
	options, err := e.solveOptions(trial, b, dockerfile)
	if err != nil {
		return nil, err
	}
	if builder.onContainerd {
		// Sent files cannot always be pruned there, so the next build of the folder reuses them.
		options.SharedKey = b.Context
	}
	log, statuses := newBuildLog(), make(chan *buildkit.SolveStatus)
	layers := startLayerNotes(trial, e.owner.Label(), b.Flag)
	logged := make(chan struct{})
	go func() {
		defer close(logged)
		for status := range statuses {
			log.add(status)
			layers.note(status.Vertexes)
		}
	}()
	_, err = builder.Build(ctx, options, "", solveGraph(options.FrontendAttrs, layers), statuses)
	<-logged
	if err != nil {
		cause := strings.TrimPrefix(err.Error(), "failed to run Build function: ")
		cause = strings.TrimPrefix(cause, "failed to solve: ")
		return nil, fmt.Errorf("%s%s", cause, indent(log.failure()))
	}
	if layers.err != nil {
		return nil, layers.err
	}
	return e.bases(ctx, log)
}

// buildContext returns a folder's files, less the run folders among them.
func buildContext(dir string) (fsutil.FS, error) {
	if err := runs.Refuse(dir); err != nil {
		return nil, err
	}
	all, err := fsutil.NewFS(dir)
	if err != nil {
		return nil, err
	}
	return fsutil.NewFilterFS(all, &fsutil.FilterOpt{Map: func(path string, stat *fstypes.Stat) fsutil.MapResult {
		if stat.IsDir() && results.IsRunFolder(filepath.Join(dir, path)) {
			return fsutil.MapResultSkipDir
		}
		return fsutil.MapResultKeep
	}})
}

func (e *Engine) solveOptions(trial string, b *spec.Build, dockerfile string) (buildkit.SolveOpt, error) {
	files, err := buildContext(b.Context)
	if err != nil {
		return buildkit.SolveOpt{}, err
	}
	recipes, err := fsutil.NewFS(filepath.Dir(dockerfile))
	if err != nil {
		return buildkit.SolveOpt{}, err
	}
	options := buildkit.SolveOpt{
		FrontendAttrs: e.frontendOptions(trial, b, dockerfile), SourcePolicy: contextRule(),
		// A build for several platforms has no single graph, so its context keeps the usual name.
		LocalMounts: map[string]fsutil.FS{sentContext: files, sentDockerfile: recipes, "context": files},
		// A new key has the files sent afresh. Sending only what changed would be
		// quicker, but engines before 23 can crash when they reuse sent files
		// while other builds run.
		SharedKey: b.Tag,
		Session: []session.Attachable{authprovider.NewDockerAuthProvider(authprovider.DockerAuthProviderConfig{
			AuthConfigProvider: authprovider.LoadAuthConfig(e.settings),
		})},
		// This exporter writes to the engine's own image store, of either kind.
		Exports: []buildkit.ExportEntry{{Type: "moby", Attrs: map[string]string{"name": b.Tag}}},
		// This keeps the flag out of the engine's build history.
		Internal: versions.GreaterThanOrEqualTo(e.APIVersion, "1.43"),
	}
	if b.Network == "host" {
		options.AllowedEntitlements = []string{"network.host"}
	}
	return options, nil
}

// frontendOptions spells a build in the options of BuildKit's Dockerfile frontend.
func (e *Engine) frontendOptions(trial string, b *spec.Build, dockerfile string) map[string]string {
	options := map[string]string{
		"filename": filepath.Base(dockerfile), "contextkey": sentContext, "dockerfilekey": sentDockerfile,
		// As under Compose, a base image that is already on the engine is used as it is.
		"image-resolve-mode": "local",
	}
	if b.Pull {
		options["image-resolve-mode"] = "pull"
	}
	// Compose passes the user's proxies on too, but a proxy's password is not for a corpus to see.
	for name, value := range e.settings.ParseProxyConfig(e.Host, nil) {
		if !strings.Contains(*value, "@") {
			options["build-arg:"+name] = *value
		}
	}
	for name, value := range b.Args {
		options["build-arg:"+name] = value
	}
	for name, value := range e.labels(trial, b.Labels) {
		options["label:"+name] = value
	}
	if b.Stage != "" {
		options["target"] = b.Stage
	}
	if b.Platform != "" {
		options["platform"] = b.Platform
	}
	if b.NoCache {
		options["no-cache"] = ""
	}
	if b.Network == "none" || b.Network == "host" {
		options["force-network-mode"] = b.Network
	}
	if len(b.ExtraHosts) > 0 {
		options["add-hosts"] = strings.Join(b.ExtraHosts, ",")
	}
	return options
}
