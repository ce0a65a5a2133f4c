// Package archive reads and rewrites gzip, bzip2, zstd, tar and zip files that
// nobody vouches for. It knows them by their first bytes, reads a damaged one
// as far as it goes, and stops quietly at its limits.
package archive

import (
	"archive/tar"
	"bufio"
	"bytes"
	"io"
	"os"
	"path"
	"slices"
)

// The limits on one file. Bytes are counted at every level, so those of a .tar.gz count twice.
const (
	// MaxDepth is how many archives may lie one inside another. A .tar.gz is two.
	MaxDepth   = 4
	MaxMembers = 10_000
	MaxBytes   = 1 << 30
	// maxRatio bounds the bytes by the file's size, so that many small bombs cost
	// no more than one large one. It is over twice the most that gzip can expand.
	maxRatio = 2500
	minBytes = 1 << 20
)

// A Format is a kind of archive.
type Format string

// The formats that are read.
const (
	Gzip  Format = "gzip"
	Bzip2 Format = "bzip2"
	Zstd  Format = "zstd"
	Tar   Format = "tar"
	Zip   Format = "zip"
)

// Detect returns the format of what a reader holds, or nothing, without consuming any of it.
func Detect(r *bufio.Reader) Format {
	head, _ := r.Peek(512)
	has := func(at int, magic string) bool { return len(head) > at && bytes.HasPrefix(head[at:], []byte(magic)) }
	switch {
	case has(0, "\x1f\x8b\x08"):
		return Gzip
	case has(0, "BZh") && has(4, "1AY&SY"):
		return Bzip2
	case has(0, "\x28\xb5\x2f\xfd"):
		return Zstd
	case has(0, "PK\x03\x04"):
		return Zip
	case has(257, "ustar\x00") || has(257, "ustar  \x00"):
		return Tar
	}
	return ""
}

// A Budget is what may still be unpacked.
type Budget struct {
	Bytes   int64
	members int
}

// NewBudget returns the budget of a file of some size.
func NewBudget(size int64) *Budget {
	return &Budget{Bytes: min(max(min(size, MaxBytes)*maxRatio, minBytes), MaxBytes), members: MaxMembers}
}

func (b *Budget) spent() bool { return b.Bytes <= 0 || b.members <= 0 }

// A metered reader ends when the budget does, or where its content is damaged.
type metered struct {
	content io.Reader
	budget  *Budget
	ended   bool
}

func (m *metered) Read(p []byte) (int, error) {
	if m.ended || m.budget.Bytes <= 0 {
		return 0, io.EOF
	}
	n, err := m.content.Read(p[:min(int64(len(p)), m.budget.Bytes)])
	m.budget.Bytes -= int64(n)
	m.ended = err != nil
	return n, nil
}

// A Member is a file inside one or more archives.
type Member struct {
	// Formats are those of the archives around it, outermost first.
	Formats []Format
	// Path joins its name to theirs. It is empty in a compressed stream that has no name.
	Path    string
	Content io.Reader
}

// Walk visits the members of an archive, and of the archives among them. Bytes that
// follow an archive's end are one more member. An error is visit's, or this machine's.
func Walk(file io.Reader, budget *Budget, visit func(Member) error) error {
	return walk(Member{Content: file}, budget, visit)
}

func walk(m Member, budget *Budget, visit func(Member) error) error {
	source, err := open(m.Content, len(m.Formats))
	if err != nil {
		return err
	}
	defer source.close()
	if source.format != "" {
		err := source.members(budget, func(header *tar.Header, content io.Reader) error {
			formats := append(slices.Clone(m.Formats), source.format)
			return walk(Member{formats, path.Join(m.Path, header.Name), content}, budget, visit)
		})
		if err != nil {
			return err
		}
	}
	m.Content = source.rest
	return visit(m)
}

// A spool is a nameless temporary file, for content that must be read twice or out of order.
type spool struct {
	*os.File
	size int64
}

func newSpool(fill func(io.Writer) error) (spool, error) {
	file, err := os.CreateTemp("", "flagrant-archive-")
	if err != nil {
		return spool{}, err
	}
	_ = os.Remove(file.Name())
	var size int64
	err = fill(file)
	if err == nil {
		size, err = file.Seek(0, io.SeekCurrent)
	}
	if err != nil {
		file.Close()
		return spool{}, err
	}
	return spool{file, size}, nil
}

// Seekable returns the rest of a stream in a form that can be read many times.
// original is the reader that buffered reads from: a file is used as it is, and
// anything else is copied to a temporary one, which release removes.
func Seekable(buffered *bufio.Reader, original io.Reader) (content *io.SectionReader, release func(), err error) {
	type randomAccess interface {
		io.ReaderAt
		io.Seeker
	}
	if file, ok := original.(randomAccess); ok {
		// A pipe is an os.File too, but fails to seek.
		if at, err := file.Seek(0, io.SeekCurrent); err == nil {
			start := at - int64(buffered.Buffered())
			end, err := file.Seek(0, io.SeekEnd)
			return io.NewSectionReader(file, start, end-start), func() {}, err
		}
	}
	copied, err := newSpool(func(w io.Writer) error {
		_, err := io.Copy(w, buffered)
		return err
	})
	return io.NewSectionReader(copied, 0, copied.size), func() { copied.Close() }, err
}
