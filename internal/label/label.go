// Package label compares the names in code challenges' labels, such as classes
// and rules, however a corpus or a scanner spells them.
package label

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"flagrant/internal/inert"
	"flagrant/internal/results"
)

// OtherCheck holds the reported flaws that belong to no check of the corpus.
const OtherCheck = "other"

// Fold keeps a name's letters and digits, in lower case.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// Names reports whether a text is one of a class's names, alone or followed by
// another in brackets or after a colon. A text that merely holds one is not.
func Names(text string, class []string) bool {
	known := func(part string) bool {
		part = Fold(part)
		return part != "" && slices.ContainsFunc(class, func(name string) bool { return Fold(name) == part })
	}
	if known(text) {
		return true
	}
	parts := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("():", r) })
	parts = slices.DeleteFunc(parts, func(part string) bool { return Fold(part) == "" })
	for _, part := range parts {
		if !known(part) {
			return false
		}
	}
	return len(parts) > 0
}

// Place finds a flaw's rule among rules, which have the form "check/rule", and returns
// the flaw in their spelling. The flaw may leave out its check, or give its rule as
// "check/rule". It is known only if exactly one rule fits.
func Place(f results.Flaw, rules []string) (placed results.Flaw, known bool) {
	placed = results.Flaw{Check: OtherCheck, Rule: inert.Line(f.Rule, 200)}
	placed.File = inert.Line(repositoryPath(f.File), 4096)
	var fitting []results.Flaw
	givenCheck, givenRule := Fold(f.Check), Fold(f.Rule)
	for _, name := range rules {
		check, rule, _ := strings.Cut(name, "/")
		sameCheck := givenCheck == Fold(check)
		if sameCheck {
			placed.Check = check
		}
		if (sameCheck || f.Check == "") && (givenRule == Fold(rule) || givenRule == Fold(name)) {
			fitting = append(fitting, results.Flaw{Check: check, Rule: rule, File: placed.File})
		}
	}
	if len(fitting) == 1 {
		return fitting[0], true
	}
	return placed, false
}

// repositoryPath turns a file as scanners write it into its path in the repository.
func repositoryPath(file string) string {
	file = strings.TrimPrefix(strings.ReplaceAll(strings.TrimSpace(file), `\`, "/"), "file://")
	if name, line, found := strings.Cut(file, ":"); found && strings.Trim(line, "0123456789:-") == "" {
		file = name
	}
	// In stored evidence the source folder is {source}, or its path in a container.
	if _, rest, found := strings.Cut(file, "{source}/"); found {
		file = rest
	} else if _, rest, found := strings.Cut(file, "/source/"); found && path.IsAbs(file) {
		file = rest
	}
	return strings.TrimPrefix(path.Clean(file), "/")
}

// Distinct sorts flaws, and keeps each once.
func Distinct(flaws []results.Flaw) []results.Flaw {
	slices.SortFunc(flaws, func(a, b results.Flaw) int {
		return cmp.Or(cmp.Compare(a.Check, b.Check), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.File, b.File))
	})
	return slices.Compact(flaws)
}
