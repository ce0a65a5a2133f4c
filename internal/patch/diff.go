package patch

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	udiff "github.com/aymanbagabas/go-udiff"
	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// Diff writes the patch as a unified diff, which git apply reads.
func (p Patch) Diff() string {
	var text strings.Builder
	for _, c := range p {
		from, to := headerName("a/", c.Path, c.Old), headerName("b/", c.Path, c.New)
		if !IsText(c.Old) || !IsText(c.New) {
			fmt.Fprintf(&text, "Binary files %s and %s differ\n", from, to)
		} else {
			text.WriteString(udiff.Unified(from, to, string(c.Old), string(c.New)))
		}
	}
	return text.String()
}

func headerName(prefix, name string, content []byte) string {
	if content == nil {
		return "/dev/null"
	}
	if strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }) {
		return strconv.Quote(prefix + name)
	}
	return prefix + name
}

// IsText reports whether a file's content can be shown.
func IsText(data []byte) bool { return utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 }

// Parse reads a unified diff against the repository in dir, which it does not change.
func Parse(diff, dir string) (Patch, error) {
	files, _, err := gitdiff.Parse(strings.NewReader(diff))
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	var p Patch
	for _, f := range files {
		if !strings.Contains(diff, "diff --git ") {
			// Without git's own headers the names keep their prefixes.
			_, f.OldName, _ = strings.Cut(f.OldName, "/")
			_, f.NewName, _ = strings.Cut(f.NewName, "/")
		}
		c := Change{Path: cmp.Or(f.NewName, f.OldName), Mode: cmp.Or(f.NewMode, f.OldMode)}
		if !f.IsNew {
			if c.Old, err = root.ReadFile(f.OldName); err != nil {
				return nil, err
			}
		}
		content := bytes.NewBuffer([]byte{}) // not nil, which would mark an empty file as deleted
		if err := gitdiff.Apply(content, bytes.NewReader(c.Old), f); err != nil {
			return nil, fmt.Errorf("%s: %w", c.Path, err)
		}
		if !f.IsDelete {
			c.New = content.Bytes()
		}
		if f.IsRename {
			// A rename is one file deleted and another added.
			p = append(p, Change{Path: f.OldName, Old: c.Old})
			c.Old = nil
		}
		p = append(p, c)
	}
	return p, nil
}
