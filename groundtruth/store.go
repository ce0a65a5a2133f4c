package groundtruth

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"flagrant/internal/results"
)

// Dir is the folder of a run that holds its ground truth.
const Dir = "ground-truth"

func storedPath(runDir, challengeID string) string {
	hash := sha256.Sum256([]byte(challengeID))
	return filepath.Join(runDir, Dir, fmt.Sprintf("%x.json", hash[:8]))
}

// Store makes f the ground truth of a challenge in a run. If it replaces a different
// one, that is kept in the folder "earlier", because existing grades name its digest.
func Store(runDir, challengeID string, f File) error {
	earlier, err := Stored(runDir, challengeID)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case earlier.Digest() == f.Digest():
		return nil
	default:
		name := strings.TrimPrefix(earlier.Digest(), "sha256:") + ".json"
		if err := results.WriteJSON(filepath.Join(runDir, Dir, "earlier", name), earlier); err != nil {
			return err
		}
	}
	return results.WriteJSON(storedPath(runDir, challengeID), f)
}

// Stored returns what Store kept. Its error wraps fs.ErrNotExist if nothing was.
func Stored(runDir, challengeID string) (File, error) {
	var f File
	err := results.ReadJSON(storedPath(runDir, challengeID), &f)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s holds no ground truth for %s: "+
			"give `flagrant grade` some with --ground-truth or --corpus (%w)", runDir, challengeID, fs.ErrNotExist)
	}
	return f, err
}
