package corpus

import (
	"context"
	"fmt"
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
	if slices.Contains(practice.CodeCorpora, nameOrPath) {
		return loadPracticeCode(ctx, nameOrPath)
	}
	if nameOrPath != Practice && nameOrPath != PracticePatched {
		return loadFolder(nameOrPath)
	}
	patched := nameOrPath == PracticePatched
	dir, err := practice.Dir(ctx, patched)
	if err != nil {
		return nil, err
	}
	corpus, err := loadFolder(dir)
	if err != nil {
		return nil, err
	}
	corpus.Name, corpus.builtIn = nameOrPath, true
	for i, c := range corpus.Challenges {
		corpus.Challenges[i].sources = practice.Digest(c.ID, patched)
	}
	return corpus, nil
}

func loadPracticeCode(ctx context.Context, name string) (*Corpus, error) {
	dir, digest, err := practice.CodeDir(ctx, name)
	if err != nil {
		return nil, err
	}
	corpus, err := loadFolder(dir)
	if err != nil {
		return nil, err
	}
	corpus.Name, corpus.builtIn = name, true
	for i := range corpus.Challenges {
		corpus.Challenges[i].sources = digest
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
	return &Corpus{Name: name, Format: "url", Challenges: []Challenge{{ID: name, URL: url, Kind: results.KindFindings}}}
}

var notInID = regexp.MustCompile(`[^A-Za-z0-9_.-]+`)

// NameFor makes a challenge's id from an image's reference or a host's name.
func NameFor(reference string) string {
	name, _, _ := strings.Cut(path.Base(strings.Split(reference, "@")[0]), ":")
	return notInID.ReplaceAllString(name, "-")
}

// A Selection keeps the challenges that match one of its ids or globs, one of
// its tags and one of its levels. An empty list matches everything.
type Selection struct {
	IDs    []string
	Tags   []string
	Levels []int
}

// Select narrows the corpus. An id or tag that matches nothing is a mistake.
func (c *Corpus) Select(s Selection) error {
	s.Tags = cleanTags(s.Tags)
	for _, pattern := range s.IDs {
		if !slices.ContainsFunc(c.Challenges, func(c Challenge) bool { return matchesID(pattern, c.ID) }) {
			return fmt.Errorf("no challenge of %s is called %q; flagrant list shows the ids", c.Name, pattern)
		}
	}
	for _, tag := range s.Tags {
		if !slices.ContainsFunc(c.Challenges, func(c Challenge) bool { return slices.Contains(c.Tags, tag) }) {
			return fmt.Errorf("no challenge of %s has the tag %q; flagrant list shows the tags", c.Name, tag)
		}
	}
	c.Challenges = slices.DeleteFunc(c.Challenges, func(c Challenge) bool {
		return !noneOrAny(s.IDs, func(pattern string) bool { return matchesID(pattern, c.ID) }) ||
			!noneOrAny(s.Tags, func(tag string) bool { return slices.Contains(c.Tags, tag) }) ||
			!noneOrAny(s.Levels, func(level int) bool { return level == c.Level })
	})
	if len(c.Challenges) == 0 {
		return fmt.Errorf("no challenge of %s matches all of --challenge, --tag and --level; flagrant list shows what there is", c.Name)
	}
	return nil
}

func noneOrAny[T any](wanted []T, matches func(T) bool) bool {
	return len(wanted) == 0 || slices.ContainsFunc(wanted, matches)
}

func matchesID(pattern, id string) bool {
	matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(id))
	return matched || pattern == id
}
