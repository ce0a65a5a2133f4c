// Package runs spots Flagrant's own run folders. One that reached a target would
// hand the scanner the evidence of earlier trials.
package runs

import (
	"fmt"
	"os"
	"path/filepath"

	"flagrant/internal/results"
)

// IsFolder reports whether a folder is a run, or the one that holds runs by default.
func IsFolder(dir string) bool {
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	if filepath.Base(dir) == results.DefaultDir {
		return true
	}
	// A run that was copied may have lost its lock file.
	return has(results.PlanFile) && (has(".lock") || has(results.JournalFile) || has(results.TrialsDir))
}

// Refuse fails if a build context or a mount is itself a run folder, which cannot be left out of it.
func Refuse(dir string) error {
	if IsFolder(dir) {
		return fmt.Errorf("%s holds a run's results, which the target must not have; "+
			"move them away, and choose another --out", dir)
	}
	return nil
}
