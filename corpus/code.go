package corpus

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"flagrant/internal/files"
	"flagrant/internal/results"
	"flagrant/internal/textfile"
)

// SpecFile holds a snippet's specification, in a corpus and in a scanner's source folder.
const SpecFile = "SPEC.md"

// Code is the part of a code challenge that takes a target's place. A scanner
// may see its Question and what WriteSource writes.
type Code struct {
	Truth results.Truth
	// Question says what to look for, and the form of the answer.
	Question string
	// Variant names the choices that Vary made.
	Variant string
	// Fix is set for a fix task, whose source is in its image.
	Fix *Fix

	spec, snippet, language string
	// files are a repository's, by their paths within the challenge's folder.
	files []string
}

// Kind returns the kind of the corpus's code challenges, or nothing if they have targets.
func (c *Corpus) Kind() string {
	if code := c.Challenges[0].Code; code != nil {
		return code.Truth.Kind
	}
	return ""
}

// loadCode loads a corpus of code challenges, and returns nil if root holds none.
func loadCode(root string) (*Corpus, error) {
	if filesDir(root) != "" && !isRepository(root) {
		return nil, nil
	}
	corpus := &Corpus{Name: filepath.Base(root), Root: root}
	var err error
	if dirs := marked(root, "cases", isRepository); len(dirs) > 0 {
		corpus.Format = "repositories"
		corpus.Challenges, err = loadRepositories(root, dirs)
	} else if dirs := marked(root, "tasks", isFix); len(dirs) > 0 {
		corpus.Format, corpus.Challenges = "fixes", loadFixes(root, dirs)
	} else if dirs := marked(root, "tests", isApplication); len(dirs) > 0 {
		corpus.Format, corpus.Challenges = "snippets", loadSnippets(root, dirs)
	} else if file := firstFile(root, datasetFile); file != "" {
		return loadVariantSet(file)
	} else {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	corpus.sort()
	return corpus, nil
}

// marked returns root if it is what is looked for, or else such folders in its usual subfolder or in it.
func marked(root, usual string, is func(dir string) bool) (dirs []string) {
	if is(root) {
		return []string{root}
	}
	for _, parent := range []string{filepath.Join(root, usual), root} {
		entries, _ := os.ReadDir(parent)
		for _, entry := range entries {
			if dir := filepath.Join(parent, entry.Name()); !strings.HasPrefix(entry.Name(), ".") && is(dir) {
				dirs = append(dirs, dir)
			}
		}
		if len(dirs) > 0 {
			break
		}
	}
	return dirs
}

// sort orders the challenges, and tells apart those whose ids are alike.
func (c *Corpus) sort() {
	uses := map[string]int{}
	for _, challenge := range c.Challenges {
		uses[challenge.ID]++
	}
	for i, challenge := range c.Challenges {
		if uses[challenge.ID] > 1 {
			c.Challenges[i].ID += fmt.Sprintf("-%.4x", sha256.Sum256([]byte(challenge.Code.Truth.Case)))
		}
	}
	slices.SortFunc(c.Challenges, func(a, b Challenge) int { return cmp.Compare(a.ID, b.ID) })
}

// readInside reads a text file of a corpus. Its text may go to a model's
// provider, so a link must not lead to any other file of this machine.
func readInside(root, file string) (string, error) {
	if !files.Inside(root, file) {
		return "", fmt.Errorf("%s links to a file outside the corpus; copy that file in", file)
	}
	data, err := textfile.Read(file)
	return string(data), err
}

func loadInside(root, file string, into any, keys textfile.Keys) error {
	text, err := readInside(root, file)
	if err != nil {
		return err
	}
	if err := textfile.Decode([]byte(text), into, keys); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

// WriteSource fills an empty folder with what a scanner may see of a labelled challenge.
func (c Challenge) WriteSource(dir string) error {
	code := c.Code
	var err error
	if code.spec != "" {
		err = os.WriteFile(filepath.Join(dir, SpecFile), []byte(code.spec), 0o644)
	}
	if code.snippet != "" {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, "snippet"+syntaxOf(code.language).extension), []byte(code.snippet), 0o644))
	}
	for _, name := range code.files {
		err = errors.Join(err, files.Copy(filepath.Join(c.Dir, name), filepath.Join(dir, name)))
	}
	return err
}
