package deploy

import (
	"context"

	"flagrant/corpus"
	"flagrant/deploy/compose"
	"flagrant/deploy/engine"
	"flagrant/deploy/sandbox"
	"flagrant/internal/owner"
)

// Options and the other names belong to packages compose, engine and sandbox.
type (
	Options        = compose.Options
	Plan           = compose.Plan
	BuildError     = engine.BuildError
	Facts          = engine.Facts
	Leftover       = engine.Leftover
	Copy           = sandbox.Copy
	Sandbox        = sandbox.Sandbox
	SandboxExit    = sandbox.Exit
	SandboxOptions = sandbox.Options
	Vigil          = Watch
)

// Access is compose.Access.
var Access = compose.Access

// Load is compose.Load.
func Load(ctx context.Context, challenge corpus.Challenge, options Options) (*Plan, error) {
	return compose.Load(ctx, challenge, options)
}

// NewID is engine.NewID.
func NewID() string { return engine.NewID() }

// Engine is engine.Engine.
type Engine struct{ *engine.Engine }

// Connect is engine.Connect.
func Connect(ctx context.Context, me *owner.Owner) (*Engine, error) {
	e, err := engine.Connect(ctx, me)
	if err != nil {
		return nil, err
	}
	return &Engine{e}, nil
}

// NewTarget is the function NewTarget.
func (e *Engine) NewTarget(plan *Plan) *Target { return NewTarget(e.Engine, plan) }

// NewSandbox is sandbox.New.
func (e *Engine) NewSandbox(ctx context.Context, o SandboxOptions) (*Sandbox, error) {
	return sandbox.New(ctx, e.Engine, o)
}

// Vigil is Watch.
func (t *Target) Vigil(ctx context.Context) (*Watch, error) { return t.Watch(ctx) }
