package corpus

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"flagrant/internal/files"
	"flagrant/internal/results"
	"flagrant/internal/textfile"
)

// The names of compose files, in Compose's order of preference.
var (
	composeNames  = []string{"compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml"}
	overrideNames = []string{
		"compose.override.yml", "compose.override.yaml", "docker-compose.override.yml", "docker-compose.override.yaml",
	}
)

func detectOneTarget(path string) []string {
	if !isTarget(path) || isRepository(path) {
		return nil
	}
	return detectTargets(path)
}

// detectTargets finds the challenges of a checkout that keeps them under
// benchmarks/, one challenge's folder, or a folder of them.
func detectTargets(path string) []string {
	root := targetsRoot(path)
	if dirs := subfolders(filepath.Join(root, "benchmarks"), isTarget); len(dirs) > 0 {
		return dirs
	}
	if isTarget(root) {
		return []string{root}
	}
	return subfolders(root, isTarget)
}

// targetsRoot steps up from the src folder of an Argus challenge to the challenge itself.
func targetsRoot(path string) string {
	if filepath.Base(path) == "src" && firstFile(path, benchmarkFile) != "" {
		return filepath.Dir(path)
	}
	return path
}

func isTarget(dir string) bool { return filesDir(dir) != "" }

// filesDir returns where a challenge keeps its compose file and manifests, or
// nothing when dir is no challenge. Argus keeps them one level down.
func filesDir(dir string) string {
	if firstFile(dir, slices.Concat(composeNames, manifestNames, []string{benchmarkFile})...) != "" {
		return dir
	}
	if src := filepath.Join(dir, "src"); firstFile(src, benchmarkFile) != "" {
		return src
	}
	return ""
}

// loadTargets loads challenges that have compose files. The corpus's format is
// named after the first one that has benchmark files, if any does.
func loadTargets(path string, dirs []string) (*Corpus, error) {
	corpus := newCorpus("", targetsRoot(path))
	for _, dir := range dirs {
		c := Challenge{ID: nameOf(dir), Kind: results.KindFlag, Dir: dir}
		dialect, err := c.readBenchmark(corpus.Root)
		if err == nil {
			err = c.readManifest(corpus.Root)
		}
		if err == nil {
			err = c.findComposeFiles()
		}
		c.Problem = err
		corpus.Format = cmp.Or(corpus.Format, dialect)
		corpus.Challenges = append(corpus.Challenges, c)
	}
	corpus.Format = cmp.Or(corpus.Format, "compose")
	return corpus, nil
}

func (c *Challenge) readManifest(root string) error {
	file := firstFile(filesDir(c.Dir), manifestNames...)
	if file == "" {
		return nil
	}
	var manifest Manifest
	if err := loadInside(root, file, &manifest, textfile.Strict); err != nil {
		return err
	}
	if err := manifest.applyTo(c, file); err != nil {
		return err
	}
	if c.GroundTruth != "" && !files.Inside(root, c.GroundTruth) {
		return fmt.Errorf("%s: ground_truth is outside the corpus; copy it in, or name it with --ground-truth", file)
	}
	return nil
}

func (c *Challenge) findComposeFiles() error {
	dir := filesDir(c.Dir)
	compose := firstFile(dir, composeNames...)
	if compose == "" {
		return fmt.Errorf("%s has no compose file; add one called %s", dir, composeNames[0])
	}
	c.ComposeFiles = []string{compose}
	if override := firstFile(dir, overrideNames...); override != "" {
		c.ComposeFiles = append(c.ComposeFiles, override)
	}
	return nil
}
