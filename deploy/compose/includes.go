package compose

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"go.yaml.in/yaml/v4"

	"flagrant/internal/files"
	"flagrant/internal/textfile"
)

// references are the parts of a compose file that make the loader read others, or write out a range.
type references struct {
	Include  []include                    `yaml:"include"`
	Services map[string]serviceReferences `yaml:"services"`
}

type serviceReferences struct {
	Extends extends `yaml:"extends"`
	Ports   any     `yaml:"ports"`
	Expose  any     `yaml:"expose"`
}

type include struct {
	Path             paths  `yaml:"path"`
	EnvFile          paths  `yaml:"env_file"`
	ProjectDirectory string `yaml:"project_directory"`
}

func (i *include) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&i.Path)
	}
	type plain include
	return node.Decode((*plain)(i))
}

type extends struct {
	Service string `yaml:"service"`
	File    string `yaml:"file"`
}

func (e *extends) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		e.Service = node.Value
		return nil
	}
	type plain extends
	return node.Decode((*plain)(e))
}

type paths []string

func (p *paths) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*p = paths{node.Value}
		return nil
	}
	return node.Decode((*[]string)(p))
}

// readCompose returns a compose file's text, once it and every file that it
// includes or extends are known to be inside the corpus and within the limits.
func (s *sources) readCompose(file string, variables types.Mapping) ([]byte, error) {
	return s.follow(file, filepath.Dir(file), nil, variables)
}

// follow reads a file whose relative paths start from dir. trail holds the files that led to it.
func (s *sources) follow(file, dir string, trail []string, variables types.Mapping) ([]byte, error) {
	if slices.Contains(trail, file) {
		return nil, nil // the loader reports a real cycle
	}
	if _, err := s.admit("compose file", file); err != nil {
		return nil, err
	}
	content, err := textfile.Read(file)
	if err != nil {
		return nil, err
	}
	before := s.budget.Spent
	if err := s.countYAML(content); err != nil {
		return nil, fmt.Errorf("fix the YAML of %s: %w", filepath.Base(file), err)
	}
	var documents []references
	if err := yaml.Load(content, &documents, yaml.WithAllDocuments()); err != nil {
		return nil, fmt.Errorf("fix the YAML of %s: %w", filepath.Base(file), err)
	}
	trail = append(trail, file)
	// The loader validates the whole project again after each document, and a service
	// that extends one of its own file may copy anything that the file brought in.
	copies := max(0, len(documents)-1)
	for _, document := range documents {
		groups := document.Include
		for name, config := range document.Services {
			if err := s.countService(name, config, variables); err != nil {
				return nil, fmt.Errorf("%s: %w", filepath.Base(file), err)
			}
			base := config.Extends.File
			switch {
			case config.Extends == extends{}:
			case base == "" || slices.Contains(trail, files.Resolve(dir, base)):
				copies++
			default:
				groups = append(groups, include{Path: paths{base}})
			}
		}
		for _, group := range groups {
			if err := s.followGroup(group, dir, trail, variables); err != nil {
				return nil, err
			}
		}
	}
	if err := s.countCopies(copies, before); err != nil {
		return nil, fmt.Errorf("with the documents and extends of %s, the project %w", filepath.Base(file), err)
	}
	return content, nil
}

// followGroup reads files that form one project, in the folder of the first.
func (s *sources) followGroup(group include, dir string, trail []string, variables types.Mapping) error {
	if len(group.EnvFile) > 0 || group.ProjectDirectory != "" {
		return unsupported("include.env_file", "include.project_directory")
	}
	var project string
	for i, path := range group.Path {
		if strings.Contains(path, "$") {
			return fmt.Errorf("the path %q of an include or extends holds a variable; write it out", path)
		}
		path = files.Resolve(dir, path)
		if i == 0 {
			project = filepath.Dir(path)
			if _, err := s.admit("compose file", path); err != nil {
				return err
			}
			own := types.Mapping{}
			// The loader reads this file for an include, but not for extends, so its mistakes are left to it.
			if _, err := s.countEnv(filepath.Join(project, ".env"), own, variables); err != nil {
				return err
			}
			variables = variables.Clone().Merge(own)
		}
		if _, err := s.follow(path, project, trail, variables); err != nil {
			return err
		}
	}
	return nil
}
