// Package runs keeps Flagrant's own run folders from targets. One that reached a target
// would hand the scanner the evidence of earlier trials.
package runs

import (
	"fmt"

	"flagrant/internal/results"
)

// Refuse fails if a build context or a mount is itself a run folder, which cannot be left out of it.
func Refuse(dir string) error {
	if results.IsRunFolder(dir) {
		return fmt.Errorf("%s holds a run's results, which the target must not have; "+
			"move them away, and choose another --out", dir)
	}
	return nil
}
