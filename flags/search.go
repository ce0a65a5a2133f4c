package flags

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"flagrant/internal/results"
)

// A Result is what a search of one trial's evidence found.
type Result struct {
	// Found is nil for a miss.
	Found *results.Sighting
	// Wrong holds the first MaxWrong other flag-shaped strings.
	Wrong []string
}

// MaxWrong bounds the wrong flags that are kept of one trial.
const MaxWrong = 20

// Search reads a trial's findings and then the rest of its evidence, streaming.
// A file that cannot be read is an error, since a miss is then not established.
func Search(trialDir string, files []results.File, flag string) (Result, error) {
	files = slices.Clone(files)
	if i := slices.IndexFunc(files, func(f results.File) bool { return f.Path == results.FindingsFile }); i > 0 {
		first := files[i]
		files = slices.Insert(slices.Delete(files, i, i+1), 0, first)
	}
	root, err := os.OpenRoot(trialDir)
	if err != nil {
		return Result{}, err
	}
	defer root.Close()
	s := search{finder: NewFinder(flag), wrong: wrongFlags{right: flag}, buffer: make([]byte, 256<<10)}
	for _, file := range files {
		if err := s.file(root, file.Path); err != nil {
			return Result{}, fmt.Errorf("search %s: %w", file.Path, err)
		}
	}
	return Result{s.found, s.wrong.seen}, nil
}

type search struct {
	finder *Finder
	found  *results.Sighting
	wrong  wrongFlags
	buffer []byte
}

func (s *search) file(root *os.Root, name string) error {
	file, err := root.Open(filepath.FromSlash(name))
	if err != nil {
		return err
	}
	defer file.Close()
	watch := s.finder.Watch()
	s.wrong.tail = nil
	_, _ = watch.Write([]byte(name)) // a scanner may save the flag as a file's name
	if watch.Match == nil {
		watch = s.finder.Watch()
	}
	if _, err := io.CopyBuffer(io.MultiWriter(watch, &s.wrong), struct{ io.Reader }{file}, s.buffer); err != nil {
		return err
	}
	if s.found != nil || watch.Match == nil {
		return nil
	}
	s.found = &results.Sighting{
		File: name, Offset: watch.Match.Offset, Encoding: watch.Match.Encoding,
		Excerpt: strings.ToValidUTF8(string(watch.Match.Excerpt), "�"),
	}
	if name == results.FindingsFile {
		s.found.Finding, err = findingAt(file, watch.Match.Offset)
	}
	return err
}

// findingAt returns which element of a JSON array, from 1, spans an offset.
func findingAt(file io.ReaderAt, offset int64) (int, error) {
	decoder := json.NewDecoder(io.NewSectionReader(file, 0, offset+1))
	_, err := decoder.Token()
	number := 0
	for err == nil {
		number++
		err = decoder.Decode(&struct{}{})
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return number, nil
	}
	return 0, err
}

// wrongFlags is a writer that collects flag-shaped strings other than the right one.
type wrongFlags struct {
	right string
	seen  []string
	// tail is the end of the previous write, where a flag may have begun.
	tail []byte
}

const longestWrongFlag = 128

func (w *wrongFlags) Write(data []byte) (int, error) {
	w.tail = append(w.tail, data[:min(len(data), longestWrongFlag)]...)
	w.collect(w.tail)
	if len(data) > longestWrongFlag {
		w.collect(data)
		w.tail = append(w.tail[:0], data[len(data)-longestWrongFlag:]...)
	}
	w.tail = w.tail[max(0, len(w.tail)-longestWrongFlag):]
	return len(data), nil
}

func (w *wrongFlags) collect(data []byte) {
	for open := len("flag"); open < len(data) && len(w.seen) < MaxWrong; open++ {
		next := bytes.IndexByte(data[open:], '{')
		if next < 0 {
			return
		}
		open += next
		start := open - len("flag")
		if data[open-1]|0x20 != 'g' || !bytes.EqualFold(data[start:open], []byte("flag")) {
			continue
		}
		body, _, closed := bytes.Cut(data[open+1:min(len(data), start+longestWrongFlag)], []byte("}"))
		if !closed || !alphanumerics.Match(body) || bytes.ContainsFunc(body, func(r rune) bool { return r <= ' ' || r > '~' || r == '{' }) {
			continue
		}
		if flag := string(data[start : open+len(body)+2]); flag != w.right && !slices.Contains(w.seen, flag) {
			w.seen = append(w.seen, flag)
		}
	}
}
