package findings

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

func (d *draft) readText(in io.Reader) error {
	body, err := wholeText(in, d.size)
	switch {
	case err != nil:
		return err
	case body == "":
		d.Format = FormatEmpty
		return nil
	case body == "null": // How Go writes a list to which nothing was added.
		d.Format = FormatJSON
		return nil
	case isJSON(body):
		return errors.New("it is JSON of an unknown shape: " + shapeRemedy)
	}
	if f, ok := strixMarkdown(body); ok {
		d.Format = FormatStrix
		return d.add(f, 0)
	}
	if starts := numberedHeadings(body); len(starts) > 0 {
		d.Format = FormatMarkdown
		return d.split(body, starts)
	}
	d.Format = FormatText
	return d.add(Finding{Title: strings.TrimLeft(headline(body), "# "), Report: body}, 0)
}

// wholeText returns valid UTF-8 with plain newlines, and holds only one copy of it.
func wholeText(in io.Reader, size int64) (string, error) {
	var out strings.Builder
	out.Grow(int(size))
	lines := bufio.NewReaderSize(unicode.UTF8.NewDecoder().Reader(in), headSize)
	for {
		line, err := lines.ReadSlice('\n')
		if bytes.HasSuffix(line, []byte("\r\n")) {
			line = append(line[:len(line)-2], '\n')
		}
		out.Write(line)
		if errors.Is(err, io.EOF) {
			return strings.TrimSpace(out.String()), nil
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return "", err
		}
	}
}

func isJSON(body string) bool {
	s := newStream(strings.NewReader(body))
	return s.SkipValue() == nil && s.InputOffset() == int64(len(body))
}
