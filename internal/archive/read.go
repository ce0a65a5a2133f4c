package archive

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"
)

// These bound the memory that one archive can ask for.
const (
	maxZstdWindow   = 8 << 20
	maxZipDirectory = 2 << 20
)

// A source is a stream that may be an archive.
type source struct {
	// format is empty if it is none, or is not to be opened.
	format Format
	// rest is what members has not read. For anything but an archive, that is all of it.
	rest  *bufio.Reader
	zip   *zip.Reader
	close func()
}

// open looks at a stream that is inside depth archives.
func open(r io.Reader, depth int) (*source, error) {
	s := &source{rest: bufio.NewReader(r), close: func() {}}
	if depth < MaxDepth {
		s.format = Detect(s.rest)
	}
	if s.format != Zip {
		return s, nil
	}
	whole, release, err := Seekable(s.rest, r)
	if err != nil {
		return nil, err
	}
	s.close = release
	directory := &limitedAt{whole, maxZipDirectory}
	s.zip, err = zip.NewReader(directory, whole.Size())
	directory.left = 1 << 62
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		s.format, s.rest = "", bufio.NewReader(whole)
		return s, nil
	}
	s.rest = bufio.NewReader(bytes.NewReader(afterZip(whole)))
	return s, nil
}

// afterZip returns what follows a zip's last record: its comment, and anything appended.
func afterZip(whole *io.SectionReader) []byte {
	const searched, recordSize = 65 << 10, 22 // as far back as package zip looks for it
	end, _ := io.ReadAll(io.NewSectionReader(whole, max(0, whole.Size()-searched), searched))
	return end[min(len(end), bytes.LastIndex(end, []byte("PK\x05\x06"))+recordSize):]
}

type limitedAt struct {
	io.ReaderAt
	left int64
}

func (l *limitedAt) ReadAt(p []byte, offset int64) (int, error) {
	l.left -= int64(len(p))
	if l.left < 0 {
		return 0, errors.New("the zip's directory is too large")
	}
	return l.ReaderAt.ReadAt(p, offset)
}

// members visits the archive's own members, and returns only visit's errors.
// A tar header describes the members of every format.
func (s *source) members(budget *Budget, visit func(*tar.Header, io.Reader) error) error {
	var failure error
	next := func(header *tar.Header, content io.Reader) bool {
		if budget.spent() {
			return false
		}
		budget.members--
		failure = visit(header, &metered{content: content, budget: budget})
		return failure == nil
	}
	switch s.format {
	case Gzip:
		if r, err := gzip.NewReader(s.rest); err == nil {
			next(&tar.Header{Name: r.Name}, gzipStreams{r, s.rest})
		}
	case Bzip2:
		next(&tar.Header{}, bzip2.NewReader(s.rest))
	case Zstd:
		r, err := zstd.NewReader(s.rest, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return err
		}
		defer r.Close()
		next(&tar.Header{}, r)
	case Tar:
		r := tar.NewReader(s.rest)
		for !budget.spent() {
			header, _ := r.Next()
			if header == nil || !next(header, r) {
				break
			}
		}
	case Zip:
		for _, file := range s.zip.File {
			content, err := file.Open()
			if err != nil {
				continue
			}
			more := next(&tar.Header{Name: file.Name, ModTime: file.Modified}, content)
			content.Close()
			// Members can share their compressed bytes, so reading those has a cost too.
			budget.Bytes -= int64(min(file.CompressedSize64, MaxBytes))
			if !more {
				break
			}
		}
	}
	return failure
}

// gzipStreams reads gzip streams in a row. Unlike gzip.Reader, it leaves whatever else follows them unread.
type gzipStreams struct {
	gzip   *gzip.Reader
	source *bufio.Reader
}

func (g gzipStreams) Read(p []byte) (int, error) {
	g.gzip.Multistream(false)
	for {
		n, err := g.gzip.Read(p)
		if !errors.Is(err, io.EOF) || Detect(g.source) != Gzip {
			return n, err
		}
		err = g.gzip.Reset(g.source)
		g.gzip.Multistream(false)
		if n > 0 || err != nil {
			return n, err
		}
	}
}
