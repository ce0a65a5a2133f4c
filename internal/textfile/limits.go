package textfile

import (
	"fmt"
	"strings"
)

const (
	// MaxSize bounds a file that is read whole, in bytes.
	MaxSize = 8 << 20
	// maxDepth bounds how deeply lists and mappings may nest.
	maxDepth = 100
	// maxKey bounds a key, in bytes. Decoders copy a key once for each value under it.
	maxKey = 1024
	// maxMessage bounds the text of an error, in bytes.
	maxMessage = 2000
)

// A Size measures what files hold. A few bytes of aliases can stand for gigabytes,
// so an alias counts as all that it stands for.
type Size struct {
	// Values counts texts, lists and mappings, but not keys.
	Values int
	// Bytes counts the bytes of texts and keys.
	Bytes int
}

// usualLimit applies to a file whose reader names no other limit.
var usualLimit = Size{Values: 100_000, Bytes: MaxSize}

// A Budget adds up the Size of what has been read, from one file or several.
type Budget struct {
	Limit, Spent Size
}

// Spend adds to what was read. Once that is over the limit, every call fails.
func (b *Budget) Spend(size Size) error {
	b.Spent.Values += size.Values
	b.Spent.Bytes += size.Bytes
	const remedy = "counting each repeated use: shorten it, or check that it is the right file"
	switch {
	case b.Spent.Values > b.Limit.Values:
		return fmt.Errorf("is over the limit of %d values, %s", b.Limit.Values, remedy)
	case b.Spent.Bytes > b.Limit.Bytes:
		return fmt.Errorf("is over the limit of %d MiB of text, %s", b.Limit.Bytes>>20, remedy)
	}
	return nil
}

func (b *Budget) spendKey(key string) error {
	if len(key) > maxKey {
		return fmt.Errorf("the key %.40q is over the limit of %d bytes: shorten it", key, maxKey)
	}
	return b.Spend(Size{Bytes: len(key)})
}

// Brief cuts the middle out of a long error, such as one that quotes a huge value.
// The start names the file, and the end gives the remedy.
func Brief(err error) error {
	if err == nil {
		return nil
	}
	text := err.Error()
	if len(text) <= maxMessage {
		return err
	}
	const kept = maxMessage/2 - 10
	return briefError{strings.ToValidUTF8(text[:kept]+" [...] "+text[len(text)-kept:], ""), err}
}

type briefError struct {
	text string
	err  error
}

func (e briefError) Error() string { return e.text }
func (e briefError) Unwrap() error { return e.err }
