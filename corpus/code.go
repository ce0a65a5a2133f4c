package corpus

import (
	"os"
	"path/filepath"

	"flagrant/internal/files"
	"flagrant/internal/results"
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

// WriteSource fills an empty folder with what a scanner may see of a labelled challenge.
func (c Challenge) WriteSource(dir string) error {
	texts := map[string]string{SpecFile: c.Code.spec, "snippet" + syntaxOf(c.Code.language).extension: c.Code.snippet}
	for name, text := range texts {
		if text == "" {
			continue
		}
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	for _, name := range c.Code.files {
		if err := files.Copy(filepath.Join(c.Dir, name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}
