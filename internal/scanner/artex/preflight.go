package artex

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"flagrant/internal/results"
	"flagrant/internal/scanner"
)

// Preflight signs in, and finds the models that a task would use.
func (s *Scanner) Preflight(ctx context.Context) (scanner.Profile, error) {
	var health struct{ Version string }
	// A server that is not there is reported at once; one that stumbles is tried again.
	checkHealth := func() error { return s.api.send(ctx, "", http.MethodGet, "/api/health", nil, &health) }
	err := checkHealth()
	if err != nil && !neverSent(err) {
		err = s.api.persist(ctx, checkHealth)
	}
	if err != nil {
		return scanner.Profile{}, fmt.Errorf("no ARTEX answers at %s: start it, or set --artex-url (%w)",
			s.api.http.BaseURL, err)
	}
	if err := s.api.persist(ctx, func() error { return s.api.signIn(ctx, "") }); err != nil {
		return scanner.Profile{}, err
	}
	models, err := s.models(ctx)
	if err != nil {
		return scanner.Profile{}, err
	}
	digest, err := scanner.Digest([]any{Name, goalFormat, models})
	stamp := results.Scanner{Name: Name, Version: health.Version, Digest: digest, Models: models}
	return scanner.Profile{Stamp: stamp, Secrets: s.api.secrets()}, err
}

type llmProfile struct {
	ID        id
	Model     string
	IsDefault bool `json:"is_default"`
}

type agent struct {
	Key     string
	Enabled bool
	Profile id `json:"llm_profile_id"`
}

func (c *client) agents(ctx context.Context) ([]agent, error) {
	var reply struct{ Agents []agent }
	err := c.getIfServed(ctx, "/api/agents", &reply)
	return reply.Agents, err
}

// models lists the models of the failover chain in order, then those of the
// agents that have a profile of their own.
func (s *Scanner) models(ctx context.Context) ([]string, error) {
	var reply struct{ Profiles []llmProfile }
	if err := s.api.get(ctx, "/api/llm/profiles", &reply); err != nil {
		return nil, fmt.Errorf("list ARTEX's LLM profiles: %w", err)
	}
	models, err := s.chain(ctx, reply.Profiles)
	if err != nil {
		return nil, err
	}
	agents, err := s.api.agents(ctx)
	if err != nil {
		return nil, fmt.Errorf("list ARTEX's agents: %w", err)
	}
	for _, profile := range reply.Profiles {
		if slices.ContainsFunc(agents, func(a agent) bool { return a.Enabled && a.Profile == profile.ID }) {
			models = append(models, profile.Model)
		}
	}
	var distinct []string
	for _, model := range models {
		if model != "" && !slices.Contains(distinct, model) {
			distinct = append(distinct, model)
		}
	}
	return distinct, nil
}

func (s *Scanner) chain(ctx context.Context, profiles []llmProfile) ([]string, error) {
	if len(s.config.Profiles) == 0 {
		return s.defaultModel(ctx, profiles)
	}
	var models []string
	for _, wanted := range s.config.Profiles {
		wantedID := id(strconv.FormatInt(wanted, 10))
		i := slices.IndexFunc(profiles, func(p llmProfile) bool { return p.ID == wantedID })
		if i < 0 {
			known := make([]string, len(profiles))
			for i, profile := range profiles {
				known[i] = fmt.Sprintf("%s (%s)", profile.ID, profile.Model)
			}
			return nil, fmt.Errorf("ARTEX has no LLM profile %d: choose --llm-profiles from [%s]",
				wanted, strings.Join(known, ", "))
		}
		models = append(models, profiles[i].Model)
	}
	return models, nil
}

func (s *Scanner) defaultModel(ctx context.Context, profiles []llmProfile) ([]string, error) {
	if i := slices.IndexFunc(profiles, func(p llmProfile) bool { return p.IsDefault }); i >= 0 {
		return []string{profiles[i].Model}, nil
	}
	var global struct {
		Configured *bool
		Model      string
	}
	if err := s.api.getIfServed(ctx, "/api/llm", &global); err != nil {
		return nil, fmt.Errorf("read ARTEX's model: %w", err)
	}
	if global.Configured != nil && !*global.Configured {
		return nil, errors.New("ARTEX has no default model, so a task would never start: " +
			"activate an LLM profile there, or pass --llm-profiles")
	}
	return []string{global.Model}, nil
}
