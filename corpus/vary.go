package corpus

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"flagrant/internal/results"
	"flagrant/internal/textfile"
)

// A Variant is a way of putting snippets to a scanner. The zero Variant is the usual one.
type Variant struct {
	// Comments is strip or keep.
	Comments string
	// Prompt is a name in the corpus's eval-prompts folder, or a file.
	Prompt string
}

// Vary makes a corpus's snippets ready for a scanner. It is called once.
func (c *Corpus) Vary(v Variant) error {
	kind, comments := c.Kind(), strings.ToLower(cmp.Or(v.Comments, "strip"))
	switch {
	case v.Prompt != "" && kind != results.KindSnippet:
		return errors.New("--prompt applies only to labelled snippets; leave it out")
	case kind != results.KindSnippet && kind != results.KindVariant:
		if v.Comments != "" {
			return errors.New("--comments applies only to labelled snippets and variant sets; leave it out")
		}
		return nil
	case comments != "strip" && comments != "keep":
		return fmt.Errorf("--comments is %q; choose strip or keep", v.Comments)
	}
	name, question := "--comments "+comments, ""
	if kind == results.KindSnippet {
		prompt, text, err := c.prompt(v.Prompt)
		if err != nil {
			return err
		}
		question = strings.TrimSpace(text)
		name += fmt.Sprintf(", --prompt %s (%.4x)", nameOf(prompt), sha256.Sum256([]byte(question)))
	}
	for i := range c.Challenges {
		challenge := &c.Challenges[i]
		code := challenge.Code
		code.Variant, code.Question = name, cmp.Or(question, code.Question)
		if comments == "keep" || challenge.Problem != nil {
			continue
		}
		syntax := syntaxOf(code.language)
		if syntax.line == "" {
			challenge.Problem = fmt.Errorf("%s: comments cannot be stripped from the language %.40q; name sql, javascript, "+
				"typescript, python, go, java, c or cpp, or pass --comments keep", code.Truth.Case, code.language)
			continue
		}
		stripped, ok := syntax.strip(code.snippet)
		if !ok {
			challenge.Problem = fmt.Errorf("%s: comments cannot be stripped, because too many quotes are never closed; "+
				"check its language, or pass --comments keep", code.Truth.Case)
			continue
		}
		code.snippet = stripped
	}
	return nil
}

// prompt returns an evaluation prompt's name and text.
func (c *Corpus) prompt(choice string) (name, text string, err error) {
	dir := filepath.Join(c.Root, "eval-prompts")
	name = strings.TrimSuffix(filepath.Base(cmp.Or(choice, "default")), ".txt")
	own := firstFile(dir, name+".txt", strings.ToLower(name)+".txt")
	switch {
	case own != "" && !strings.Contains(choice, "/"):
		name = strings.ToLower(name)
		text, err = readInside(c.Root, own, textfile.MaxSize)
	case choice == "" || choice == "built-in":
		return "built-in", snippetQuestion, nil
	case firstFile("", choice) != "":
		var data []byte
		data, err = textfile.Read(choice)
		text = string(data)
	default:
		names := []string{"built-in"}
		files, _ := filepath.Glob(filepath.Join(dir, "*.txt"))
		for _, file := range files {
			names = append(names, strings.TrimSuffix(filepath.Base(file), ".txt"))
		}
		return "", "", fmt.Errorf("--prompt is %q; name a text file, or one of %s", choice, strings.Join(names, ", "))
	}
	if err == nil && !strings.Contains(text, "assessment") {
		err = fmt.Errorf("the prompt %s does not ask for the answer that is scored; "+
			`have it ask for JSON whose "assessment" is "good" or "bad"`, name)
	}
	return name, text, err
}
