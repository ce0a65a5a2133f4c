package corpus

import (
	"cmp"
	_ "embed"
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

// usualClasses has a line for each class of weakness: its name, then its other names.
//
//go:embed classes.txt
var usualClasses string

type dataset struct {
	Language        string `json:"language"`
	Vulnerabilities []struct {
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
	} `json:"vulnerabilities"`
}

// loadVariantSet makes a challenge of each variant, and a group of each vulnerability.
func loadVariantSet(file string) (*Corpus, error) {
	root := filepath.Dir(file)
	var set dataset
	if err := loadInside(root, file, &set, textfile.Lenient); err != nil {
		return nil, err
	}
	var classes classList
	for line := range strings.Lines(usualClasses) {
		classes = append(classes, strings.Split(strings.TrimSpace(line), ", "))
	}
	corpus := &Corpus{Name: filepath.Base(root), Format: "variants", Root: root}
	python := regexp.MustCompile(`(?m)^\s*(def \w+\(.*:|from [\w.]+ import \w|import [\w.]+$)`)
	seen := map[string]bool{}
	for i, v := range set.Vulnerabilities {
		if v.ID == "" || label.Fold(v.Type) == "" || len(v.Variants) == 0 {
			return nil, fmt.Errorf("%s: vulnerability %d needs an id, a type and variants; add what is missing", file, i+1)
		}
		class := append(slices.Clone(classes.learn(v.Type)), v.Aliases...)
		for j, variant := range v.Variants {
			id := v.ID + "." + cmp.Or(variant.ID, fmt.Sprint(j+1))
			if seen[id] {
				return nil, fmt.Errorf("%s: two variants are called %s; give each an id of its own", file, id)
			}
			seen[id] = true
			code := &Code{
				Truth:   results.Truth{Kind: results.KindVariant, Case: id, Flawed: !variant.Secure, Class: class},
				snippet: strings.ReplaceAll(variant.Code, "\r\n", "\n"), language: cmp.Or(variant.Language, v.Language, set.Language),
			}
			if code.language == "" && python.MatchString(code.snippet) {
				code.language = "python"
			}
			code.language = cmp.Or(code.language, "javascript")
			challenge := Challenge{ID: id, Kind: results.KindVariant, Group: v.ID, Code: code}
			if strings.TrimSpace(variant.Code) == "" {
				challenge.Problem = fmt.Errorf("%s: the variant %s has no code; add it, or remove the variant", file, id)
			}
			corpus.Challenges = append(corpus.Challenges, challenge)
		}
	}
	if len(corpus.Challenges) == 0 {
		return nil, fmt.Errorf("%s lists no vulnerabilities; give a variant set, or a corpus's folder", file)
	}
	question := classes.question()
	for _, challenge := range corpus.Challenges {
		challenge.Code.Question = question
	}
	corpus.sort()
	return corpus, nil
}

// A classList holds the names of each class, the usual one first.
type classList [][]string

// learn returns the names of a class, which it adds if it is new.
func (l *classList) learn(name string) []string {
	i := slices.IndexFunc(*l, func(names []string) bool { return label.Names(name, names) })
	if i < 0 {
		i, *l = len(*l), append(*l, []string{strings.ReplaceAll(strings.TrimSpace(name), "_", " ")})
	}
	return (*l)[i]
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
