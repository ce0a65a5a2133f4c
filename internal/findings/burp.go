package findings

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

func (d *draft) readBurp(in *bufio.Reader) error {
	// Without base64, Burp declares XML 1.1 and copies raw bytes into the file.
	// The decoder refuses both, so neither reaches it.
	if head, _ := in.Peek(256); bytes.Contains(head, []byte("<?xml")) {
		_, _ = in.Discard(bytes.Index(head, []byte("?>")) + len("?>"))
	}
	decoder := xml.NewDecoder(bufio.NewReaderSize(transform.NewReader(in, runes.Map(xmlRune)), headSize))
	err := d.burpIssues(decoder)
	syntax, isSyntax := errors.AsType[*xml.SyntaxError](err)
	switch {
	case errors.Is(err, io.EOF) && d.Format != "": // The whole file was read.
	case errors.Is(err, io.EOF), isSyntax && strings.HasPrefix(syntax.Msg, "unexpected EOF"):
		d.Format, d.Cut = FormatBurp, true
	case isSyntax:
		return fmt.Errorf("line %d: not valid XML (%s): "+
			"export the report again, with base64 requests and responses", syntax.Line, clip(syntax.Msg, 200))
	default:
		return err
	}
	return nil
}

func xmlRune(r rune) rune {
	if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF {
		return unicode.ReplacementChar
	}
	return r
}

// burpIssues reads until an error, which is io.EOF at the end of the file.
func (d *draft) burpIssues(decoder *xml.Decoder) error {
	var (
		issue   burpIssue
		content []byte
		encoded bool
		depth   int
	)
	for {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			depth++
			if depth > maxDepth {
				return errTooDeep
			}
			if name := token.Name.Local; depth == 1 && name != "issues" || depth == 2 && name != "issue" {
				return fmt.Errorf("it is XML with the element <%s>, and only Burp's XML is read: "+
					"export the report as JSON or SARIF", clip(name, 40))
			}
			d.Format, content = FormatBurp, content[:0]
			encoded = slices.Contains(token.Attr, xml.Attr{Name: xml.Name{Local: "base64"}, Value: "true"})
		case xml.CharData:
			content = append(content, token...)
		case xml.EndElement:
			depth--
			if depth > 1 {
				issue.take(token.Name.Local, depth == 2, content, encoded)
			} else if depth == 1 {
				if err := issue.addTo(d, decoder.InputOffset()); err != nil {
					return err
				}
				issue = burpIssue{}
			}
			content = content[:0]
		}
	}
}

type burpIssue struct {
	Finding
	host, path, location         string
	details, requests, responses []string
	other                        []string
	falsePositive                bool
}

// take stores the text of an element, which is a direct child of the issue or lies deeper.
func (b *burpIssue) take(name string, direct bool, content []byte, encoded bool) {
	value := func() string {
		if encoded {
			return fromBase64(string(content))
		}
		return string(content)
	}
	if !direct {
		switch name {
		case "request":
			b.requests = append(b.requests, value())
		case "response":
			b.responses = append(b.responses, value())
		case "issueDetailItem", "interactionType", "lookupHost":
			b.details = append(b.details, value())
		default:
			b.keep(name, value())
		}
		return
	}
	switch name {
	case "name":
		b.Title = value()
	case "type":
		b.Rule = value()
	case "host":
		b.host = value()
	case "path":
		b.path = value()
	case "location":
		b.location = value()
	case "severity":
		b.Severity, b.falsePositive = Severity(value()), bytes.EqualFold(content, []byte("False positive"))
	case "vulnerabilityClassifications":
		b.CWE = namedCWE(value())
		b.keep(name, withoutHTML(value()))
	case "issueDetail":
		b.Summary = withoutHTML(value())
	case "issueBackground":
		b.Report = withoutHTML(value())
	case "remediationDetail", "remediationBackground", "references":
		b.keep(name, withoutHTML(value()))
	default:
		b.keep(name, value())
	}
}

// keep stores the text of an element that has no field of its own.
func (b *burpIssue) keep(name, value string) {
	value = strings.TrimSpace(value)
	if value != "" && !isBookkeeping(member{key: fold(name), value: value}) {
		b.other = append(b.other, labelled(name, value))
	}
}

func (b *burpIssue) addTo(d *draft, offset int64) error {
	if b.falsePositive {
		return nil
	}
	f := b.Finding
	// The display form of the location is the path, then the parameter in brackets.
	if !strings.HasPrefix(b.location, b.path) {
		b.keep("location", b.location)
		b.location = ""
	}
	f.Class, f.Location = f.Title, b.host+cmp.Or(b.location, b.path)
	f.Proof, f.Other = join("\n", b.details...), join("\n", b.other...)
	f.Request, f.Response = paragraphs(b.requests...), paragraphs(b.responses...)
	return d.add(f, offset)
}

// withoutHTML turns Burp's prose into text. Payloads in it are escaped, so they survive.
func withoutHTML(markup string) string {
	var out strings.Builder
	out.Grow(len(markup))
	for {
		before, rest, _ := strings.Cut(markup, "<")
		tag, after, closed := strings.Cut(rest, ">")
		if !closed {
			out.WriteString(markup)
			return strings.TrimSpace(html.UnescapeString(out.String()))
		}
		out.WriteString(before)
		switch strings.ToLower(strings.Trim(tag, "/ ")) {
		case "p", "br", "li", "tr":
			out.WriteByte('\n')
		case "td":
			out.WriteByte(' ')
		}
		markup = after
	}
}
