package findings

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"unicode"

	"flagrant/internal/textfile"
)

// Read reads a report file, a Strix run folder or a folder that holds one. The
// format is recognised from the content. An error means that the report could
// not be read, which differs from a report with no findings; it wraps
// fs.ErrNotExist when nothing is at the path.
func Read(path string) (Report, error) {
	report, err := readPath(path)
	if err != nil {
		return Report{}, fmt.Errorf("%s could not be read: %w", path, err)
	}
	return report, nil
}

func readPath(path string) (Report, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Report{}, withoutPath(err)
	}
	if info.IsDir() {
		return readStrix(path)
	}
	return readFile(os.DirFS(filepath.Dir(path)), filepath.Base(path))
}

const largeSize = 16 << 20

// largeRead lets one large file be read at a time, since that changes a setting of the whole process.
var largeRead sync.Mutex

func readFile(dir fs.FS, name string) (Report, error) {
	file, size, err := open(dir, name)
	if err != nil {
		return Report{}, err
	}
	defer file.Close()
	if size > largeSize {
		// By default the heap may grow to twice the findings, which can outweigh their file.
		largeRead.Lock()
		defer largeRead.Unlock()
		defer debug.SetGCPercent(debug.SetGCPercent(15))
	}
	return parse(io.NewSectionReader(file.(io.ReaderAt), 0, size))
}

// open refuses what would block, such as a pipe, and what is too large.
func open(dir fs.FS, name string) (fs.File, int64, error) {
	info, err := fs.Stat(dir, name)
	switch {
	case err != nil:
		return nil, 0, withoutPath(err)
	case !info.Mode().IsRegular():
		return nil, 0, errors.New("it is not a regular file: save the report to a file and name that")
	case info.Size() > maxSize:
		return nil, 0, fmt.Errorf("it is over the limit of %d MiB: have the scanner leave out requests and responses",
			maxSize>>20)
	}
	file, err := dir.Open(name)
	return file, info.Size(), withoutPath(err)
}

func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}

// headSize is how much of a file decides between JSON, XML and text.
const headSize = 64 << 10

func parse(file *io.SectionReader) (Report, error) {
	in := bufio.NewReaderSize(textfile.NewReader(file), headSize)
	head, err := in.Peek(headSize)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	if err != nil {
		return Report{}, err
	}
	d := &draft{size: file.Size()}
	start := bytes.TrimLeftFunc(head, unicode.IsSpace)
	body := withoutPreamble(start)
	switch {
	case startsXML(start):
		err = d.readBurp(in)
	case bytes.IndexByte(head[:min(len(head), 1024)], 0) >= 0 || bytes.HasPrefix(head, []byte("%PDF-")):
		err = errors.New("it is binary, compressed, or UTF-16 with no byte-order mark: save the report as UTF-8 text")
	case isEmptyNikto(start):
		d.Format = FormatNikto
	case startsJSON(body):
		skipped, _ := in.Discard(len(head) - len(body))
		err = atLine(d.readJSON(in, len(body) < len(start)), file, int64(skipped))
	default:
		err = d.readText(in)
	}
	if err != nil {
		return Report{}, err
	}
	return d.finish()
}

// withoutPreamble drops what models like to put before JSON: comment lines, and
// the opening of a Markdown code fence.
func withoutPreamble(start []byte) []byte {
	for {
		line, rest, _ := bytes.Cut(start, []byte("\n"))
		fence := strings.ToLower(string(bytes.TrimSpace(line)))
		if fence != "```" && fence != "```json" && fence != "```jsonl" && !bytes.HasPrefix(line, []byte("//")) {
			return start
		}
		start = bytes.TrimLeftFunc(rest, unicode.IsSpace)
	}
}

// startsJSON tells JSON from text that begins like "[INFO]" or "[ ] to do".
func startsJSON(start []byte) bool {
	rest, isList := bytes.CutPrefix(start, []byte("["))
	if !isList {
		return bytes.HasPrefix(start, []byte("{"))
	}
	rest = bytes.Trim(rest, " \t\r\n`") // A code fence may close it.
	isEmptyList := string(rest) == "]" || bytes.HasPrefix(start, []byte("[]"))
	return len(rest) == 0 || isEmptyList || bytes.ContainsAny(rest[:1], `{"/`)
}

func startsXML(start []byte) bool {
	return bytes.HasPrefix(start, []byte("<?xml")) || bytes.HasPrefix(start, []byte("<!DOCTYPE issues")) ||
		bytes.HasPrefix(start, []byte("<issues"))
}
