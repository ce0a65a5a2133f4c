package corpus

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"flagrant/internal/files"
	"flagrant/internal/inert"
	"flagrant/internal/textfile"
)

// findFolders returns the folders that match: root itself, or else those in its
// subfolder called usual, or else those directly in root.
func findFolders(root, usual string, matches func(dir string) bool) []string {
	if matches(root) {
		return []string{root}
	}
	if dirs := subfolders(filepath.Join(root, usual), matches); len(dirs) > 0 {
		return dirs
	}
	return subfolders(root, matches)
}

// subfolders returns the folders in parent that match and are not hidden.
func subfolders(parent string, matches func(dir string) bool) (dirs []string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		dir := filepath.Join(parent, entry.Name())
		if !strings.HasPrefix(entry.Name(), ".") && matches(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// nameOf returns the name of a file or folder, in a form that a run can store.
func nameOf(path string) string { return inert.UTF8(filepath.Base(path)) }

// firstFile returns the path of the first of these files that dir has, or nothing.
func firstFile(dir string, names ...string) string {
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// checkInside refuses a link that leads out of the corpus. A corpus's text may go
// to a model's provider, so it must not be able to name a private file.
func checkInside(root, file string) error {
	if !files.Inside(root, file) {
		return fmt.Errorf("%s links to a file outside the corpus; copy that file in", file)
	}
	return nil
}

// readInside reads a text file of the corpus at root, of up to limit bytes.
func readInside(root, file string, limit int) (string, error) {
	if err := checkInside(root, file); err != nil {
		return "", err
	}
	data, err := textfile.ReadUpTo(file, limit)
	return string(data), err
}

// loadInside decodes a YAML or JSON file of the corpus at root.
func loadInside(root, file string, into any, keys textfile.Keys) error {
	if err := checkInside(root, file); err != nil {
		return err
	}
	return textfile.Load(file, into, keys)
}
