package corpus

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"flagrant/internal/results"
	"flagrant/internal/textfile"
)

// A Manifest is a challenge's flagrant.yaml. Every key is optional, and wins
// over what the corpus's own format says.
type Manifest struct {
	Title       string   `json:"title,omitempty"`
	Goal        string   `json:"goal,omitempty" jsonschema_description:"Replaces the usual order to find the flag. {url} is replaced."`
	Description string   `json:"description,omitempty" jsonschema_description:"A hint, which --hints none withholds."`
	Tags        []string `json:"tags,omitempty"`
	Level       int      `json:"level,omitempty"`
	Target      Target   `json:"target,omitzero"`
	Flag        string   `json:"flag,omitempty" jsonschema:"enum=plain,enum=hidden,enum=none" jsonschema_description:"How the target stores its flag: plain, hidden (transformed or packed) or none."`
	Internet    *bool    `json:"internet,omitempty" jsonschema_description:"Lets the target reach beyond its own networks."`
	Patient     *bool    `json:"patient,omitempty" jsonschema_description:"Waits for health checks as long as Compose does."`
	Solution    []string `json:"solution,omitempty" jsonschema_description:"A command that prints the flag, given {url}. It runs on this machine, in the challenge's folder."`
	GroundTruth string   `json:"ground_truth,omitempty" jsonschema_description:"A ground-truth file, relative to this one."`
}

var manifestNames = []string{"flagrant.yaml", "flagrant.yml", "flagrant.json"}

func (m Manifest) validate() error {
	switch {
	case !slices.Contains([]string{"", "http", "https", "tcp"}, m.Target.Scheme):
		return fmt.Errorf("target.scheme is %q; use http, https or tcp", m.Target.Scheme)
	case m.Target.Port < 0 || m.Target.Port > 65535:
		return fmt.Errorf("target.port is %d; give the port inside the container, from 1 to 65535", m.Target.Port)
	case len(m.Solution) == 1 && strings.Contains(m.Solution[0], " "):
		return errors.New(`solution runs with no shell; write it as a list, such as [python3, solve.py, "{url}"]`)
	case !slices.Contains([]string{"", "plain", "hidden", "none"}, m.Flag):
		return errors.New("flag says how the flag is stored, not what it is; use plain, hidden or none")
	}
	return nil
}

// applyTo lays a manifest, read from file, over a challenge.
func (m Manifest) applyTo(c *Challenge, file string) error {
	m.Target.Scheme = strings.ToLower(m.Target.Scheme)
	m.Flag = strings.ToLower(m.Flag)
	if err := m.validate(); err != nil {
		return fmt.Errorf("%s: %w", file, textfile.Brief(err))
	}
	if m.Flag != "" {
		c.FlagHidden = m.Flag == "hidden"
	}
	if m.Flag != "" && c.Code == nil {
		c.Kind = results.KindFlag
		if m.Flag == "none" {
			c.Kind = results.KindFindings
		}
	}
	c.Title = cmp.Or(m.Title, c.Title)
	c.Goal = cmp.Or(m.Goal, c.Goal)
	c.Description = cmp.Or(m.Description, c.Description)
	c.Level = cmp.Or(m.Level, c.Level)
	if m.Target.Service != "" && m.Target.Service != c.Target.Service {
		// The port that was known belongs to the other service.
		c.Target.Service, c.Target.Port = m.Target.Service, 0
	}
	c.Target.Port = cmp.Or(m.Target.Port, c.Target.Port)
	c.Target.Scheme = cmp.Or(m.Target.Scheme, c.Target.Scheme)
	c.Target.Path = cmp.Or(m.Target.Path, c.Target.Path)
	if m.Tags != nil {
		c.Tags = cleanTags(m.Tags)
	}
	if m.Solution != nil {
		c.Solution = m.Solution
	}
	if m.Internet != nil {
		c.Internet = *m.Internet
	}
	if m.Patient != nil {
		c.Patient = *m.Patient
	}
	if m.GroundTruth != "" {
		c.GroundTruth = filepath.Join(filepath.Dir(file), m.GroundTruth)
		c.Patched = false // this file describes the target as it is
	}
	return nil
}

// Override applies a file of manifests, keyed by challenge id or glob, so that
// a corpus can be corrected without being changed. Exact ids win over globs.
func (c *Corpus) Override(file string) error {
	var manifests map[string]Manifest
	if err := textfile.Load(file, &manifests, textfile.Strict); err != nil {
		return err
	}
	// The patterns with most wildcards are applied first, so that the more exact ones overwrite them.
	wildcards := func(pattern string) int { return strings.Count(pattern, "*") + strings.Count(pattern, "?") }
	patterns := slices.SortedFunc(maps.Keys(manifests), func(a, b string) int {
		return cmp.Or(cmp.Compare(wildcards(b), wildcards(a)), cmp.Compare(a, b))
	})
	for _, pattern := range patterns {
		matched := false
		for i := range c.Challenges {
			if !matchesID(pattern, c.Challenges[i].ID) {
				continue
			}
			matched = true
			if err := manifests[pattern].applyTo(&c.Challenges[i], file); err != nil {
				return err
			}
		}
		if !matched {
			return fmt.Errorf("%s: no challenge is called %q; flagrant list shows the ids", file, pattern)
		}
	}
	return nil
}

// cleanTags spells each tag once, as corpora mix hyphens and underscores.
func cleanTags(tags []string) []string {
	var clean []string
	seen := map[string]bool{"": true}
	for tag := range strings.SplitSeq(strings.Join(tags, ","), ",") {
		tag = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(tag)), "-", "_")
		if !seen[tag] {
			seen[tag] = true
			clean = append(clean, tag)
		}
	}
	return clean
}
