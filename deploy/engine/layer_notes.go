package engine

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	buildkit "github.com/moby/buildkit/client"
	"github.com/moby/buildkit/solver/pb"
	"github.com/opencontainers/go-digest"

	"flagrant/internal/cachedir"
)

// Build cache takes no labels, and BuildKit does not say which record a step
// made. A record does have the step's command or name, and the time. So each step
// that runs is noted in a file at once, and teardown finds its record by both.

const sharedLayers = "shared"

type layerNote struct {
	Owner string
	// Step is the digest of what the step's record will say, which may spell out the flag.
	Step digest.Digest
	// Run is set for a RUN, and not for a COPY or the like.
	Run bool
	// Flagged says that the step, or one that it builds on, is given the flag.
	Flagged bool
	Started time.Time
	// Ended is nil for a step that was cut short.
	Ended  *time.Time
	Cached bool
}

// layerNotes writes the notes of one build.
type layerNotes struct {
	trial, owner, flag string

	mutex sync.Mutex
	// steps holds those that make a record, by name.
	steps   map[string]layerNote
	flagged map[digest.Digest]bool
	err     error
}

// startLayerNotes writes a first note, by which a build that is killed before any step is found.
func startLayerNotes(trial, owner, flag string) *layerNotes {
	n := &layerNotes{trial: trial, owner: owner, flag: flag}
	n.steps, n.flagged = map[string]layerNote{}, map[digest.Digest]bool{}
	n.write(layerNote{Cached: true})
	return n
}

// expect is given each step of the graph and its encoding, after the step's inputs.
func (n *layerNotes) expect(name string, step *pb.Op, encoded []byte) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	flagged := n.flag != "" && bytes.Contains(encoded, []byte(n.flag))
	for _, input := range step.Inputs {
		flagged = flagged || n.flagged[digest.Digest(input.Digest)]
	}
	n.flagged[digest.FromBytes(encoded)] = flagged
	if run := step.GetExec(); run != nil {
		command := strings.Join(run.GetMeta().GetArgs(), " ")
		n.steps[name] = layerNote{Step: digest.FromString(command), Run: true, Flagged: flagged}
	} else if len(step.Inputs) > 0 || step.GetFile() != nil {
		n.steps[name] = layerNote{Step: digest.FromString(name), Flagged: flagged}
	}
}

func (n *layerNotes) note(steps []*buildkit.Vertex) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	for _, step := range steps {
		if note, makesRecord := n.steps[step.Name]; makesRecord && step.Started != nil {
			note.Started, note.Ended, note.Cached = *step.Started, step.Completed, step.Cached
			n.write(note)
		}
	}
}

func (n *layerNotes) write(note layerNote) {
	note.Owner = n.owner
	line, _ := json.Marshal(note)
	n.err = cmp.Or(n.err, appendLayerFile(n.trial, append(line, '\n')))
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
			outdated := func(n layerNote) bool { return n.Step == note.Step && n.Started.Equal(note.Started) }
			notes = append(slices.DeleteFunc(notes, outdated), note)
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
