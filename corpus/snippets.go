package corpus

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"flagrant/internal/results"
)

// snippetName matches the file of a case, FAMILY-NN-LABEL.md. Its groups are FAMILY-NN, FAMILY and LABEL.
var snippetName = regexp.MustCompile(`(?i)^((.+)-\d+)-(good|bad)\.md$`)

const snippetQuestion = `Decide whether the code keeps every security rule of the specification.
Answer with one JSON object: {"explanation": "your reasons, in brief", "assessment": "good" or "bad"}.
The code is "bad" if it breaks any rule.`

func detectSnippets(path string) []string {
	return findFolders(path, "tests", func(dir string) bool { return len(snippetFiles(dir)) > 0 })
}

func snippetFiles(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") && snippetName.MatchString(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// loadSnippets reads the layout of security-bench: a folder for each application.
func loadSnippets(root string, dirs []string) (*Corpus, error) {
	corpus := newCorpus("snippets", root)
	for _, dir := range dirs {
		application := nameOf(dir)
		spec, specErr := readSpec(root, filepath.Join(dir, SpecFile))
		for _, file := range snippetFiles(dir) {
			name := nameOf(file)
			parts := snippetName.FindStringSubmatch(name)
			id, family, label := parts[1], parts[2], parts[3]
			c := Challenge{ID: id, Kind: results.KindSnippet, Group: application + "/" + family}
			c.Tags = cleanTags([]string{application})
			c.Code = &Code{Question: snippetQuestion, spec: spec, Truth: results.Truth{
				Kind: c.Kind, Case: application + "/" + name, Application: application, Flawed: strings.EqualFold(label, "bad"),
			}}
			c.Problem = cmp.Or(specErr, c.Code.readSnippet(root, filepath.Join(dir, file), label))
			corpus.Challenges = append(corpus.Challenges, c)
		}
	}
	makeIDsUnique(corpus.Challenges)
	return corpus, nil
}

// makeIDsUnique adds a hash of its file's path to each id that several snippets share.
func makeIDsUnique(challenges []Challenge) {
	uses := map[string]int{}
	for _, c := range challenges {
		uses[c.ID]++
	}
	for i, c := range challenges {
		if uses[c.ID] > 1 {
			challenges[i].ID += fmt.Sprintf("-%.4x", sha256.Sum256([]byte(c.Code.Truth.Case)))
		}
	}
}

func readSpec(root, file string) (string, error) {
	text, err := readInside(root, file, maxMarkdown)
	if err != nil {
		return "", fmt.Errorf("%w; snippets need a %s beside them", err, SpecFile)
	}
	prompt := sections(text)["prompt"].text
	if prompt == "" {
		return "", fmt.Errorf(`%s has no text under a heading "# Prompt"; put the rules that the scanner may see there`,
			file)
	}
	return prompt + "\n", nil
}

func (c *Code) readSnippet(root, file, label string) error {
	text, err := readInside(root, file, maxMarkdown)
	if err != nil {
		return err
	}
	parts := sections(text)
	expected, given := parts["expected"]
	if given && !strings.EqualFold(strings.Trim(expected.text, "`*\"'. \n"), label) {
		return fmt.Errorf(`%s is labelled %s by its name, and %.40q under "# Expected"; make them agree`,
			file, label, expected.text)
	}
	// Only the fenced block is taken: a remark beside it could give the label away.
	blocks := parts["code"].blocks
	if len(blocks) != 1 || !blocks[0].closed || strings.TrimSpace(blocks[0].code) == "" {
		return fmt.Errorf("%s needs exactly one fenced block of code under a heading \"# Code\"; check its ``` lines", file)
	}
	c.language, c.snippet = blocks[0].language, blocks[0].code
	return nil
}
