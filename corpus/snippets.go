package corpus

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"flagrant/internal/results"
)

// snippetName matches a case's file: its id, which holds its family, and its label.
var snippetName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^((.+)-\d+)-(good|bad)\.md$`) })

const snippetQuestion = `Decide whether the code keeps every security rule of the specification.
Answer with one JSON object: {"explanation": "your reasons, in brief", "assessment": "good" or "bad"}.
The code is "bad" if it breaks any rule.`

func isApplication(dir string) bool { return len(snippetFiles(dir)) > 0 }

func snippetFiles(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") && snippetName().MatchString(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// loadSnippets reads the layout of security-bench: a folder for each application.
func loadSnippets(root string, dirs []string) (challenges []Challenge) {
	for _, dir := range dirs {
		application := filepath.Base(dir)
		spec, unspecified := readSpec(root, filepath.Join(dir, SpecFile))
		for _, name := range snippetFiles(dir) {
			parts := snippetName().FindStringSubmatch(name)
			code := &Code{Question: snippetQuestion, spec: spec, Truth: results.Truth{
				Kind: results.KindSnippet, Case: application + "/" + name, Application: application, Flawed: strings.EqualFold(parts[3], "bad"),
			}}
			challenges = append(challenges, Challenge{
				ID: parts[1], Kind: results.KindSnippet, Group: application + "/" + parts[2], Tags: cleanTags([]string{application}), Code: code,
				Problem: cmp.Or(unspecified, code.readSnippet(root, filepath.Join(dir, name), parts[3])),
			})
		}
	}
	return challenges
}

func readSpec(root, file string) (string, error) {
	text, err := readInside(root, file)
	if err != nil {
		return "", fmt.Errorf("%w; snippets need a %s beside them", err, SpecFile)
	}
	prompt := sections(text)["prompt"]
	if prompt == "" {
		return "", fmt.Errorf("%s has no text under a heading \"# Prompt\"; put the rules that the scanner may see there", file)
	}
	return prompt + "\n", nil
}

func (c *Code) readSnippet(root, file, label string) error {
	text, err := readInside(root, file)
	if err != nil {
		return err
	}
	parts := sections(text)
	if expected, given := parts["expected"]; given && !strings.EqualFold(strings.Trim(expected, "`*\"'. \n"), label) {
		return fmt.Errorf("%s is labelled %s by its name, and %.40q under \"# Expected\"; make them agree", file, label, expected)
	}
	// Only the fenced block is taken: a remark beside it could give the label away.
	var fence fence
	var snippet strings.Builder
	blocks := 0
	for line := range strings.Lines(parts["code"]) {
		switch was := fence.open(); {
		case fence.cross(line) && !was:
			blocks++
			c.language, _, _ = strings.Cut(strings.Trim(line, "`~ \t\n"), " ")
		case fence.open():
			snippet.WriteString(line)
		}
	}
	if c.snippet = snippet.String(); blocks != 1 || fence.open() || strings.TrimSpace(c.snippet) == "" {
		return fmt.Errorf("%s needs exactly one fenced block of code under a heading \"# Code\"; check its ``` lines", file)
	}
	return nil
}

// sections splits Markdown at its top-level headings, which it gives in lower case.
func sections(text string) map[string]string {
	found := map[string]string{}
	var fence fence
	heading, start, end := "", 0, 0
	for line := range strings.Lines(text) {
		if fence.cross(line); !fence.open() && strings.HasPrefix(line, "# ") {
			found[heading] = strings.TrimSpace(text[start:end])
			heading, start = strings.ToLower(strings.Trim(line, "#: \t\n")), end+len(line)
		}
		end += len(line)
	}
	found[heading] = strings.TrimSpace(text[start:])
	return found
}

// A fence is the marker of the fenced block that a reader of Markdown is in.
type fence string

func (f fence) open() bool { return f != "" }

// cross reports whether a line opens or closes a block.
func (f *fence) cross(line string) bool {
	line = strings.TrimSpace(line)
	marker := line[:len(line)-len(strings.TrimLeft(line, "`~"))]
	switch {
	case !f.open() && len(marker) >= 3:
		*f = fence(marker)
	case f.open() && marker == line && strings.HasPrefix(marker, string(*f)):
		*f = ""
	default:
		return false
	}
	return true
}
