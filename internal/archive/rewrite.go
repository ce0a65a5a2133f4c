package archive

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"io"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// An Edit says how to change an archive's members.
type Edit struct {
	Name    func(string) string
	Content func(to io.Writer, from io.Reader) error
}

// Rewrite copies an archive with every member edited, at every depth. Members
// that cannot be read, or lie past the budget, are lost. Go cannot write bzip2,
// so that becomes gzip.
func Rewrite(to io.Writer, file io.Reader, budget *Budget, edit Edit) error {
	return rewriter{edit, budget}.rewrite(to, file, 0)
}

type rewriter struct {
	Edit
	budget *Budget
}

func (r rewriter) rewrite(to io.Writer, from io.Reader, depth int) error {
	source, err := open(from, depth)
	if err != nil {
		return err
	}
	defer source.close()
	switch source.format {
	case Gzip, Bzip2, Zstd:
		err = r.compressed(to, source, depth+1)
	case Tar:
		err = r.tar(to, source, depth+1)
	case Zip:
		err = r.zip(to, source, depth+1)
	}
	if err != nil {
		return err
	}
	return r.Content(to, source.rest)
}

func (r rewriter) compressed(to io.Writer, source *source, depth int) error {
	return source.members(r.budget, func(header *tar.Header, content io.Reader) error {
		if source.format == Zstd {
			w, err := zstd.NewWriter(to, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
			if err != nil {
				return err
			}
			return errors.Join(r.rewrite(w, content, depth), w.Close())
		}
		w := gzip.NewWriter(to)
		w.Name = r.Name(header.Name)
		return errors.Join(r.rewrite(w, content, depth), w.Close())
	})
}

func (r rewriter) tar(to io.Writer, source *source, depth int) error {
	w := tar.NewWriter(to)
	err := source.members(r.budget, func(header *tar.Header, content io.Reader) error {
		// A header comes first and holds the size, which editing changes.
		edited, err := newSpool(func(w io.Writer) error { return r.rewrite(w, content, depth) })
		if err != nil {
			return err
		}
		defer edited.Close()
		next := &tar.Header{
			Typeflag: tar.TypeReg, Name: strings.TrimRight(r.Name(header.Name), "/"), Size: edited.size,
			Mode: header.Mode & 0o777, ModTime: header.ModTime, Format: tar.FormatGNU,
		}
		if kind := header.Typeflag; kind == tar.TypeDir || kind == tar.TypeLink || kind == tar.TypeSymlink {
			next.Typeflag, next.Linkname = kind, r.Name(header.Linkname)
		}
		if err := w.WriteHeader(next); err != nil {
			return err
		}
		_, err = io.Copy(w, io.NewSectionReader(edited, 0, edited.size))
		return err
	})
	return errors.Join(err, w.Close())
}

func (r rewriter) zip(to io.Writer, source *source, depth int) error {
	const maxName = 1<<16 - 1
	w := zip.NewWriter(to)
	err := source.members(r.budget, func(header *tar.Header, content io.Reader) error {
		name := r.Name(header.Name)
		name = name[:min(len(name), maxName)]
		member, err := w.CreateHeader(&zip.FileHeader{Name: name, Modified: header.ModTime, Method: zip.Deflate})
		if err != nil || strings.HasSuffix(name, "/") {
			return err
		}
		return r.rewrite(member, content, depth)
	})
	return errors.Join(err, w.Close())
}
