package corpus

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// maxMarkdown bounds a file that is split into sections, in bytes.
const maxMarkdown = 1 << 20

var indentedFence = regexp.MustCompile("(?m)^([ \t]+)((?:```|~~~).*)$")

// A section is what stands under one "# " heading of a Markdown file.
type section struct {
	text   string
	blocks []codeBlock
}

// A codeBlock is a fenced block, with its code as it was typed.
type codeBlock struct {
	language, code string
	closed         bool
}

// sections splits Markdown at its "# " headings, which it gives in lower case.
func sections(markdown string) map[string]section {
	// Only these blocks are parsed. An HTML block would swallow a heading that
	// follows it closely, and with it would show text that must be withheld.
	blocks := parser.NewParser(parser.WithBlockParsers(
		util.Prioritized(parser.NewCodeBlockParser(), 1),
		util.Prioritized(parser.NewATXHeadingParser(), 2),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 3),
		util.Prioritized(parser.NewParagraphParser(), 4),
	))
	source := []byte(markdown)
	// To Markdown, a fence that is indented by four spaces is no fence, and the block
	// that it was meant to close would swallow the sections that must be withheld. So
	// the parser reads a copy in which that indentation has moved to the end of its line.
	parsed := indentedFence.ReplaceAll(source, []byte("$2$1"))
	found := map[string]section{}
	var current section
	heading, start := "", 0
	for node := blocks.Parse(text.NewReader(parsed)).FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.FencedCodeBlock:
			current.blocks = append(current.blocks, readBlock(node, source, parsed))
		case *ast.Heading:
			at := lineStart(source, node.Pos())
			line, _, _ := strings.Cut(markdown[at:], "\n")
			if !strings.HasPrefix(line, "# ") {
				continue
			}
			current.text = strings.TrimSpace(markdown[start:at])
			found[heading] = current
			current = section{}
			heading, start = strings.ToLower(strings.Trim(line, "#: \t")), at+len(line)
		}
	}
	current.text = strings.TrimSpace(markdown[start:])
	found[heading] = current
	return found
}

func readBlock(node *ast.FencedCodeBlock, source, parsed []byte) codeBlock {
	block := codeBlock{language: string(node.Language(parsed))}
	if lines := node.Lines(); lines.Len() > 0 {
		end := lines.At(lines.Len() - 1).Stop
		block.code = string(source[lineStart(source, lines.At(0).Start):end])
		// Without a closing fence, a block runs to the end of the file.
		block.closed = end < len(source)
	}
	return block
}

func lineStart(source []byte, at int) int {
	return bytes.LastIndexByte(source[:min(at, len(source))], '\n') + 1
}
