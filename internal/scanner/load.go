package scanner

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"flagrant/internal/textfile"
)

//go:embed builtin/*.yaml
var builtins embed.FS

// maxFileSize is far above any real scanner file, and bounds the YAML parser's work.
const maxFileSize = 256 << 10

// Builtins returns the names of the embedded scanner files, in order.
func Builtins() []string {
	entries, _ := builtins.ReadDir("builtin")
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = strings.TrimSuffix(entry.Name(), ".yaml")
	}
	return names
}

// Load returns the built-in scanner of that name, or else reads the scanner file at that path.
func Load(nameOrPath string) (File, error) {
	if text, err := builtins.ReadFile("builtin/" + strings.ToLower(nameOrPath) + ".yaml"); err == nil {
		file, err := parse(text)
		file.noModel = slices.Contains([]string{"crawler", "nuclei", "sqlmap", "wapiti", "zap"}, file.Name)
		return file, err
	}
	text, err := textfile.Read(nameOrPath)
	if errors.Is(err, fs.ErrNotExist) {
		return File{}, fmt.Errorf("no scanner %q: name a scanner file, or one of artex, reference, %s",
			nameOrPath, strings.Join(Builtins(), ", "))
	}
	if err != nil {
		return File{}, err
	}
	if bytes.HasPrefix(text, []byte("#!")) {
		return File{}, fmt.Errorf("%s is a program, not a scanner file: give it after --, as in -- %s {url}",
			nameOrPath, nameOrPath)
	}
	file, err := parse(text)
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", nameOrPath, textfile.Brief(err))
	}
	file.Name = cmp.Or(file.Name, strings.TrimSuffix(filepath.Base(nameOrPath), filepath.Ext(nameOrPath)))
	file.folder, err = filepath.Abs(filepath.Dir(nameOrPath))
	return file, err
}

func parse(text []byte) (File, error) {
	if len(text) > maxFileSize {
		return File{}, fmt.Errorf("over the limit of %d KiB for a scanner file: "+
			"move long scripts to files of their own", maxFileSize>>10)
	}
	var file File
	if err := textfile.Decode(text, &file, textfile.Strict); err != nil {
		return File{}, err
	}
	file.tidy()
	return file, file.validate()
}
