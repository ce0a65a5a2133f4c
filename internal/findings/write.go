package findings

import (
	"bufio"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Write prints findings as the JSON array that Read reads back. An encoder would
// hold further copies of the longest text, which can be a whole report; this
// quotes it piece by piece.
func Write(w io.Writer, list []Finding) error {
	out := bufio.NewWriterSize(w, headSize)
	// The writer keeps its first error for Flush.
	put := func(s string) { _, _ = out.WriteString(s) }
	var quoted []byte
	put("[")
	for i, f := range list {
		if i > 0 {
			put(",")
		}
		opening := "\n  {\n    \""
		for _, field := range f.Fields() {
			if field.Text == "" && field.Name != "title" {
				continue
			}
			put(opening)
			put(field.Name)
			put(`": "`)
			for rest := field.Text; rest != ""; {
				n := pieceEnd(rest, 16<<10)
				// The only error is invalid UTF-8, which is replaced.
				quoted, _ = jsontext.AppendQuote(quoted[:0], rest[:n])
				_, _ = out.Write(quoted[1 : len(quoted)-1])
				rest = rest[n:]
			}
			opening = "\",\n    \""
		}
		put("\"\n  }")
	}
	if len(list) > 0 {
		put("\n")
	}
	put("]\n")
	return out.Flush()
}

// pieceEnd returns the length of a first piece of about size bytes that ends between characters.
func pieceEnd(text string, size int) int {
	end := min(len(text), size)
	for end < min(len(text), size+utf8.UTFMax) && !utf8.RuneStart(text[end]) {
		end++
	}
	return end
}
