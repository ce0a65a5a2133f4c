package flags

import "flagrant/internal/reveal"

// A Finder looks for one flag. It is safe for concurrent use.
type Finder struct{ proof *reveal.Finder }

// NewFinder prepares the search for a flag. An empty one is never found.
func NewFinder(flag string) *Finder { return &Finder{reveal.NewFinder(Proof(flag)...)} }

// A Watch is a writer that notices the flag in live traffic, in constant memory.
// Unlike Search, it does not open archives, or join a flag that comes in tiny pieces.
type Watch struct {
	follower *reveal.Follower
	// Match is set once the flag has passed.
	Match *Match
}

// A Match is the flag's first place in a stream.
type Match struct {
	// Offset is where its Proof begins.
	Offset int64
}

// Watch starts the search of one stream.
func (f *Finder) Watch() *Watch { return &Watch{follower: f.proof.Follow()} }

func (w *Watch) Write(data []byte) (int, error) {
	if w.Match == nil {
		if offset, found := w.follower.Next(data); found {
			w.Match = &Match{offset}
		}
	}
	return len(data), nil
}
