package corpus

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"flagrant/internal/files"
	"flagrant/internal/results"
	"flagrant/internal/textfile"
)

// In Compose's order of preference.
var (
	composeNames  = []string{"compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml"}
	overrideNames = []string{"compose.override.yml", "compose.override.yaml", "docker-compose.override.yml", "docker-compose.override.yaml"}
)

// loadFolder loads one challenge's folder, a folder of them, or a checkout
// that keeps them under benchmarks/.
func loadFolder(path string) (*Corpus, error) {
	root, err := filepath.Abs(path)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err == nil && !isDir(root) && strings.EqualFold(filepath.Ext(root), ".json") {
		return loadVariantSet(root)
	}
	if err != nil || !isDir(root) {
		return nil, fmt.Errorf("corpus %q is not a folder; give a corpus's or a challenge's folder, or one of %s", path, strings.Join(BuiltInNames, ", "))
	}
	if corpus, err := loadCode(root); corpus != nil || err != nil {
		return corpus, err
	}
	if filepath.Base(root) == "src" && firstFile(root, "benchmark.json") != "" {
		root = filepath.Dir(root)
	}
	dirs, err := challengeDirs(filepath.Join(root, "benchmarks"))
	if len(dirs) == 0 {
		if dirs = []string{root}; filesDir(root) == "" {
			dirs, err = challengeDirs(root)
		} else {
			err = nil
		}
	}
	if err != nil {
		return nil, fmt.Errorf("read corpus: %w", err)
	}
	if len(dirs) == 0 {
		return nil, fmt.Errorf("%s holds no challenge: a challenge is a folder with a compose file, such as compose.yaml, or with code and its SPEC.md, dataset.json, case.json or meta.json", path)
	}
	corpus := &Corpus{Name: filepath.Base(root), Root: root}
	for _, dir := range dirs {
		challenge := Challenge{ID: filepath.Base(dir), Kind: results.KindFlag, Dir: dir}
		var format string
		format, challenge.Problem = challenge.load(root)
		corpus.Format = cmp.Or(corpus.Format, format)
		corpus.Challenges = append(corpus.Challenges, challenge)
	}
	corpus.Format = cmp.Or(corpus.Format, "compose")
	return corpus, nil
}

func challengeDirs(parent string) ([]string, error) {
	entries, err := os.ReadDir(parent)
	var dirs []string
	for _, entry := range entries {
		if dir := filepath.Join(parent, entry.Name()); !strings.HasPrefix(entry.Name(), ".") && filesDir(dir) != "" {
			dirs = append(dirs, dir)
		}
	}
	return dirs, err
}

// filesDir returns where a challenge keeps its compose file and manifests, or
// nothing when dir is no challenge. Argus keeps them one level down.
func filesDir(dir string) string {
	if firstFile(dir, slices.Concat(composeNames, manifestNames, []string{"benchmark.json"})...) != "" {
		return dir
	}
	if src := filepath.Join(dir, "src"); firstFile(src, "benchmark.json") != "" {
		return src
	}
	return ""
}

func (c *Challenge) load(root string) (format string, err error) {
	dir := filesDir(c.Dir)
	manifestFile := firstFile(dir, manifestNames...)
	for _, file := range []string{manifestFile, firstFile(dir, "benchmark.json"), firstFile(dir, "benchmark.yaml")} {
		if file != "" && !files.Inside(root, file) {
			return "", fmt.Errorf("%s links to a file outside the corpus; copy that file in", file)
		}
	}
	if format, err = readBenchmark(c, dir); err != nil {
		return format, err
	}
	if manifestFile != "" {
		var manifest Manifest
		if err := textfile.Load(manifestFile, &manifest, textfile.Strict); err != nil {
			return format, err
		}
		if err := manifest.applyTo(c, manifestFile); err != nil {
			return format, err
		}
		if c.GroundTruth != "" && !files.Inside(root, c.GroundTruth) {
			return format, fmt.Errorf("%s: ground_truth is outside the corpus; copy it in, or name it with --ground-truth", manifestFile)
		}
	}
	compose := firstFile(dir, composeNames...)
	if compose == "" {
		return format, fmt.Errorf("%s has no compose file; add one called %s", dir, composeNames[0])
	}
	c.ComposeFiles = []string{compose}
	if override := firstFile(dir, overrideNames...); override != "" {
		c.ComposeFiles = append(c.ComposeFiles, override)
	}
	return format, nil
}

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
