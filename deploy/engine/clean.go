package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/moby/moby/client"
	"golang.org/x/sync/errgroup"

	"flagrant/internal/owner"
)

// A Leftover is a trial that has something on the engine.
type Leftover struct {
	ID string `json:"id"`
	// Kept says that the user asked to keep it.
	Kept bool `json:"kept"`
	// Running and Dead say what is known of the process that made it.
	Running bool `json:"running"`
	Dead    bool `json:"dead"`
}

func newLeftover(id, ownerLabel string) Leftover {
	running, dead := owner.State(ownerLabel)
	return Leftover{ID: id, Running: running, Dead: dead}
}

// Leftovers lists the trials on the engine, live ones too, by id.
func (e *Engine) Leftovers(ctx context.Context) ([]Leftover, error) {
	found, err := e.survey(ctx, containers, networks, images)
	if err != nil {
		return nil, err
	}
	// Volumes are listed last. In the other order, a process could mark its trial as
	// kept and exit between the two listings, and the trial would look abandoned.
	markers, err := volumes.list(ctx, e, OfTrial(""))
	for _, volume := range markers {
		id := volume.labels[labelTrial]
		leftover, seen := found[id]
		if !seen {
			leftover = newLeftover(id, volume.labels[labelOwner])
		}
		leftover.Kept = leftover.Kept || volume.id == keptMarker(id)
		found[id] = leftover
	}
	delete(found, "")
	byID := func(a, b Leftover) int { return strings.Compare(a.ID, b.ID) }
	return slices.SortedFunc(maps.Values(found), byID), err
}

// survey finds the trials that have build cache, or a thing of one of these kinds.
func (e *Engine) survey(ctx context.Context, kinds ...kind) (map[string]Leftover, error) {
	var mutex sync.Mutex
	var group errgroup.Group
	found := trialsWithLayers()
	for _, k := range kinds {
		group.Go(func() error {
			things, err := k.list(ctx, e, OfTrial(""))
			mutex.Lock()
			defer mutex.Unlock()
			for _, t := range things {
				found[t.labels[labelTrial]] = newLeftover(t.labels[labelTrial], t.labels[labelOwner])
			}
			return err
		})
	}
	return found, group.Wait()
}

// Clean removes what dead processes left and, if kept is set, the targets that
// they kept. It returns what it removed and what it left.
func (e *Engine) Clean(ctx context.Context, kept bool) (removed, left []Leftover, err error) {
	leftovers, err := e.Leftovers(ctx)
	if err != nil {
		return nil, nil, err
	}
	var group errgroup.Group
	group.SetLimit(8)
	for _, leftover := range leftovers {
		if !leftover.Dead || leftover.Kept && !kept {
			left = append(left, leftover)
			continue
		}
		removed = append(removed, leftover)
		group.Go(func() error { return e.Remove(ctx, leftover.ID) })
	}
	if err := group.Wait(); err != nil {
		return nil, left, err
	}
	return removed, left, errors.Join(e.pruneSpent(ctx, nil, nil), owner.Sweep())
}

// willBeFreed reports whether a thing with these labels is worth waiting for:
// it belongs to a trial that is not kept. If that trial's process has died, the
// trial is removed here.
func (e *Engine) willBeFreed(ctx context.Context, labels map[string]string) bool {
	trial := labels[labelTrial]
	if trial == "" {
		return false
	}
	if _, err := e.api.VolumeInspect(ctx, keptMarker(trial), client.VolumeInspectOptions{}); !cerrdefs.IsNotFound(err) {
		return false
	}
	if _, dead := owner.State(labels[labelOwner]); dead {
		return e.Remove(ctx, trial) == nil
	}
	return true
}
