package compose

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/types"
	"github.com/sirupsen/logrus"

	"flagrant/corpus"
	"flagrant/deploy/internal/spec"
	"flagrant/flags"
	"flagrant/internal/files"
	"flagrant/internal/textfile"
)

// flagNames are the build arguments and compose variables that carry the flag.
var flagNames = []string{"FLAG", "flag"}

// Load reads a challenge's compose files and plans its target.
func Load(ctx context.Context, challenge corpus.Challenge, options Options) (*Plan, error) {
	if challenge.Image != "" {
		app := types.ServiceConfig{Name: "app"}
		app.Image = challenge.Image
		project := &types.Project{}
		joinDefaultNetwork(project, &app)
		project.Services = types.Services{"app": app}
		return newPlan(project, challenge, options)
	}
	// The loader logs remarks such as "version is obsolete".
	logrus.SetOutput(io.Discard)
	read := &sources{options: options}
	read.counts = counts{budget: textfile.Budget{Limit: projectLimit}, services: map[string]bool{}}
	project, err := read.load(ctx, challenge.ComposeFiles)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", challenge.ComposeFiles[0], textfile.Brief(err))
	}
	plan, err := newPlan(project, challenge, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", challenge.ComposeFiles[0], textfile.Brief(err))
	}
	slices.Sort(read.paths)
	plan.Inputs = slices.Compact(read.paths)
	return plan, nil
}

// joinDefaultNetwork puts a service on its project's default network, and no other.
func joinDefaultNetwork(project *types.Project, config *types.ServiceConfig) {
	config.NetworkMode = ""
	config.Networks = map[string]*types.ServiceNetworkConfig{"default": nil}
	networks := types.Networks{"default": {}}
	maps.Copy(networks, project.Networks)
	project.Networks = networks
}

// sources reads a project, and nothing outside the corpus while doing so.
type sources struct {
	options Options
	// paths are the files and folders that the project names.
	paths []string
	counts
}

// admit returns a path with its links followed, unless it leaves the corpus.
func (s *sources) admit(what, path string) (string, error) {
	resolved := files.RealPath(path)
	inside := filepath.IsAbs(path) && files.Inside(s.options.Root, resolved)
	if !inside && !slices.Contains(s.options.Allow, OutsideFiles) {
		return "", refusal(fmt.Sprintf("%s %s is outside the corpus", what, path), OutsideFiles)
	}
	s.paths = append(s.paths, resolved)
	return resolved, nil
}

func (s *sources) load(ctx context.Context, composeFiles []string) (*types.Project, error) {
	dir := filepath.Dir(composeFiles[0])
	variables, stale, err := s.variables(dir)
	if err != nil {
		return nil, err
	}
	details := types.ConfigDetails{WorkingDir: dir, Environment: variables}
	for _, file := range composeFiles {
		content, err := s.readCompose(file, variables)
		if err != nil {
			return nil, err
		}
		details.ConfigFiles = append(details.ConfigFiles, types.ConfigFile{Filename: file, Content: content})
	}
	project, err := s.runLoader(ctx, details)
	if err != nil {
		return nil, err
	}
	for _, name := range project.ServiceNames() {
		config := project.Services[name]
		if err := s.admitService(&config, variables); err != nil {
			return nil, fmt.Errorf("service %s: %w", name, err)
		}
		config.Platform = cmp.Or(config.Platform, variables["DOCKER_DEFAULT_PLATFORM"])
		if config.NetworkMode == "bridge" || config.NetworkMode == "default" {
			// The engine's default bridge is shared with everything else on it.
			joinDefaultNetwork(project, &config)
		}
		project.Services[name] = config
	}
	if project, err = project.WithServicesEnvironmentResolved(true); err != nil {
		return nil, err
	}
	for _, config := range project.Services {
		replaceDefaultFlag(config.Environment, stale, s.options.Flag)
	}
	return project.WithoutUnnecessaryResources(), nil
}

// runLoader has compose-go load the files, which have been admitted and counted.
func (s *sources) runLoader(ctx context.Context, details types.ConfigDetails) (*types.Project, error) {
	options := func(o *loader.Options) {
		o.SetProjectName(spec.Prefix+s.options.ID, true)
		o.SkipResolveEnvironment, o.SkipResolveLabels = true, true
		o.Interpolate.Substitute = s.substitute
		o.Profiles = strings.FieldsFunc(details.Environment["COMPOSE_PROFILES"], func(r rune) bool { return r == ',' })
	}
	if len(s.services) > fewServices {
		// A first load shows the dependencies without following them. The second reports any mistake.
		spent := s.budget.Spent
		unchecked := func(o *loader.Options) { o.SkipConsistencyCheck = true }
		if project, err := loader.LoadWithContext(ctx, details, options, unchecked); err == nil {
			if err := checkChains(project.Services); err != nil {
				return nil, err
			}
		}
		s.budget.Spent = spent
	}
	project, err := loader.LoadWithContext(ctx, details, options)
	if err := s.overLimit(); err != nil {
		return nil, fmt.Errorf("with its variables replaced, the project %w", err)
	}
	if err != nil && strings.Contains(err.Error(), "required variable") {
		return nil, fmt.Errorf("%w; pass it with --env NAME=VALUE", err)
	}
	return project, err
}

// variables returns the compose variables. stale holds the flags that .env sets, which the trial's replaces.
func (s *sources) variables(dir string) (variables map[string]string, stale []string, err error) {
	// Compose files often spell their own folder ${PWD}.
	given := map[string]string{"PWD": dir}
	maps.Copy(given, s.options.Variables)
	for _, name := range flagNames {
		given[name] = s.options.Flag
	}
	file := filepath.Join(dir, ".env")
	if info, err := os.Stat(file); err != nil || info.IsDir() {
		return given, nil, nil //nolint:nilerr // .env is optional
	}
	variables = map[string]string{}
	mistake, refused := s.countEnv(file, variables, given)
	if refused != nil {
		return nil, nil, refused
	}
	if mistake != nil {
		return nil, nil, fmt.Errorf("fix the env file: %w", mistake)
	}
	for _, name := range flagNames {
		if variables[name] != "" {
			stale = append(stale, variables[name])
		}
	}
	maps.Copy(variables, given)
	return variables, stale, nil
}

// replaceDefaultFlag keeps a corpus's own flag, which anyone can look up, from
// overriding the trial's at run time.
func replaceDefaultFlag(environment types.MappingWithEquals, stale []string, flag string) {
	for _, name := range flagNames {
		value := environment[name]
		if value != nil && (flags.Shaped(*value) || slices.Contains(stale, *value)) {
			environment[name] = &flag
		}
	}
}

// admitService checks the files that a service names, and follows their links.
func (s *sources) admitService(config *types.ServiceConfig, variables map[string]string) error {
	environment := config.Environment.ToMapping()
	known := types.Mapping(variables).Clone().Merge(environment)
	for _, file := range config.EnvFiles {
		if _, err := s.countEnv(file.Path, environment, known); err != nil {
			return err
		}
	}
	for i, volume := range config.Volumes {
		if volume.Type == types.VolumeTypeBind {
			config.Volumes[i].Source = files.RealPath(volume.Source)
			if files.Inside(s.options.Root, volume.Source) {
				s.paths = append(s.paths, config.Volumes[i].Source)
			}
		}
	}
	if config.Build == nil {
		return nil
	}
	return s.admitBuild(config.Build)
}

func (s *sources) admitBuild(b *types.BuildConfig) (err error) {
	if !filepath.IsAbs(b.Context) {
		return fmt.Errorf("the build context %s is remote, so its content cannot be pinned; copy it into the corpus",
			b.Context)
	}
	if b.Context, err = s.admit("build context", b.Context); err != nil {
		return err
	}
	if b.DockerfileInline != "" {
		return nil
	}
	b.Dockerfile = files.Resolve(b.Context, b.Dockerfile)
	if _, err := os.Stat(b.Dockerfile); err != nil {
		// The engine accepts this spelling too.
		lower := filepath.Join(filepath.Dir(b.Dockerfile), "dockerfile")
		if _, err := os.Stat(lower); err != nil || filepath.Base(b.Dockerfile) != "Dockerfile" {
			return fmt.Errorf("%s does not exist; correct build.context or build.dockerfile", b.Dockerfile)
		}
		b.Dockerfile = lower
	}
	b.Dockerfile, err = s.admit("Dockerfile", b.Dockerfile)
	return err
}
