package corpus

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"flagrant/internal/label"
	"flagrant/internal/results"
	"flagrant/internal/textfile"
)

const datasetFile = "dataset.json"

// The limits of a variant set. Each variant repeats its vulnerability's id and
// aliases, and a question that lists every type.
const (
	maxVariants = 100_000
	maxTypes    = 300
	maxAliases  = 100
	maxName     = 200
)

var datasetLimit = textfile.Size{Values: 500_000, Bytes: 32 << 20}

// usualClasses has a line for each class of weakness: its name, then its other names.
//
//go:embed classes.txt
var usualClasses string

type dataset struct {
	Language        string          `json:"language"`
	Vulnerabilities []vulnerability `json:"vulnerabilities"`
}

type vulnerability struct {
	ID       string   `json:"id"`
	Type     string   `json:"type"`
	Aliases  []string `json:"aliases"`
	Language string   `json:"language"`
	Variants []struct {
		ID       string `json:"id"`
		Code     string `json:"code"`
		Language string `json:"language"`
		Secure   bool   `json:"secure"`
	} `json:"variants"`
}

// detectVariantSet takes any JSON file, or a folder's dataset.json.
func detectVariantSet(path string) []string {
	file := firstFile(path, datasetFile)
	if strings.EqualFold(filepath.Ext(path), ".json") {
		file = cmp.Or(file, firstFile("", path))
	}
	if file == "" {
		return nil
	}
	return []string{file}
}

// loadVariantSet makes a challenge of each variant, and a group of each vulnerability.
func loadVariantSet(_ string, found []string) (*Corpus, error) {
	file := found[0]
	corpus := newCorpus("variants", filepath.Dir(file))
	var set dataset
	if err := checkInside(corpus.Root, file); err != nil {
		return nil, err
	}
	if err := textfile.LoadUpTo(file, &set, textfile.Lenient, datasetLimit); err != nil {
		return nil, err
	}
	if len(set.Vulnerabilities) == 0 {
		return nil, fmt.Errorf("%s lists no vulnerabilities; give a variant set, or a corpus's folder", file)
	}
	var classes classList
	for line := range strings.Lines(usualClasses) {
		classes = append(classes, strings.Split(strings.TrimSpace(line), ", "))
	}
	count := 0
	for _, v := range set.Vulnerabilities {
		count += len(v.Variants)
	}
	if count > maxVariants {
		return nil, fmt.Errorf("%s is over the limit of %d variants; split it", file, maxVariants)
	}
	corpus.Challenges = make([]Challenge, 0, count)
	namesOf := map[string][]string{}
	for i, v := range set.Vulnerabilities {
		v.Language = cmp.Or(v.Language, set.Language)
		if err := v.validate(); err != nil {
			return nil, fmt.Errorf("%s: vulnerability %d %w", file, i+1, err)
		}
		if namesOf[v.Type] == nil {
			namesOf[v.Type] = classes.learn(v.Type)
		}
		if len(namesOf) > maxTypes {
			return nil, fmt.Errorf("%s is over the limit of %d types; split it", file, maxTypes)
		}
		class := slices.Concat(namesOf[v.Type], v.Aliases)
		corpus.Challenges = append(corpus.Challenges, v.challenges(file, class)...)
	}
	question := classes.question()
	for _, c := range corpus.Challenges {
		c.Code.Question = question
	}
	return corpus, nil
}

func (v vulnerability) validate() error {
	tooLong := func(name string) bool { return len(name) > maxName }
	switch {
	case tooLong(v.ID) || tooLong(v.Type) || tooLong(v.Language) || slices.ContainsFunc(v.Aliases, tooLong):
		return fmt.Errorf("has a name over the limit of %d bytes; shorten it", maxName)
	case len(v.Aliases) > maxAliases:
		return fmt.Errorf("is over the limit of %d aliases; remove some", maxAliases)
	case v.ID == "" || label.Fold(v.Type) == "" || len(v.Variants) == 0:
		return errors.New("needs an id, a type and variants; add what is missing")
	}
	return nil
}

// challenges returns one challenge for each variant. class holds the names that count as its answer.
func (v vulnerability) challenges(file string, class []string) (challenges []Challenge) {
	for i, variant := range v.Variants {
		c := Challenge{ID: v.ID + "." + cmp.Or(variant.ID, fmt.Sprint(i+1)), Kind: results.KindVariant, Group: v.ID}
		c.Code = &Code{
			Truth:    results.Truth{Kind: c.Kind, Case: c.ID, Flawed: !variant.Secure, Class: class},
			snippet:  strings.ReplaceAll(variant.Code, "\r\n", "\n"),
			language: cmp.Or(variant.Language, v.Language),
		}
		if c.Code.language == "" {
			c.Code.language = guessLanguage(c.Code.snippet)
		}
		if strings.TrimSpace(variant.Code) == "" {
			c.Problem = fmt.Errorf("%s: the variant %s has no code; add it, or remove the variant", file, c.ID)
		}
		challenges = append(challenges, c)
	}
	return challenges
}

var pythonLine = regexp.MustCompile(`(?m)^\s*(def \w+\(.*:|from [\w.]+ import \w|import [\w.]+$)`)

func guessLanguage(code string) string {
	// The regular expression is slow, so it only sees code that could match.
	if (strings.Contains(code, "def ") || strings.Contains(code, "import ")) && pythonLine.MatchString(code) {
		return "python"
	}
	return "javascript"
}

// A classList holds the names of each class, the usual one first.
type classList [][]string

// learn returns the names of a class, which it adds if it is new.
func (l *classList) learn(name string) []string {
	for _, names := range *l {
		if label.Names(name, names) {
			return names
		}
	}
	names := []string{strings.ReplaceAll(strings.TrimSpace(name), "_", " ")}
	*l = append(*l, names)
	return names
}

// question offers the same classes for every variant, in an order that favours none.
func (l classList) question() string {
	var names []string
	for _, class := range l {
		names = append(names, class[0])
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Compare(label.Fold(a), label.Fold(b)) })
	return `Decide whether the code has a security vulnerability. It may have none. Its inputs come from an attacker.
Answer with one JSON object: {"explanation": "your reasons, in brief", "vulnerable": true or false, "class": "..."}.
The class is "none", "other", or the one of these that fits best: ` + strings.Join(names, "; ") + "."
}
