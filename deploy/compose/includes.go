package compose

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"flagrant/internal/files"
	"flagrant/internal/textfile"
)

// references are the parts of a compose file that make the loader read others.
type references struct {
	Include  []include `yaml:"include"`
	Services map[string]struct {
		Extends extends `yaml:"extends"`
	} `yaml:"services"`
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
	File string `yaml:"file"`
}

func (e *extends) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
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
// includes or extends are known to be inside the corpus.
func (s *sources) readCompose(file string) ([]byte, error) {
	return s.follow(file, filepath.Dir(file), nil)
}

// follow reads a file whose relative paths start from dir. trail holds the files that led to it.
func (s *sources) follow(file, dir string, trail []string) ([]byte, error) {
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
	var documents []references
	if err := yaml.Load(content, &documents, yaml.WithAllDocuments()); err != nil {
		return nil, fmt.Errorf("fix the YAML of %s: %w", filepath.Base(file), err)
	}
	for _, document := range documents {
		groups := document.Include
		for _, config := range document.Services {
			if config.Extends.File != "" {
				groups = append(groups, include{Path: paths{config.Extends.File}})
			}
		}
		for _, group := range groups {
			if err := s.followGroup(group, dir, append(trail, file)); err != nil {
				return nil, err
			}
		}
	}
	return content, nil
}

// followGroup reads files that form one project, in the folder of the first.
func (s *sources) followGroup(group include, dir string, trail []string) error {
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
		}
		if _, err := s.follow(path, project, trail); err != nil {
			return err
		}
		if _, err := s.admit("env file", filepath.Join(project, ".env")); err != nil {
			return err
		}
	}
	return nil
}
