package engine

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	buildkit "github.com/moby/buildkit/client"
	"github.com/moby/moby/client"
)

const recordIDLength = 25

// A trial's layers are the cache records that its builds made.
type layers struct {
	// own are of no use to another trial.
	own, shared []string
}

// findLayers is quickest while the trial's images exist. The engine measures
// every record that it lists, which for another build's unfinished ones can
// take a minute, so it is first asked only for those that are part of an image.
func (e *Engine) findLayers(ctx context.Context, id string) (found layers, err error) {
	notes := slices.DeleteFunc(readLayerNotes(id), func(n layerNote) bool { return n.Cached })
	if len(notes) == 0 {
		return found, nil
	}
	builder, err := e.builder()
	if err != nil {
		return found, err
	}
	e.cache.Lock()
	defer e.cache.Unlock()
	records, err := builder.DiskUsage(ctx, buildkit.WithFilter([]string{"shared", "type==" + string(buildkit.UsageRecordTypeLocalSource)}))
	if err == nil && slices.ContainsFunc(notes, func(n layerNote) bool { return n.Kind != "" && len(recordsOf(n, records)) == 0 }) {
		records, err = builder.DiskUsage(ctx)
	}
	for _, note := range notes {
		if note.Flagged || note.Kind == "" {
			found.own = append(found.own, recordsOf(note, records)...)
		} else {
			found.shared = append(found.shared, recordsOf(note, records)...)
		}
	}
	return found, err
}

// recordsOf returns the records of a step's kind, and with its command, that
// were made while it ran; parallel trials can have one each. For a COPY or the
// like, which has nothing else to go by, it is the last one and any twin of it.
func recordsOf(note layerNote, records []*buildkit.UsageInfo) (ids []string) {
	// A step that was cut short had little time to make its record.
	ended := *cmp.Or(note.Ended, new(note.Started.Add(2*time.Second)))
	var during []*buildkit.UsageInfo
	for _, r := range records {
		sameKind := (r.RecordType == buildkit.UsageRecordTypeLocalSource) == (note.Kind == "") &&
			strings.Contains(r.Description, " from exec ") == (note.Kind == "RUN")
		if sameKind && !r.CreatedAt.Before(note.Started) && !r.CreatedAt.After(ended) && strings.Contains(r.Description, note.Command) {
			during = append(during, r)
		}
	}
	slices.SortFunc(during, func(a, b *buildkit.UsageInfo) int { return b.CreatedAt.Compare(a.CreatedAt) })
	for _, r := range during {
		if last := during[0]; note.Command != "" || note.Kind == "" || r.Description == last.Description && slices.Equal(r.Parents, last.Parents) {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

// removeLayers prunes a trial's own layers, and lists the others for `clean --all`.
func (e *Engine) removeLayers(ctx context.Context, id string, found layers) error {
	if err := errors.Join(e.pruneHeld(ctx, found.own), listShared(found.shared)); err != nil {
		return err
	}
	return removeLayerFile(id)
}

// pruneHeld prunes layers along with those that were held last time. Builds
// that share a step hold each other's records until the last is done.
func (e *Engine) pruneHeld(ctx context.Context, ids []string) error {
	e.cache.Lock()
	defer e.cache.Unlock()
	held, err := e.prune(ctx, slices.Concat(ids, e.heldLayers))
	if err != nil {
		return err
	}
	newlyHeld := slices.DeleteFunc(slices.Clone(held), func(id string) bool { return slices.Contains(e.heldLayers, id) })
	e.heldLayers = held
	return listShared(newlyHeld)
}

func listShared(ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	return appendLayerFile(sharedLayers, []byte(strings.Join(ids, "\n")+"\n"))
}

// prune removes cache records, and returns those that are still there.
//
// It asks the engine and not BuildKit itself, which streams its answer and, if
// we are killed meanwhile, blocks for good and takes every later build with it.
func (e *Engine) prune(ctx context.Context, ids []string) (held []string, err error) {
	for batch := range slices.Chunk(ids, 500) {
		// The engine takes one value, as a pattern.
		pattern := strings.Join(batch, "|")
		if _, err := e.api.BuildCachePrune(ctx, client.BuildCachePruneOptions{Filters: client.Filters{}.Add("id", pattern)}); err != nil {
			return nil, err
		}
		builder, err := e.builder()
		if err != nil {
			return nil, err
		}
		records, err := builder.DiskUsage(ctx, buildkit.WithFilter([]string{"id~=" + pattern}))
		if err != nil {
			return nil, err
		}
		for _, record := range records {
			held = append(held, record.ID)
		}
	}
	return held, nil
}

// RemoveCache removes the build cache and the sidecar's image, which trials
// leave for later ones, and returns how many cache records remain in use.
func (e *Engine) RemoveCache(ctx context.Context) (int, error) {
	path, err := layerFile(sharedLayers)
	if err != nil {
		return 0, err
	}
	data, _ := os.ReadFile(path)
	// Ids are matched as patterns, so a line that was cut short would match others' records.
	held, err := e.prune(ctx, slices.DeleteFunc(strings.Fields(string(data)), func(id string) bool { return len(id) != recordIDLength }))
	if err != nil {
		return 0, err
	}
	return len(held), errors.Join(os.WriteFile(path, []byte(strings.Join(held, "\n")+"\n"), 0o600), e.removeSidecarImages(ctx))
}
