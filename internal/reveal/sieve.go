package reveal

import (
	"encoding/binary"
	"iter"
	"regexp"
)

// A sieve tells quickly whether a word, which is a few bytes in either case, is part of any spelling.
type sieve struct {
	// width is a word's length, and stride the distance between samples. A
	// piece of width+stride-1 bytes is sure to hold a sample.
	width, stride int
	// mask keeps width bytes of eight.
	mask uint64
	// bits is a Bloom filter of the words.
	bits [1 << 12]uint64
	// last gives a word's last entry in all, counted from 1.
	last map[uint64]int32
	all  []place
}

// A place is where a word occurs in a spelling.
type place struct {
	spelling *spelling
	offset   int
	// previous is the same word's place before this one, counted from 1.
	previous int32
}

const (
	minWidth = 4
	// surePiece is the length of a piece that is always noticed.
	surePiece = 12
	// caseBits make the letters of a word lower case.
	caseBits = 0x2020202020202020
)

var alphanumerics = regexp.MustCompile(`[A-Za-z0-9]+`)

// shortestPiece returns the length of a piece of a text that can be counted on to
// stay whole. One break leaves half of it. Escapes leave a run of letters and digits.
func shortestPiece(text string) int {
	run := 0
	for _, word := range alphanumerics.FindAllString(text, -1) {
		run = max(run, len(word))
	}
	return max(minWidth, min(surePiece, run, (len(text)+1)/2))
}

func newSieve(needles []Needle) *sieve {
	piece := surePiece
	for _, needle := range needles {
		piece = min(piece, shortestPiece(needle.Text))
	}
	s := &sieve{width: min(piece, 8)}
	s.stride = piece - s.width + 1
	s.mask = ^uint64(0) >> (64 - 8*s.width)
	var all []*spelling
	for _, needle := range needles {
		if len(needle.Text) >= minWidth {
			all = append(all, spellings(needle)...)
		}
	}
	words := 0
	for _, spelled := range all {
		words += len(spelled.text)
	}
	s.all, s.last = make([]place, 0, words), make(map[uint64]int32, words/2)
	for _, spelled := range all {
		s.add(spelled)
	}
	return s
}

// add indexes a spelling. Where two match at one place, the one added last is found.
func (s *sieve) add(spelled *spelling) {
	for offset := 0; offset+s.width <= len(spelled.text); offset++ {
		word := s.word(spelled.text, offset)
		// A hint repeats short words such as \u00, and each place would cost time at every hit.
		if last := s.last[word]; spelled.hint && s.stride == 1 && last != 0 && s.all[last-1].spelling == spelled {
			continue
		}
		s.all = append(s.all, place{spelled, offset, s.last[word]})
		s.last[word] = int32(len(s.all))
		h := hash(word)
		s.bits[h>>52] |= 1<<(h>>46&63) | 1<<(h>>40&63)
	}
}

func hash(word uint64) uint64 { return word * 0x9E3779B97F4A7C15 }

func (s *sieve) word(text []byte, at int) uint64 {
	var padded [8]byte
	copy(padded[:], text[at:])
	return (binary.LittleEndian.Uint64(padded[:]) | caseBits) & s.mask
}

// next returns the first sample from an offset on that may be a known word, or -1.
// Nearly all of a search's time is spent here.
func (s *sieve) next(text []byte, at int) int {
	mask, stride, bits := s.mask, s.stride, &s.bits
	for ; at+8 <= len(text); at += stride {
		h := hash((binary.LittleEndian.Uint64(text[at:at+8]) | caseBits) & mask)
		if set := bits[h>>52]; set&(1<<(h>>46&63)) != 0 && set&(1<<(h>>40&63)) != 0 {
			return at
		}
	}
	if at+s.width <= len(text) {
		return at
	}
	return -1
}

// places yields the places in the spellings of the word at an offset.
func (s *sieve) places(text []byte, at int) iter.Seq[place] {
	return func(yield func(place) bool) {
		i := s.last[s.word(text, at)]
		for i != 0 && yield(s.all[i-1]) {
			i = s.all[i-1].previous
		}
	}
}

// agreement follows a spelling both ways from its word at an offset of a text. enough
// says that the two agree for longer than chance explains. wrong says that the text
// then goes on with another letter or digit, which no escape or break begins with.
func (p place) agreement(text []byte, at int) (enough, wrong bool) {
	spelled, start := p.spelling.text, at-p.offset
	same := func(i int) bool { return text[start+i]|0x20 == spelled[i]|0x20 }
	from, to := p.offset, p.offset
	for to < len(spelled) && start+to < len(text) && same(to) {
		to++
	}
	for from > 0 && start+from > 0 && same(from-1) {
		from--
	}
	// The last character is left out, since in base64 it depends on what follows.
	wrong = to < len(spelled)-1 && start+to < len(text) && alphanumeric(text[start+to])
	return to-from >= min(p.spelling.enough, len(spelled)), wrong
}

func alphanumeric(c byte) bool { return digit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' }

func digit(c byte) bool { return '0' <= c && c <= '9' }
