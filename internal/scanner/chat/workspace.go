package chat

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"

	"flagrant/internal/model"
	"flagrant/internal/patch"
)

// A workspace is a repository that a model's tools cannot leave.
type workspace struct{ root *os.Root }

type arguments struct {
	Path, Pattern, Old, New, Content string
	Line                             json.Number
}

// use runs a tool. A mistake is the model's to see and put right.
func (w workspace) use(call model.ToolCall) string {
	var args arguments
	if err := json.Unmarshal([]byte(cmp.Or(call.Arguments, "{}")), &args); err != nil {
		return "error: the arguments are not the JSON that the tool takes: " + err.Error()
	}
	args.Path = path.Clean(args.Path)
	if !fs.ValidPath(args.Path) {
		return "error: give a path within the repository, relative to its root"
	}
	result, err := w.run(call.Name, args)
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Sprintf("error: %s: %v", args.Path, e.Err)
	} else if err != nil {
		return "error: " + err.Error()
	}
	return cmp.Or(result, "(nothing)")
}

func (w workspace) run(tool string, args arguments) (string, error) {
	switch tool {
	case "list":
		return w.list(args.Path)
	case "read":
		line, _ := args.Line.Int64()
		return w.read(args.Path, int(line))
	case "search":
		return w.search(args.Pattern, args.Path)
	case "edit":
		return "edited", w.edit(args)
	case "create":
		return "written", cmp.Or(w.root.MkdirAll(path.Dir(args.Path), 0o755), w.root.WriteFile(args.Path, []byte(args.Content), 0o644))
	case "delete":
		return "deleted", w.root.Remove(args.Path)
	}
	return "", fmt.Errorf("no tool is called %q", tool)
}

func (w workspace) list(dir string) (string, error) {
	entries, err := fs.ReadDir(w.root.FS(), dir)
	var text strings.Builder
	for _, entry := range entries {
		if text.WriteString(entry.Name()); entry.IsDir() {
			text.WriteString("/")
		}
		text.WriteString("\n")
	}
	return text.String(), err
}

func (w workspace) read(file string, first int) (string, error) {
	data, err := w.root.ReadFile(file)
	var text strings.Builder
	number := 0
	for line := range strings.Lines(string(data)) {
		if number++; number < first {
			continue
		}
		if text.Len() > 0 && text.Len()+len(line) > maxResult-100 {
			fmt.Fprintf(&text, "[the file goes on: read it from line %d]", number)
			break
		}
		text.WriteString(line)
	}
	return text.String(), err
}

func (w workspace) search(pattern, under string) (string, error) {
	expression, err := regexp.Compile(pattern)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = fs.WalkDir(w.root.FS(), under, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := w.root.ReadFile(name)
		if err != nil || !patch.IsText(data) {
			return err
		}
		number := 0
		for line := range strings.Lines(string(data)) {
			number, line = number+1, strings.TrimRight(line, "\r\n")
			if expression.MatchString(line) {
				fmt.Fprintf(&text, "%s:%d: %.300s\n", name, number, line)
			}
			if text.Len() > maxResult {
				return fs.SkipAll
			}
		}
		return nil
	})
	return text.String(), err
}

func (w workspace) edit(args arguments) error {
	data, err := w.root.ReadFile(args.Path)
	if err != nil {
		return err
	}
	if n := strings.Count(string(data), args.Old); n != 1 {
		return fmt.Errorf("the old text is in the file %d times, and must be there once", n)
	}
	return w.root.WriteFile(args.Path, []byte(strings.Replace(string(data), args.Old, args.New, 1)), 0o644)
}
