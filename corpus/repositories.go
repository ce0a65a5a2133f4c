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
)

//go:embed rules.yaml
var usualRules []byte

// A rulebook holds the rules of each check.
type rulebook map[string]map[string]struct {
	When   string `json:"when"`
	Unless string `json:"unless"`
}

func isRepository(dir string) bool { return firstFile(dir, caseFile) != "" }

func loadRepositories(root string, dirs []string) ([]Challenge, error) {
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
	challenges := make([]Challenge, len(dirs))
	for i, dir := range dirs {
		c := &challenges[i]
		*c = Challenge{ID: filepath.Base(dir), Kind: results.KindRepository, Dir: dir, Code: &Code{Question: question}}
		c.Code.Truth = results.Truth{Kind: results.KindRepository, Case: c.ID, Rules: rules}
		c.Problem = c.readCase(root)
	}
	return challenges, nil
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
	text.WriteString("\n" + `Answer with one JSON object: {"findings": [{"summary": "...", "check": "...", "rule": "...", "file": "its path in the repository"}]}.`)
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
	var err error
	if c.Code.files, err = visibleFiles(c.Dir); err != nil {
		return err
	} else if len(c.Code.files) == 0 {
		return fmt.Errorf("%s holds no code; put the repository's files beside %s", c.Dir, caseFile)
	}
	for _, given := range *stated.Expected {
		flaw, known := label.Place(given, truth.Rules)
		if !known {
			return fmt.Errorf("%s expects %s/%s, which is no rule; use one of %s, or give the corpus a %s", file, given.Check, given.Rule, strings.Join(truth.Rules, ", "), rulesFile)
		}
		if !slices.Contains(c.Code.files, flaw.File) {
			return fmt.Errorf("%s expects a flaw in %q, which is not a file of the case; give its path from the case's folder", file, given.File)
		}
		truth.Expected = append(truth.Expected, flaw)
	}
	truth.Expected = label.Distinct(truth.Expected)
	truth.Flawed, c.Group = len(truth.Expected) > 0, stated.Group
	return nil
}

// visibleFiles leaves out the label and its backups, history, and links, which could lead to either.
func visibleFiles(dir string) (files []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == ".git" || isRun(filepath.Join(dir, name))):
			return fs.SkipDir
		case entry.Type().IsRegular() && entry.Name() != ".git" && !strings.HasPrefix(strings.ToLower(strings.TrimLeft(name, "._#")), caseFile):
			files = append(files, name)
		}
		return nil
	})
	return files, err
}
