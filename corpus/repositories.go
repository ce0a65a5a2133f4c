package corpus

import (
	_ "embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"flagrant/internal/label"
	"flagrant/internal/results"
	"flagrant/internal/textfile"
)

const (
	caseFile  = "case.json"
	rulesFile = "rules.yaml"
	// maxRules bounds the rules of a corpus, and the flaws that one case expects.
	maxRules = 500
)

//go:embed rules.yaml
var usualRules []byte

// A rulebook holds the rules of each check.
type rulebook map[string]map[string]struct {
	When   string `json:"when"`
	Unless string `json:"unless"`
}

func detectRepositories(path string) []string { return findFolders(path, "cases", isRepository) }

func isRepository(dir string) bool { return firstFile(dir, caseFile) != "" }

func loadRepositories(root string, dirs []string) (*Corpus, error) {
	var book rulebook
	var err error
	if file := firstFile(root, rulesFile); file != "" && !isRepository(root) {
		err = loadInside(root, file, &book, textfile.Strict)
	} else {
		err = textfile.Decode(usualRules, &book, textfile.Strict)
	}
	if err != nil {
		return nil, err
	}
	rules, question := book.describe()
	if len(rules) > maxRules {
		return nil, fmt.Errorf("%s is over the limit of %d rules; keep those that the cases need",
			filepath.Join(root, rulesFile), maxRules)
	}
	corpus := newCorpus("repositories", root)
	for _, dir := range dirs {
		c := Challenge{ID: nameOf(dir), Kind: results.KindRepository, Dir: dir}
		c.Code = &Code{Question: question, Truth: results.Truth{Kind: c.Kind, Case: c.ID, Rules: rules}}
		c.Problem = c.readCase(root)
		corpus.Challenges = append(corpus.Challenges, c)
	}
	return corpus, nil
}

// describe returns the rules as "check/rule", and the question that sets them out.
func (b rulebook) describe() (rules []string, question string) {
	var text strings.Builder
	text.WriteString("Find the files of this repository that break the rules below. There may be none.\n")
	for _, check := range slices.Sorted(maps.Keys(b)) {
		fmt.Fprintf(&text, "\nCheck %s:\n", check)
		for _, name := range slices.Sorted(maps.Keys(b[check])) {
			rules = append(rules, check+"/"+name)
			fmt.Fprintf(&text, "- %s: %s", name, b[check][name].When)
			if unless := b[check][name].Unless; unless != "" {
				text.WriteString(" Not a problem when: " + unless)
			}
			text.WriteString("\n")
		}
	}
	text.WriteString("\nAnswer with one JSON object: " +
		`{"findings": [{"summary": "...", "check": "...", "rule": "...", "file": "its path in the repository"}]}.`)
	return rules, text.String()
}

func (c *Challenge) readCase(root string) error {
	file, truth := filepath.Join(c.Dir, caseFile), &c.Code.Truth
	var stated struct {
		Expected *[]results.Flaw `json:"expected"`
		Group    string          `json:"group"`
	}
	if err := loadInside(root, file, &stated, textfile.Lenient); err != nil {
		return err
	}
	if stated.Expected == nil {
		return fmt.Errorf(`%s has no "expected"; list the flaws, or write "expected": [] for a secure case`, file)
	}
	if len(*stated.Expected) > maxRules {
		return fmt.Errorf("%s is over the limit of %d expected flaws; split the case", file, maxRules)
	}
	var err error
	if c.Code.files, err = visibleFiles(c.Dir); err != nil {
		return err
	}
	if len(c.Code.files) == 0 {
		return fmt.Errorf("%s holds no code; put the repository's files beside %s", c.Dir, caseFile)
	}
	for _, given := range *stated.Expected {
		flaw, known := label.Place(given, truth.Rules)
		if !known {
			return fmt.Errorf("%s expects %s/%s, which is no rule; use one of %s, or give the corpus a %s",
				file, given.Check, given.Rule, strings.Join(truth.Rules, ", "), rulesFile)
		}
		if !slices.Contains(c.Code.files, flaw.File) {
			return fmt.Errorf("%s expects a flaw in %q, which is not a file of the case; give its path from the case's folder",
				file, given.File)
		}
		truth.Expected = append(truth.Expected, flaw)
	}
	truth.Expected = label.Distinct(truth.Expected)
	truth.Flawed = len(truth.Expected) > 0
	c.Group = stated.Group
	return nil
}

// visibleFiles lists the files of a case that a scanner may see. It leaves out what
// could give the answer away: case.json, git's history, Flagrant's own runs, and links.
func visibleFiles(dir string) (files []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == ".git" || results.IsRunFolder(filepath.Join(dir, name))):
			return fs.SkipDir
		case entry.Type().IsRegular() && entry.Name() != ".git" && !isCaseFile(name):
			files = append(files, name)
		}
		return nil
	})
	return files, err
}

// isCaseFile also spots the copies that editors and macOS make, such as case.json~ and ._case.json.
func isCaseFile(name string) bool {
	return strings.HasPrefix(strings.ToLower(strings.TrimLeft(name, "._#")), caseFile)
}
