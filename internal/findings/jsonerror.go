package findings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"flagrant/internal/textfile"
)

const shapeRemedy = `write a list of findings, each with a "title" and a "summary", ` +
	`or see docs/findings.md for the other formats`

func unknownShape(rec record) error {
	return fmt.Errorf("it is JSON of an unknown shape, an object with %s: %s", describeKeys(rec), shapeRemedy)
}

func describeKeys(rec record) string {
	if len(rec.members) == 0 {
		return "no keys of a finding"
	}
	var keys []string
	for _, m := range rec.members[:min(len(rec.members), 6)] {
		keys = append(keys, clip(m.key, 40))
	}
	return "the keys " + strings.Join(keys, ", ")
}

// An offsetError is an error at a byte of the decoded text.
type offsetError struct {
	offset int64
	error
}

// explain rewords the decoder's errors, which speak of Go's types, and places them.
func (s stream) explain(err error) error {
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if s.StackDepth() >= maxDepth {
			return offsetError{e.ByteOffset, errTooDeep}
		}
		err = fmt.Errorf("not valid JSON (%w): fix the syntax there; JSON has no comments or trailing commas", e.Err)
		return offsetError{e.ByteOffset, err}
	}
	if errors.Is(err, errLongList) {
		err = errLongList
	} else if e, ok := errors.AsType[*json.SemanticError](err); ok {
		err = fmt.Errorf("the value at %s is not of the type that this format has there: export the report again",
			clip(string(e.JSONPointer), 200))
	}
	return offsetError{s.InputOffset(), err}
}

// atLine adds the line number to an offsetError, by reading the file again.
func atLine(err error, file *io.SectionReader, skipped int64) error {
	e, ok := errors.AsType[offsetError](err)
	if !ok {
		return err
	}
	var breaks lineCounter
	_, _ = io.CopyN(&breaks, textfile.NewReader(io.NewSectionReader(file, 0, file.Size())), skipped+e.offset)
	return fmt.Errorf("line %d: %w", breaks+1, e.error)
}

type lineCounter int

func (c *lineCounter) Write(p []byte) (int, error) {
	*c += lineCounter(bytes.Count(p, []byte("\n")))
	return len(p), nil
}
