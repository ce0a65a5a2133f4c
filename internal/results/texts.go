package results

import (
	"slices"
	"sync"
)

// texts keeps one copy of each text of a run's findings. They are most of a
// large run, and its replicates repeat them.
type texts struct {
	mutex sync.Mutex
	known map[string]string
	// outlines counts those that have been compacted.
	outlines int
}

// compact returns the outlines with shared texts, and no room to spare.
func (t *texts) compact(outlines []Outline) []Outline {
	outlines = slices.Clone(outlines)
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.outlines += len(outlines)
	for i := range outlines {
		// A location holds its trial's own port.
		o := &outlines[i]
		for _, text := range []*string{&o.Title, &o.Class, &o.CWE, &o.Severity, &o.Summary} {
			if known, ok := t.known[*text]; ok {
				*text = known
			} else {
				t.known[*text] = *text
			}
		}
	}
	return outlines
}
