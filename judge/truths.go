package judge

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"flagrant/groundtruth"
	"flagrant/internal/results"
)

// truth returns the ground truth of a challenge that a grade is stamped with.
func (r *Replayer) truth(challengeID, digest string) (groundtruth.File, error) {
	key := [2]string{challengeID, digest}
	if f, ok := r.truths.Load(key); ok {
		return f.(groundtruth.File), nil
	}
	f, err := groundtruth.Stored(r.run.Dir, challengeID)
	if err != nil {
		return f, err
	}
	if f.Digest() != digest {
		replaced, ok := r.replaced()[digest]
		if !ok {
			return f, fmt.Errorf("no ground truth in the run has the digest that its grade names, %.19s", digest)
		}
		f = replaced
	}
	r.truths.Store(key, f)
	return f, nil
}

// replacedTruths returns, by digest, the ground truths that a newer one or another shard's took the place of.
func replacedTruths(runDir string) map[string]groundtruth.File {
	byDigest := map[string]groundtruth.File{}
	for _, pattern := range []string{groundtruth.Dir + "/earlier/*.json", "shards/*/" + groundtruth.Dir + "/*.json"} {
		names, _ := fs.Glob(os.DirFS(runDir), pattern)
		for _, name := range names {
			var f groundtruth.File
			if results.ReadJSON(filepath.Join(runDir, name), &f) == nil {
				byDigest[f.Digest()] = f
			}
		}
	}
	return byDigest
}
