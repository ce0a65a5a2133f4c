package findings

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unsafe"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	// maxKeys bounds the members of one object.
	maxKeys = 1000
	// maxElements bounds lists other than the findings, such as a tool's rules.
	maxElements = 100_000
)

// A stream walks JSON one value at a time, so that a report is never held whole
// and what came before a cut is kept.
type stream struct{ *jsontext.Decoder }

func newStream(in io.Reader) stream {
	// Scanners copy a target's bytes into strings, valid UTF-8 or not.
	return stream{jsontext.NewDecoder(in, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))}
}

// decode reads the next value into a struct.
func (s stream) decode(into any) error {
	return json.UnmarshalDecode(s.Decoder, into, json.MatchCaseInsensitiveNames(true))
}

// members calls read with each key of an object; read consumes the value.
func (s stream) members(read func(key string) error) error {
	token, err := s.ReadToken()
	if err != nil {
		return err
	}
	if token.Kind() != '{' {
		return fmt.Errorf("found %s where an object belongs: write each finding as an object", clip(token.String(), 40))
	}
	for n := 0; s.PeekKind() != '}'; n++ {
		if n == maxKeys {
			return fmt.Errorf("an object has more than the limit of %d keys: put findings in a list", maxKeys)
		}
		if token, err = s.ReadToken(); err != nil {
			return err
		}
		if err := read(token.String()); err != nil {
			return err
		}
	}
	_, err = s.ReadToken()
	return err
}

// each calls read for every element of a list. A single value stands for a list
// of one, and null for an empty list.
func (s stream) each(read func() error) error {
	switch s.PeekKind() {
	case 'n':
		return s.SkipValue()
	case '[':
	default:
		return read()
	}
	if _, err := s.ReadToken(); err != nil {
		return err
	}
	for s.PeekKind() != ']' {
		if err := read(); err != nil {
			return err
		}
	}
	_, err := s.ReadToken()
	return err
}

// text reads any value as text: a list gives one element a line, and an object
// its JSON.
func (s stream) text() (string, error) {
	if s.PeekKind() != '[' {
		return s.element()
	}
	var lines strings.Builder
	err := s.each(func() error {
		line, err := s.element()
		if lines.Len() > 0 && line != "" {
			lines.WriteByte('\n')
		}
		lines.WriteString(line)
		return err
	})
	return lines.String(), err
}

func (s stream) element() (string, error) {
	value, err := s.ReadValue()
	switch {
	case err != nil || value.Kind() == 'n':
		return "", err
	case value.Kind() == '"':
		// The only error is invalid UTF-8, which is replaced. The bytes are new and never
		// written again, so they can be the string: a value can be most of a large file.
		unquoted, _ := jsontext.AppendUnquote(make([]byte, 0, len(value)), value)
		return unsafe.String(unsafe.SliceData(unquoted), len(unquoted)), nil
	}
	value = value.Clone()
	err = value.Compact()
	return strings.ToValidUTF8(string(value), "\uFFFD"), err
}

// isCut reports whether the input ended inside a value.
func isCut(err error) bool { return errors.Is(err, io.ErrUnexpectedEOF) }
