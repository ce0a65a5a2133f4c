package findings

import (
	"iter"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	mdtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// markdown knows headings, code fences and paragraphs. It leaves out lists, quotes and inline
// markup, which nest, so that its time grows only with the length of the text.
var markdown = parser.NewParser(parser.WithBlockParsers(
	util.Prioritized(parser.NewATXHeadingParser(), 1),
	util.Prioritized(parser.NewFencedCodeBlockParser(), 2),
	util.Prioritized(parser.NewParagraphParser(), 3),
))

// A hashLine is a line of Markdown that starts with "#".
type hashLine struct {
	text string
	// start and end are offsets in the document; end is past the newline.
	start, end int
	// heading is false for a line that only looks like one, as within a code fence.
	heading bool
}

const (
	// maxMarks bounds the headings and code fences of a report that is split into findings.
	maxMarks = 2_000_000
	// The parser's tree is far larger than its input, so it gets about batchBytes at a
	// time, and at most lineBytes of a line.
	batchBytes = 16 << 10
	lineBytes  = 256
)

func tooManyMarks(body string) bool {
	return strings.Count(body, "\n#")+strings.Count(body, "```")+strings.Count(body, "~~~") > maxMarks
}

// hashLines yields the lines that start with "#". Only they and the code fences decide
// what is a heading, so the parser is given no others.
func hashLines(body string) iter.Seq[hashLine] {
	return func(yield func(hashLine) bool) {
		var batch markBatch
		end := 0
		for line := range strings.Lines(body) {
			end += len(line)
			batch.add(line, end)
			if len(batch.source) < batchBytes && end < len(body) {
				continue
			}
			for _, line := range batch.parse() {
				if !yield(line) {
					return
				}
			}
		}
	}
}

// A markBatch collects lines for the parser.
type markBatch struct {
	source []byte
	lines  []hashLine
	// offsets says where each of lines is in source.
	offsets []int
}

func (b *markBatch) add(line string, end int) {
	trimmed := strings.TrimSpace(line)
	if line[0] == '#' {
		b.lines = append(b.lines, hashLine{text: trimmed, start: end - len(line), end: end})
		b.offsets = append(b.offsets, len(b.source))
	} else if !strings.HasPrefix(trimmed, "```") && !strings.HasPrefix(trimmed, "~~~") {
		return
	}
	b.source = append(b.source, trimmed[:min(len(trimmed), lineBytes)]...)
	b.source = append(b.source, '\n')
}

// parse returns the batch's lines and starts the next batch, with any fence that is still open.
func (b *markBatch) parse() []hashLine {
	// One more heading ends the document, unless an open fence swallows it.
	document := markdown.Parse(mdtext.NewReader(append(b.source, "#\n"...)))
	next := 0
	for node := document.FirstChild(); node != nil; node = node.NextSibling() {
		for ; next < len(b.lines) && b.offsets[next] <= node.Pos(); next++ {
			b.lines[next].heading = b.offsets[next] == node.Pos() && node.Kind() == ast.KindHeading
		}
	}
	lines, open := b.lines, ""
	if last := document.LastChild(); last.Kind() == ast.KindFencedCodeBlock {
		open, _, _ = strings.Cut(string(b.source[last.Pos():]), "\n")
	}
	*b = markBatch{source: append(b.source[:0], open+"\n"...)}
	return lines
}
