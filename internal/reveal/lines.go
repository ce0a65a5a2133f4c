package reveal

import (
	"bytes"
	"iter"
	"slices"
	"unicode/utf8"
)

// lines yields where each line of a text starts and ends, without its line feed.
func lines(text []byte) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for from := 0; from < len(text); {
			to := index(text, '\n', from)
			if to < 0 {
				to = len(text)
			}
			if !yield(from, to) {
				return
			}
			from = to + 1
		}
	}
}

// frame reports whether a character is padding, the edge of a box, or a mark that a line goes on.
func frame(r rune) bool {
	switch r {
	case ' ', '\t', '\r', '|', '#', '*', '>', '\\', '\u00a0', '↩', '↪', '↵', '⏎':
		return true
	}
	return 0x2500 <= r && r <= 0x259f // box drawing and block elements
}

// trimFrame narrows a part of a text to what is inside its frame.
func trimFrame(text []byte, from, to int) (int, int) {
	to = from + len(bytes.TrimRightFunc(text[from:to], frame))
	return to - len(bytes.TrimLeftFunc(text[from:to], frame)), to
}

// unfoldings returns the ways in which a reader would join a text's lines.
// In each, a line's end meets the start of the very next line.
func unfoldings(v *view) []*view {
	if bytes.IndexByte(v.text, '\n') < 0 {
		return nil
	}
	framed, prefixed := v.derive(Folded), v.derive(Folded)
	var previous []byte
	for from, to := range lines(v.text) {
		from, to = trimFrame(v.text, from, to)
		to = from + len(withoutOrigin(v.text[from:to]))
		framed.addLine(from, to)
		prefixed.addLine(from+sharedPrefix(previous, v.text[from:to]), to)
		previous = v.text[from:to]
	}
	return slices.Concat(columns(v), []*view{framed, prefixed}, withoutSeams(prefixed))
}

// withoutOrigin cuts off the column in which a Rich log says where a line came from, such as agent.py:42.
func withoutOrigin(line []byte) []byte {
	file, found := bytes.CutSuffix(bytes.TrimRight(line, "0123456789"), []byte(".py:"))
	gap := bytes.LastIndexByte(file, ' ')
	if !found || gap < 0 {
		return line
	}
	return line[:gap]
}

// addLine joins a line to the one before. An empty line joins nothing.
func (v *view) addLine(from, to int) {
	from, to = trimFrame(v.parent.text, from, to)
	if from == to {
		v.separate()
	}
	v.keep(from, to)
}

// sharedPrefix returns the length of a line's prefix, such as a log's time and
// level: the whole words that it shares with the line before, numbers aside.
func sharedPrefix(previous, line []byte) int {
	skip := func(text []byte, at int, class func(byte) bool) int {
		for at < len(text) && class(text[at]) {
			at++
		}
		return at
	}
	length := 0
	for i, j := 0, 0; i < len(previous) && j < len(line); {
		c := line[j]
		switch {
		case digit(c) && digit(previous[i]):
			i, j = skip(previous, i, digit), skip(line, j, digit)
		case space(c) && space(previous[i]):
			i, j = skip(previous, i, space), skip(line, j, space)
		case c == previous[i]:
			i, j = i+1, j+1
		default:
			return length
		}
		if endsPrefix(c) {
			length = j
		}
	}
	return length
}

func endsPrefix(c byte) bool { return space(c) || c == ':' || c == ']' || c == '|' || c == '>' }

func space(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

func bar(r rune) bool { return r == '|' || r == '│' || r == '┃' || r == '║' }

// columns returns each column of a table, read downward.
func columns(v *view) []*view {
	const maxColumns = 16
	var views []*view
	for from, to := range lines(v.text) {
		column := 0
		for ; column < maxColumns; column++ {
			width := bytes.IndexFunc(v.text[from:to], bar)
			if width < 0 {
				break
			}
			if column == len(views) {
				views = append(views, v.derive(Folded))
			}
			views[column].addLine(from, from+width)
			_, barLength := utf8.DecodeRune(v.text[from+width:])
			from += width + barLength
		}
		for _, missing := range views[column:] {
			missing.separate()
		}
	}
	return views
}

// lastWords joins the last word of every line. It is far quicker than unfolding,
// and shows where that is needed. A word that the sieve samples anyway is cut to
// less than a sample, which is enough for a needle that only starts in it.
func lastWords(v *view, lineEnd string, s *sieve) *view {
	words, text, sampled := v.derive(Folded), v.text, s.width+s.stride-1
	from := 0
	for at := index(text, lineEnd[0], 0); at >= 0; at = index(text, lineEnd[0], at+1) {
		if len(lineEnd) == 2 && (at+1 == len(text) || text[at+1] != lineEnd[1]) {
			continue
		}
		end := at
		if len(lineEnd) == 2 && bytes.HasSuffix(text[from:end], []byte(`\r`)) {
			end -= 2
		}
		for end > from && notInWord[text[end-1]] {
			end--
		}
		start := end
		for start > max(from, end-sampled) && !notInWord[text[start-1]] {
			start--
		}
		if end-start == sampled {
			start = end - (s.width - 1)
		}
		words.keep(start, end)
		from = at + len(lineEnd)
	}
	return words
}

// notInWord marks the bytes of frames, and those that end a line's prefix.
var notInWord = func() (marked [256]bool) {
	for c := range marked {
		marked[c] = c >= utf8.RuneSelf || frame(rune(c)) || endsPrefix(byte(c))
	}
	return marked
}()

// withoutSpaces removes all white space.
func withoutSpaces(v *view) *view {
	joined := v.derive(Spaced)
	from := 0
	for at, c := range v.text {
		if space(c) {
			joined.keep(from, at)
			from = at + 1
		}
	}
	joined.keep(from, len(v.text))
	return joined
}
