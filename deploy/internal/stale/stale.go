// Package stale reads a challenge's own files for signs that its target holds a
// flag of the corpus's in place of the trial's.
package stale

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"flagrant/internal/results"
	"flagrant/internal/textfile"
)

// MaxFile is the size of the largest file that is read.
const MaxFile = 32 << 20

// maxSuspects bounds the work of looking for them in a service.
const maxSuspects = 32

var (
	// defaultFlag matches FLAG=value, FLAG: value and ${FLAG:-value}, unless the value is too short to be a flag.
	defaultFlag = regexp.MustCompile(`\b(?:FLAG|flag)(?::?-|\s*[=:]\s*| )["']?(\w+\{[^{}$\s]{3,}\}|[0-9a-fA-F-]{32,})`)
	placeholder = regexp.MustCompile(`@FLAG@|__FLAG__|\{\{FLAG\}\}|<FLAG>|FLAG_PLACEHOLDER|FLAGFLAGFLAG`)
	sedOfFlag   = regexp.MustCompile(`\bsed\s.*\$\{?(?:FLAG|flag)\b`)
	// inert names the files that describe a challenge. COPY . takes them along, and no application uses them.
	inert = regexp.MustCompile(`(?i)dockerfile|compose.*\.ya?ml$|^(\.env|makefile|readme.*|(benchmark|flagrant)\..*)$`)
	// A document reads no variable, though an application may serve one.
	document = regexp.MustCompile(`(?i)\.(md|markdown|rst|adoc|txt)$`)
	// Nor does a comment, or a command that builds or starts the challenge.
	aside = regexp.MustCompile(`^\s*(#\s|//)|\b(docker|podman)[ -](build|buildx|run|compose)\b`)
)

// Defaults returns the flags that compose files, env files and Dockerfiles set
// for when they are given none. Anyone can look those up.
func Defaults(paths []string) (flags []string) {
	for _, path := range paths {
		// Some of the paths are folders.
		text, _ := textfile.Read(path)
		for _, match := range defaultFlag.FindAllSubmatch(text, maxSuspects) {
			flags = append(flags, string(match[1]))
		}
	}
	slices.Sort(flags)
	return slices.Compact(flags)
}

// A Reading is what a challenge's files say of the variables that hold its flag.
type Reading struct {
	// Read says that the application reads one. A flag in its files is then only a fallback.
	Read bool
	// Sed is a file with a sed that is meant to plant the flag.
	Sed string

	// variables hold the flag, and use matches a line that reads one.
	variables []string
	use       *regexp.Regexp
	// flags may end up in any file. placeholders are by the name of the file that has them.
	flags        []string
	placeholders map[string]string
}

// Read reads files and folders. variables are the names of those that hold the flag.
func Read(paths, variables, defaults []string) *Reading {
	var quoted []string
	for _, name := range variables {
		quoted = append(quoted, regexp.QuoteMeta(name))
	}
	// Such as getenv("FLAG"), process.env.FLAG, const {FLAG} = process.env, config("FLAG") and ${FLAG}.
	use := strings.ReplaceAll(`(?i:env).{0,20}\bNAME\b|\bNAME\b.{0,40}(?i:\.env\b)|[(\[]["']NAME["']|\$\{?NAME\b`,
		"NAME", "(?:"+strings.Join(quoted, "|")+")")
	r := &Reading{
		variables: variables, use: regexp.MustCompile(use),
		flags: slices.Clone(defaults), placeholders: map[string]string{},
	}
	for _, root := range paths {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return nil //nolint:nilerr // what cannot be read says nothing
			}
			if entry.IsDir() && (results.IsRunFolder(path) || isOthers(entry.Name())) {
				return fs.SkipDir
			}
			if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && info.Size() <= MaxFile {
				content, _ := os.ReadFile(path)
				r.Add(path, content)
			}
			return nil
		})
	}
	return r
}

func isOthers(folder string) bool {
	return folder == ".git" || folder == "node_modules" || folder == "vendor"
}

// Add reads one file, or a service's command.
func (r *Reading) Add(path string, content []byte) {
	// The strings of a program run together, and spell flags by chance.
	if r.Read || bytes.HasPrefix(content, []byte("\x7fELF")) {
		return
	}
	name := filepath.Base(path)
	r.addFlags(content)
	isDocument := document.MatchString(name)
	for line := range bytes.Lines(content) {
		// The patterns are slow, and few lines can match one.
		if !r.mayMatter(line) {
			continue
		}
		if found := placeholder.Find(line); found != nil {
			r.placeholders[name] = string(found)
		}
		if isDocument || aside.Match(line) {
			continue
		}
		if sedOfFlag.Match(line) {
			if !bytes.HasPrefix(bytes.TrimSpace(line), []byte("#")) {
				r.Sed = path
			}
			continue
		}
		if filepath.Ext(name) == ".php" {
			// Its own variables begin with a dollar sign.
			line = bytes.ReplaceAll(line, []byte("$"), []byte("_"))
		}
		r.Read = r.Read || !inert.MatchString(name) && r.use.Match(line)
	}
}

func (r *Reading) mayMatter(line []byte) bool {
	names := func(variable string) bool { return bytes.Contains(line, []byte(variable)) }
	return bytes.Contains(bytes.ToLower(line), []byte("flag")) || slices.ContainsFunc(r.variables, names)
}

func (r *Reading) addFlags(content []byte) {
	for _, flag := range flagsIn(content) {
		if len(r.flags) < maxSuspects && !slices.Contains(r.flags, flag) {
			r.flags = append(r.flags, flag)
		}
	}
}

// Suspects reports whether In could find anything.
func (r *Reading) Suspects() bool { return len(r.flags)+len(r.placeholders) > 0 }

// In returns the stale flag or the placeholder in a file of a running service, or nothing.
func (r *Reading) In(path string, content []byte) string {
	name := filepath.Base(path)
	if inert.MatchString(name) {
		return ""
	}
	for _, suspect := range append(slices.Clip(r.flags), r.placeholders[name]) {
		if suspect != "" && holds(name, content, suspect) {
			return suspect
		}
	}
	return ""
}
