package engine

import (
	"context"
	"maps"
	"strings"

	"github.com/google/uuid"
	"github.com/moby/moby/client"

	"flagrant/deploy/internal/spec"
)

const (
	// labelTrial holds the id of the trial that a thing was made for.
	labelTrial = "flagrant.trial"
	// labelOwner identifies the process that made it; see package owner.
	labelOwner = "flagrant.owner"
)

// NewID returns an id for one attempt at a trial.
func NewID() string { return strings.ReplaceAll(uuid.NewString(), "-", "")[:12] }

// labels adds the trial's labels to a thing's own.
func (e *Engine) labels(trial string, own map[string]string) map[string]string {
	labels := map[string]string{}
	maps.Copy(labels, own)
	labels[labelTrial] = trial
	labels[labelOwner] = e.owner.Label()
	return labels
}

// OfTrial selects one trial's things or, given no id, every trial's.
func OfTrial(id string) client.Filters {
	if id == "" {
		return client.Filters{}.Add("label", labelTrial)
	}
	return client.Filters{}.Add("label", labelTrial+"="+id)
}

// Keep exempts a trial from every clean-up but one that names it, or `clean --all`.
// Labels cannot be added to what exists, so an empty volume is made as the mark.
func (e *Engine) Keep(ctx context.Context, trial string) error {
	_, err := e.CreateVolume(ctx, trial, keptMarker(trial))
	return err
}

func keptMarker(trial string) string { return spec.Name(trial, "kept") }
