package engine

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	buildkit "github.com/moby/buildkit/client"
	"github.com/opencontainers/go-digest"

	"flagrant/internal/cachedir"
)

// Build cache takes no labels, and BuildKit does not say which record a step
// made. It does give the time of both, on one clock. So each step that ran is
// noted in a file at once, and teardown finds its record by that time. The
// records above the flag, and the sent files, are then removed; those below it are listed for
// `clean --all`. The engine itself refuses to prune a record that an image, a
// build or another record uses.

const sharedLayers = "shared"

type layerNote struct {
	Owner   string
	Step    digest.Digest
	Started time.Time
	// Ended is nil for a step that was cut short.
	Ended  *time.Time
	Cached bool
	// Kind is the Dockerfile instruction, or empty for files sent from here.
	Kind string
	// Command is what a RUN runs, unless that spells out the flag.
	Command string
	Flagged bool
}

// layerNotes writes the notes of one build.
type layerNotes struct {
	trial, owner, flag string
	runs               map[stepID]runStep
	flagged            map[digest.Digest]bool
	err                error
}

// Such as "[linux/arm64 build  3/12] RUN make"; a lone stage has no name.
var stepName = regexp.MustCompile(`^\[(?:\S+/\S+ +)??(?:([^\s/]+) )? *(\d+)/\d+\] (\w+)`)

func (n *layerNotes) note(steps []*buildkit.Vertex) {
	for _, step := range steps {
		note, makesRecord := n.describe(step)
		if note.Cached = step.Cached; !makesRecord || step.Started == nil {
			continue
		}
		note.Owner, note.Step, note.Started, note.Ended = n.owner, step.Digest, *step.Started, step.Completed
		line, _ := json.Marshal(note)
		n.err = cmp.Or(n.err, appendLayerFile(n.trial, append(line, '\n')))
	}
}

func (n *layerNotes) describe(step *buildkit.Vertex) (note layerNote, makesRecord bool) {
	parts := stepName.FindStringSubmatch(step.Name)
	if parts == nil {
		return note, strings.HasPrefix(step.Name, "[internal] load") && !strings.Contains(step.Name, "load metadata")
	}
	number, _ := strconv.Atoi(parts[2])
	run := n.runs[stepID{cmp.Or(parts[1], "stage-0"), number}]
	if note.Kind = parts[3]; !holdsFlag(run.command, n.flag) {
		note.Command = run.command
	}
	note.Flagged = run.flagged || holdsFlag(step.Name, n.flag) ||
		slices.ContainsFunc(step.Inputs, func(input digest.Digest) bool { return n.flagged[input] })
	n.flagged[step.Digest] = note.Flagged
	return note, note.Kind != "FROM"
}

func layerFile(name string) (string, error) {
	dir, err := cachedir.Path("layers")
	return filepath.Join(dir, name), err
}

func appendLayerFile(name string, data []byte) error {
	path, err := layerFile(name)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// readLayerNotes returns the last word on each time that a step ran.
func readLayerNotes(id string) (notes []layerNote) {
	path, _ := layerFile(id)
	data, _ := os.ReadFile(path)
	for line := range bytes.Lines(data) {
		var note layerNote
		if json.Unmarshal(line, &note) == nil {
			notes = append(slices.DeleteFunc(notes, func(n layerNote) bool { return n.Step == note.Step && n.Ended == nil }), note)
		}
	}
	return notes
}

// trialsWithLayers finds trials by their notes, as they may have nothing but cache on the engine.
func trialsWithLayers() map[string]Leftover {
	found := map[string]Leftover{}
	dir, _ := layerFile("")
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if notes := readLayerNotes(entry.Name()); len(notes) > 0 {
			found[entry.Name()] = newLeftover(entry.Name(), notes[0].Owner)
		}
	}
	return found
}

func removeLayerFile(name string) error {
	path, err := layerFile(name)
	if err == nil {
		err = os.Remove(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
