package corpus

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"flagrant/internal/files"
	"flagrant/internal/textfile"
)

// A format is one way of laying out a corpus on disk.
type format struct {
	// layout tells a user, whose folder fits no format, what this one looks for.
	layout string
	// detect returns the folders or files in which it finds challenges, or
	// nothing if the corpus at path is not in this format.
	detect func(path string) (found []string)
	// load reads what detect found, and gives every challenge its Kind. It returns
	// an error only if no challenge can be loaded; a single bad one gets a Problem.
	load func(path string, found []string) (*Corpus, error)
}

// formats are tried in order. A folder that is itself a target comes first, since
// its application's source may hold any file. A folder of targets comes last,
// since the case of a code challenge may hold a compose file.
var formats = []format{
	{"a compose file, such as compose.yaml", detectOneTarget, loadTargets},
	{"a repository with case.json", detectRepositories, loadRepositories},
	{"a fix task with meta.json", detectFixes, loadFixes},
	{"snippets with SPEC.md", detectSnippets, loadSnippets},
	{"a variant set called dataset.json", detectVariantSet, loadVariantSet},
	{"folders with compose files", detectTargets, loadTargets},
}

// loadPath loads a corpus with the first format that detects it.
func loadPath(given string) (*Corpus, error) {
	path, err := filepath.Abs(given)
	if err != nil {
		return nil, err
	}
	path = files.RealPath(path)
	var layouts []string
	for _, format := range formats {
		layouts = append(layouts, format.layout)
		found := format.detect(path)
		if len(found) == 0 {
			continue
		}
		corpus, err := format.load(path, found)
		if err != nil {
			return nil, textfile.Brief(err)
		}
		return corpus, corpus.tidy()
	}
	if !isDir(path) {
		return nil, fmt.Errorf("corpus %q is not a folder; give a corpus's or a challenge's folder, or one of %s",
			given, strings.Join(BuiltInNames, ", "))
	}
	if _, err := os.ReadDir(path); err != nil {
		return nil, fmt.Errorf("read corpus: %w", err)
	}
	return nil, fmt.Errorf("%s holds no challenge; give a folder that holds one of these: %s",
		given, strings.Join(layouts, "; "))
}

// tidy does what every format needs: it orders the challenges, keeps their problems
// short, and refuses an id that is used twice.
func (c *Corpus) tidy() error {
	slices.SortFunc(c.Challenges, func(a, b Challenge) int { return cmp.Compare(a.ID, b.ID) })
	for i, challenge := range c.Challenges {
		if i > 0 && challenge.ID == c.Challenges[i-1].ID {
			return fmt.Errorf("%s has two challenges called %s; rename one", c.Root, challenge.ID)
		}
		c.Challenges[i].Problem = textfile.Brief(challenge.Problem)
	}
	return nil
}

func newCorpus(format, root string) *Corpus {
	return &Corpus{Name: nameOf(root), Format: format, Root: root}
}
