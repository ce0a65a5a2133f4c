package artex

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/rs/zerolog"

	"flagrant/internal/findings"
	"flagrant/internal/results"
)

const (
	// pageSize is the most that the server sends at once.
	pageSize = 200
	maxPages = 250
	// graphSize is the number of nodes at which the server cuts a graph short.
	graphSize = 2000
)

// A taskOutput is all that a task produced.
type taskOutput struct {
	findings []finding
	facts    []node
	report   string
	models   []modelUse
	// gaps says what could not be fetched.
	gaps []string
}

type modelUse struct {
	Model        string `json:"model"`
	Calls        int64  `json:"calls"`
	InputTokens  int64  `json:"input_tokens"`
	OutputTokens int64  `json:"output_tokens"`
}

// A taskRecord lets a reader find the task on the server.
type taskRecord struct {
	ID       string     `json:"id"`
	Status   string     `json:"status"`
	Profiles []int64    `json:"llm_profiles,omitempty"`
	Models   []modelUse `json:"models,omitempty"`
}

// collect fetches all that it can: a capture stands even if some of it fails.
func (s *Scanner) collect(ctx context.Context, id string, end ending) taskOutput {
	var o taskOutput
	note := func(what string, err error) {
		if err != nil {
			o.gaps = append(o.gaps, fmt.Sprintf("ARTEX's %s could not be fetched: %v", what, err))
		}
	}
	var err error
	o.findings, err = s.api.listFindings(ctx, id)
	note("findings", err)
	note("details of findings", s.fillDetails(ctx, id, o.findings, end.terminal))
	o.facts, err = s.api.facts(ctx, id)
	note("facts", err)
	note("report", s.api.get(ctx, "/api/report?task="+id, &o.report))

	var usage struct{ Models []modelUse }
	if err := s.api.get(ctx, "/api/llm/records/by-model?task="+id, &usage); err != nil {
		zerolog.Ctx(ctx).Warn().Str("task", id).Err(err).Msg("ARTEX's models and tokens are not measured")
	}
	o.models = usage.Models
	// A deleted task's lists come back empty, as if it had found nothing, so check that it still exists.
	note("task", s.api.get(ctx, "/api/tasks/"+id, &task{}))
	return o
}

// pages reads a list to its total. Items that arrive meanwhile push others onto
// the next page, so it counts distinct ones.
func pages[Item any](ctx context.Context, c *client, path string, key func(Item) id) ([]Item, error) {
	var items []Item
	seen := map[id]bool{}
	for page := 1; page <= maxPages; page++ {
		var reply struct {
			Items []Item
			Total *int
		}
		if err := c.get(ctx, fmt.Sprintf("%s&page=%d", path, page), &reply); err != nil {
			return items, err
		}
		before := len(items)
		for _, item := range reply.Items {
			if !seen[key(item)] {
				seen[key(item)] = true
				items = append(items, item)
			}
		}
		switch {
		case reply.Total == nil:
			return items, fmt.Errorf("%s gave no total", path)
		case len(items) >= *reply.Total:
			return items, nil
		case len(items) == before:
			return items, fmt.Errorf("%s gave %d of %d items", path, len(items), *reply.Total)
		}
	}
	return items, fmt.Errorf("%s is over the limit of %d pages", path, maxPages)
}

type node struct {
	ID        id     `json:"id"`
	Type      string `json:"type"`
	State     string `json:"state"`
	Inherited bool   `json:"inherited,omitempty"`
	// Payload comes as JSON inside a string.
	Payload any `json:"payload"`
}

// facts returns the task's own facts. Only the fork can page through them.
func (c *client) facts(ctx context.Context, task string) ([]node, error) {
	path := fmt.Sprintf("/api/exploration/nodes?task=%s&kind=fact&size=%d", task, pageSize)
	nodes, err := pages(ctx, c, path, func(n node) id { return n.ID })
	if notServed(err) {
		var graph struct{ Nodes []node }
		err = c.get(ctx, "/api/exploration/graph?task="+task, &graph)
		nodes = graph.Nodes
		if len(nodes) >= graphSize {
			err = fmt.Errorf("this server gives only a task's oldest %d nodes", graphSize)
		}
	}
	// The fact in the state "origin" only repeats the goal that Flagrant gave.
	nodes = slices.DeleteFunc(nodes, func(n node) bool {
		return n.Type != "fact" || n.State == "origin" || n.Inherited
	})
	for i, n := range nodes {
		if text, ok := n.Payload.(string); ok && json.Valid([]byte(text)) {
			nodes[i].Payload = json.RawMessage(text)
		}
	}
	return nodes, err
}

func (o taskOutput) usage() results.Usage {
	if len(o.models) == 0 {
		return results.Usage{}
	}
	usage := results.Usage{InputTokens: new(int64), OutputTokens: new(int64)}
	for _, use := range o.models {
		if use.Model != "(unknown)" {
			usage.Models = append(usage.Models, use.Model)
		}
		*usage.InputTokens += use.InputTokens
		*usage.OutputTokens += use.OutputTokens
	}
	return usage
}

// modelsNeverAnswered recognises a wrong key or address, with which a task
// runs to its timeout as if it had looked and found nothing.
func (o taskOutput) modelsNeverAnswered() bool {
	return len(o.models) > 0 && len(o.findings)+len(o.facts) == 0 &&
		!slices.ContainsFunc(o.models, func(use modelUse) bool { return use.InputTokens+use.OutputTokens > 0 })
}

// store writes the evidence to the folder out, less the texts that Flagrant itself sent.
func (o taskOutput) store(out string, record taskRecord, ours echoes) error {
	converted, details := make([]findings.Finding, len(o.findings)), make([]json.RawMessage, len(o.findings))
	for i, f := range o.findings {
		converted[i], details[i] = f.convert(), f.raw
	}
	files := map[string]any{
		results.FindingsFile: converted,
		"details.json":       details,
		"facts.json":         append([]node{}, o.facts...),
		"task.json":          record,
	}
	for name, value := range files {
		data, err := json.Marshal(value)
		if err != nil {
			return err
		}
		var decoded any
		if err := json.Unmarshal(data, &decoded); err != nil {
			return err
		}
		if err := results.WriteJSON(filepath.Join(out, name), ours.removeFrom(decoded)); err != nil {
			return err
		}
	}
	return results.WriteFile(filepath.Join(out, "report.md"), []byte(ours.Replace(o.report)))
}
