package engine

import (
	"cmp"
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	buildkit "github.com/moby/buildkit/client"
	"github.com/moby/moby/client"
	"github.com/opencontainers/go-digest"

	"flagrant/deploy/internal/spec"
)

const (
	recordIDLength = 25
	// sentFiles starts the description of the records of files that we sent.
	sentFiles       = "local source for " + spec.Prefix
	sentFilesFilter = `description~="^` + sentFiles + `"`
)

// A trial's layers are the cache records that its builds made.
type layers struct {
	// own depend on the flag, so they are of no use to another trial.
	own, shared []string
	// sent are the files that any trial has sent, and that no build is using.
	sent []string
}

// findLayers is quickest while the trial's images exist.
func (e *Engine) findLayers(ctx context.Context, id string) (found layers, err error) {
	notes := readLayerNotes(id)
	if len(notes) == 0 {
		return found, nil
	}
	notes = slices.DeleteFunc(notes, func(n layerNote) bool { return n.Cached })
	e.cache.Lock()
	defer e.cache.Unlock()
	records, err := e.recordsFor(ctx, notes)
	for _, note := range notes {
		if note.Flagged {
			found.own = append(found.own, recordsOf(note, records)...)
		} else {
			found.shared = append(found.shared, recordsOf(note, records)...)
		}
	}
	for _, record := range records {
		if strings.HasPrefix(record.Description, sentFiles) && !record.InUse {
			found.sent = append(found.sent, record.ID)
		}
	}
	return found, err
}

// recordsFor lists enough records to hold those of some steps, and the sent files.
//
// The engine measures every record that it lists, which for another build's
// unfinished ones can take a minute. So it is first asked only for those that are
// part of an image, except on the containerd store, which now and then omits one.
func (e *Engine) recordsFor(ctx context.Context, notes []layerNote) ([]*buildkit.UsageInfo, error) {
	builder, err := e.builder()
	if err != nil {
		return nil, err
	}
	if !builder.onContainerd {
		records, err := e.records(ctx, "shared", sentFilesFilter)
		missing := func(n layerNote) bool { return len(recordsOf(n, records)) == 0 }
		if err != nil || !slices.ContainsFunc(notes, missing) {
			return records, err
		}
	}
	return e.records(ctx)
}

// records lists the cache records that pass any of the filters, or all if there is none.
func (e *Engine) records(ctx context.Context, filters ...string) ([]*buildkit.UsageInfo, error) {
	builder, err := e.builder()
	if err != nil {
		return nil, err
	}
	return builder.DiskUsage(ctx, buildkit.WithFilter(filters))
}

// runRecord matches the description of a RUN's layer, or of a cache that it mounts.
var runRecord = regexp.MustCompile(`(?s)^(?:cached )?mount .*? from exec (.*?)(?: with id "[^"]*")?$`)

// recordsOf returns the records that a step describes and that were made while
// it ran; parallel trials can have one each. Engine 20.10 describes every COPY
// alike, so there it is the last of those.
func recordsOf(note layerNote, records []*buildkit.UsageInfo) (ids []string) {
	// A step that was cut short had little time to make its record.
	ended := *cmp.Or(note.Ended, new(note.Started.Add(2*time.Second)))
	var lastCopy *buildkit.UsageInfo
	for _, r := range records {
		if r.CreatedAt.Before(note.Started) || r.CreatedAt.After(ended) {
			continue
		}
		if digest.FromString(runRecord.ReplaceAllString(r.Description, "$1")) == note.Step {
			ids = append(ids, r.ID)
		}
		if r.Description == "fileop target" && !note.Run && (lastCopy == nil || r.CreatedAt.After(lastCopy.CreatedAt)) {
			lastCopy = r
		}
	}
	if lastCopy != nil {
		ids = append(ids, lastCopy.ID)
	}
	return ids
}

// removeLayers prunes what no later trial needs, and lists the rest for `clean --all`.
func (e *Engine) removeLayers(ctx context.Context, id string, found layers) error {
	if err := errors.Join(e.pruneSpent(ctx, found.own, found.sent), listShared(found.shared)); err != nil {
		return err
	}
	return removeLayerFile(id)
}

// pruneSpent prunes layers and sent files, along with the layers that were held
// last time. Builds that share a step hold each other's records until the last is done.
func (e *Engine) pruneSpent(ctx context.Context, own, sent []string) error {
	e.cache.Lock()
	defer e.cache.Unlock()
	ids := slices.Concat(own, sent, e.heldLayers)
	if len(ids) == 0 {
		return nil
	}
	harms, err := e.pruningHarms(ctx)
	if err != nil {
		return err
	}
	if harms {
		return listShared(own)
	}
	held, err := e.prune(ctx, ids)
	if err != nil {
		return err
	}
	newlyHeld := slices.DeleteFunc(slices.Clone(held), func(id string) bool { return slices.Contains(e.heldLayers, id) })
	e.heldLayers = held
	return listShared(newlyHeld)
}

// pruningHarms reports whether pruning any record would cost others their use.
//
// After a prune, BuildKit checks each remaining record with a context that it has
// already cancelled. On the containerd store that fails for every record built on
// an image that BuildKit did not fetch itself, whoever built it. Their steps then
// run again, and the old records stay. Such an image's layers have no description.
func (e *Engine) pruningHarms(ctx context.Context) (bool, error) {
	builder, err := e.builder()
	if err != nil || !builder.onContainerd {
		return false, err
	}
	bases, err := e.records(ctx, `description~="^$"`)
	return len(bases) > 0, err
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
	builder, err := e.builder()
	if err != nil {
		return nil, err
	}
	for batch := range slices.Chunk(ids, 500) {
		// The engine takes one value, as a pattern.
		pattern := strings.Join(batch, "|")
		// Without All, records that are part of an image stay. The containerd store
		// takes every layer of an earlier stage to be part of that stage's base image.
		options := client.BuildCachePruneOptions{All: builder.onContainerd, Filters: client.Filters{}.Add("id", pattern)}
		if _, err := e.api.BuildCachePrune(ctx, options); err != nil {
			return nil, err
		}
		records, err := e.records(ctx, "id~="+pattern)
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
	held, err := e.removeBuildCache(ctx)
	return held, errors.Join(err, e.removeSidecarImages(ctx))
}

func (e *Engine) removeBuildCache(ctx context.Context) (int, error) {
	path, err := layerFile(sharedLayers)
	if err != nil {
		return 0, err
	}
	data, _ := os.ReadFile(path)
	// Ids are matched as patterns, so a line that was cut short would match others' records.
	ids := slices.DeleteFunc(strings.Fields(string(data)), func(id string) bool { return len(id) != recordIDLength })
	sent, err := e.records(ctx, sentFilesFilter)
	if err != nil {
		return 0, err
	}
	for _, record := range sent {
		ids = append(ids, record.ID)
	}
	// A record can go only after those built on it, most of which were listed later.
	slices.Reverse(ids)
	held, err := e.prune(ctx, ids)
	if err != nil {
		return 0, err
	}
	return len(held), os.WriteFile(path, []byte(strings.Join(held, "\n")+"\n"), 0o600)
}
