package engine

import (
	"strings"

	buildkit "github.com/moby/buildkit/client"
	"github.com/opencontainers/go-digest"
)

// A buildLog keeps each step of a build, and the end of what it printed.
type buildLog struct {
	steps  map[digest.Digest]*buildkit.Vertex
	output map[digest.Digest][]byte
}

func newBuildLog() *buildLog {
	return &buildLog{map[digest.Digest]*buildkit.Vertex{}, map[digest.Digest][]byte{}}
}

func (l *buildLog) add(status *buildkit.SolveStatus) {
	for _, step := range status.Vertexes {
		l.steps[step.Digest] = step
	}
	for _, entry := range status.Logs {
		output := append(l.output[entry.Vertex], entry.Data...)
		l.output[entry.Vertex] = output[max(0, len(output)-logBytes):]
	}
}

// failure returns the last output of the step that failed.
func (l *buildLog) failure() string {
	for id, step := range l.steps {
		if step.Error != "" && !strings.Contains(step.Error, "context canceled") {
			return string(l.output[id])
		}
	}
	return ""
}

// Bounds on the log that an error carries.
const (
	logLines = 20
	logBytes = 8 << 10
)

// indent returns a log's last lines, to follow the first line of an error.
func indent(log string) string {
	log = strings.ToValidUTF8(strings.TrimSpace(log[max(0, len(log)-logBytes):]), "�")
	if log == "" {
		return ""
	}
	lines := strings.Split(log, "\n")
	return "\n  " + strings.Join(lines[max(0, len(lines)-logLines):], "\n  ")
}
