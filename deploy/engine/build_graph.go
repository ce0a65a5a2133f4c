package engine

import (
	"context"

	"github.com/moby/buildkit/client/llb"
	gateway "github.com/moby/buildkit/frontend/gateway/client"
	"github.com/moby/buildkit/solver/pb"
	policy "github.com/moby/buildkit/sourcepolicy/pb"
	"github.com/opencontainers/go-digest"

	"flagrant/deploy/internal/spec"
)

// The cache record of files that were sent to the builder carries the name that
// they were sent under. Every other program uses "context" and "dockerfile", so
// these names tell our records from the user's.
const (
	sentContext    = spec.Prefix + "context"
	sentDockerfile = spec.Prefix + "dockerfile"
)

// contextRule renames the context where current engines read .dockerignore. They
// do that before there is a graph, and ignore the frontend's option for its name.
func contextRule() *policy.Policy {
	return &policy.Policy{Rules: []*policy.Rule{{
		Action:   policy.PolicyAction_CONVERT,
		Selector: &policy.Selector{Identifier: "local://context"},
		Updates:  &policy.Update{Identifier: "local://" + sentContext},
	}}}
}

// solveGraph has the engine turn a Dockerfile into a graph of steps, shows each
// step to notes, and builds the graph with its context renamed.
func solveGraph(options map[string]string, notes *layerNotes) gateway.BuildFunc {
	return func(ctx context.Context, c gateway.Client) (*gateway.Result, error) {
		result, err := c.Solve(ctx, gateway.SolveRequest{Frontend: "dockerfile.v0", FrontendOpt: options})
		if err != nil || result.Ref == nil {
			return result, err
		}
		state, err := result.Ref.ToState()
		if err != nil {
			return nil, err
		}
		graph, err := state.Marshal(ctx)
		if err != nil {
			return nil, err
		}
		if err := renameContext(graph, notes); err != nil {
			return nil, err
		}
		renamed, err := c.Solve(ctx, gateway.SolveRequest{Definition: graph.ToPB()})
		if err != nil {
			return nil, err
		}
		result.SetRef(renamed.Ref)
		return result, nil
	}
}

// renameContext rewrites every step, as a step names its inputs by their digests.
// Those come before it in the graph.
func renameContext(graph *llb.Definition, notes *layerNotes) error {
	rewritten := map[string]string{}
	for i, before := range graph.Def {
		var step pb.Op
		if err := step.Unmarshal(before); err != nil {
			return err
		}
		if source := step.GetSource(); source.GetIdentifier() == "local://context" {
			source.Identifier = "local://" + sentContext
		}
		for _, input := range step.Inputs {
			input.Digest = rewritten[input.Digest]
		}
		after, err := step.Marshal()
		if err != nil {
			return err
		}
		oldID, newID := digest.FromBytes(before), digest.FromBytes(after)
		rewritten[oldID.String()] = newID.String()
		graph.Def[i], graph.Metadata[newID] = after, graph.Metadata[oldID]
		notes.expect(graph.Metadata[newID].Description["llb.customname"], &step, after)
	}
	return nil
}
