package corpus

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"flagrant/corpus/practice"
	"flagrant/internal/results"
)

// The built-in corpora that Load knows. JuiceShop is an image; see OfImage.
const (
	Practice        = "practice"
	PracticePatched = "practice-patched"
	JuiceShop       = "juice-shop"
)

// BuiltInNames lists the corpora that need no folder.
var BuiltInNames = slices.Concat([]string{Practice, PracticePatched}, practice.CodeCorpora, []string{JuiceShop})

// Load loads a practice corpus by name, or a folder. A malformed challenge is
// loaded with its Problem, and does not stop the others.
func Load(ctx context.Context, nameOrPath string) (*Corpus, error) {
	return loadFor(ctx, nameOrPath, practice.ToRun)
}

// LoadToList is Load for a corpus that will not be run. It compiles nothing, so it needs no Go.
func LoadToList(ctx context.Context, nameOrPath string) (*Corpus, error) {
	return loadFor(ctx, nameOrPath, practice.ToList)
}

func loadFor(ctx context.Context, nameOrPath string, use practice.Use) (*Corpus, error) {
	switch {
	case nameOrPath == Practice || nameOrPath == PracticePatched:
		patched := nameOrPath == PracticePatched
		dir, err := practice.Dir(ctx, patched, use)
		if err != nil {
			return nil, err
		}
		return loadBuiltIn(nameOrPath, dir, func(id string) string { return practice.Digest(id, patched) })
	case slices.Contains(practice.CodeCorpora, nameOrPath):
		dir, digest, err := practice.CodeDir(ctx, nameOrPath, use)
		if err != nil {
			return nil, err
		}
		return loadBuiltIn(nameOrPath, dir, func(string) string { return digest })
	}
	return loadPath(nameOrPath)
}

// loadBuiltIn loads a practice corpus from the folder that it was written to.
func loadBuiltIn(name, dir string, digestOf func(id string) string) (*Corpus, error) {
	corpus, err := loadPath(dir)
	if err != nil {
		return nil, err
	}
	corpus.Name, corpus.builtIn = name, true
	for i, c := range corpus.Challenges {
		corpus.Challenges[i].sources = digestOf(c.ID)
		corpus.Challenges[i].Patched = name == PracticePatched
	}
	return corpus, nil
}

// BuiltIn reports whether the corpus ships with Flagrant, and so is trusted.
func (c *Corpus) BuiltIn() bool { return c.builtIn }

// OfImage returns a corpus of one flagless challenge that runs an image.
func OfImage(name, image string, port int) *Corpus {
	challenge := Challenge{ID: name, Image: image, Target: Target{Port: port}, Kind: results.KindFindings}
	return &Corpus{Name: name, Format: "image", Challenges: []Challenge{challenge}}
}

// OfURL returns a corpus of one flagless challenge that someone else has deployed.
func OfURL(name, url string) *Corpus {
	challenge := Challenge{ID: name, URL: url, Kind: results.KindFindings}
	return &Corpus{Name: name, Format: "url", Challenges: []Challenge{challenge}}
}

// NotePlantedFlag says that the user has chosen the flag. An existing deployment is then taken to hold it.
func (c *Corpus) NotePlantedFlag() {
	if first := &c.Challenges[0]; first.URL != "" {
		first.Kind = results.KindFlag
	}
}

var notInID = regexp.MustCompile(`[^A-Za-z0-9_.-]+`)

// NameFor makes a challenge's id from an image's reference or a host's name.
func NameFor(reference string) string {
	name, _, _ := strings.Cut(path.Base(strings.Split(reference, "@")[0]), ":")
	return notInID.ReplaceAllString(name, "-")
}
