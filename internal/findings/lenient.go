package findings

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A text is a string in a struct that takes any JSON value, as stream.text does.
type text string

func (t *text) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := stream{decoder}.text()
	*t = text(value)
	return err
}

// A firstOf takes the first element of a list, and keeps the rest as a JSON list's elements.
type firstOf[T any] struct {
	value T
	later []byte
}

// other returns the later elements as the text of Finding.Other.
func (f *firstOf[T]) other(name string) string {
	if f.later == nil {
		return ""
	}
	lines, _, _ := newStream(strings.NewReader("[" + string(f.later[1:]) + "]")).nested(name)
	return lines
}

func (f *firstOf[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	s, taken := stream{decoder}, false
	return s.each(func() error {
		if taken {
			value, err := s.ReadValue()
			f.later = append(append(f.later, ','), value...)
			return err
		}
		taken = true
		return s.decode(&f.value)
	})
}

// A listOf is a list in a struct, with a limit on its length.
type listOf[T any] []T

var errLongList = fmt.Errorf("a list has more than the limit of %d elements: check that it is the right file",
	maxElements)

func (l *listOf[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	s := stream{decoder}
	return s.each(func() error {
		if len(*l) == maxElements {
			return errLongList
		}
		var zero T
		*l = append(*l, zero)
		return s.decode(&(*l)[len(*l)-1])
	})
}

// wholeNumber reads an index, a line or a rank, written as 4 or as 4.0. It is -1 for anything else.
func wholeNumber(number text) int32 {
	if number == "" {
		return -1
	}
	n, err := strconv.ParseFloat(string(number), 64)
	if err != nil || n < 0 || n > math.MaxInt32 || n != math.Trunc(n) {
		return -1
	}
	return int32(n)
}
