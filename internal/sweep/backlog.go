package sweep

import "flagrant/internal/results"

// A pair is one challenge in one round, with all of its scanners.
type pair struct {
	challenge string
	round     int
}

func pairOf(key results.Key) pair { return pair{key.Challenge, key.Replicate} }

// A backlog holds the trials that wait to start. No operation on it costs more
// in a large run than in a small one.
type backlog struct {
	// rounds is indexed by replicate; those before first are empty.
	rounds [][]results.Key
	first  int
	// begun holds the pairs in which a scan has begun. A limit lets them finish.
	begun map[pair]bool
	// shelved holds the trials that a limit has passed over.
	shelved map[pair][]results.Key
}

func newBacklog(rounds int, keys []results.Key) backlog {
	b := backlog{
		rounds: make([][]results.Key, rounds+1), begun: map[pair]bool{}, shelved: map[pair][]results.Key{},
	}
	for _, key := range keys {
		b.add(key)
	}
	return b
}

// add puts a trial at the end of its round. A fault that affects every trial
// then stops the run before it has used up anyone's retries.
func (b *backlog) add(key results.Key) {
	b.rounds[key.Replicate] = append(b.rounds[key.Replicate], key)
	b.first = min(b.first, key.Replicate)
}

// holds reports whether a trial waits in this round or an earlier one.
func (b *backlog) holds(round int) bool {
	for b.first <= round && len(b.rounds[b.first]) == 0 {
		b.first++
	}
	return b.first <= round
}

// take returns the next trial up to a round or, past a limit, the next whose pair has begun.
func (b *backlog) take(round int, limited bool) (results.Key, bool) {
	for b.holds(round) {
		key := b.rounds[b.first][0]
		b.rounds[b.first] = b.rounds[b.first][1:]
		if !limited || b.begun[pairOf(key)] {
			return key, true
		}
		b.shelved[pairOf(key)] = append(b.shelved[pairOf(key)], key)
	}
	return results.Key{}, false
}

// begin notes a trial's scan, which may have begun just as its partners were shelved.
func (b *backlog) begin(key results.Key) {
	p := pairOf(key)
	b.begun[p] = true
	for _, partner := range b.shelved[p] {
		b.add(partner)
	}
	delete(b.shelved, p)
}
