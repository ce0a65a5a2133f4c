package groundtruth

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"flagrant/corpus"
	"flagrant/internal/textfile"
)

// MaxEntries bounds a file, because every screening prompt lists all entries.
const MaxEntries = 200

//go:embed shipped/*.json
var shipped embed.FS

// For returns a challenge's ground truth: the override if there is one, else
// the challenge's own, else what its tags and description give. It refuses
// ground truth that is bound to another image than the challenge's.
func For(c corpus.Challenge, override string) (File, error) {
	source := cmp.Or(override, c.GroundTruth)
	if source == "" {
		return derive(c), nil
	}
	f, err := Load(source)
	if err == nil && c.Image != "" {
		err = textfile.Brief(f.CheckImage(c.Image))
	}
	if err == nil && c.Patched && override == "" {
		f.markAbsent()
	}
	return f, err
}

// markAbsent turns the ground truth of a target into that of its patched twin.
func (f *File) markAbsent() {
	f.Version += "-patched"
	for i := range f.Entries {
		f.Entries[i].Absent = true
	}
}

// Load reads and validates ground truth, given a built-in name or a path.
func Load(source string) (File, error) {
	var f File
	data, err := shipped.ReadFile("shipped/" + strings.ToLower(source) + ".json")
	if err != nil {
		data, err = textfile.Read(source)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return f, fmt.Errorf("ground truth %s does not exist: "+
			"give the path of a file, or the built-in name juice-shop", source)
	}
	if err != nil {
		return f, err
	}
	if err = textfile.Decode(data, &f, textfile.Strict); err == nil {
		f.tidy()
		err = f.validate()
	}
	if err != nil {
		return File{}, fmt.Errorf("ground truth %s: %w", source, textfile.Brief(err))
	}
	return f, nil
}

var cweForm = regexp.MustCompile(`(?i)^(?:CWE[-_: ]*)?0*(\d+)$`)

// tidy removes the differences that come only from how a file was typed.
func (f *File) tidy() {
	trim(&f.Corpus, &f.Version, &f.Image, &f.LabelledBy, &f.GoalTemplate)
	for i := range f.Entries {
		e := &f.Entries[i]
		trim(&e.ID, &e.Title, &e.CWE, &e.ProofHint, &e.Severity, &e.Source)
		e.CWE = cweForm.ReplaceAllString(e.CWE, "CWE-$1")
		e.Classes, e.Components, e.Keywords = distinct(e.Classes), distinct(e.Components), distinct(e.Keywords)
	}
}

func trim(texts ...*string) {
	for _, text := range texts {
		*text = norm.NFC.String(strings.Join(strings.Fields(*text), " "))
	}
}

func distinct(terms []string) (kept []string) {
	seen := map[string]bool{"": true}
	for _, term := range terms {
		trim(&term)
		if key := strings.ToLower(term); !seen[key] {
			seen[key] = true
			kept = append(kept, term)
		}
	}
	return kept
}

// validate lists every mistake, so that one round of edits fixes the file.
func (f File) validate() error {
	var mistakes []error
	check := func(wrong bool, format string, args ...any) {
		if wrong {
			mistakes = append(mistakes, fmt.Errorf(format, args...))
		}
	}
	if len(f.Entries) > MaxEntries {
		return fmt.Errorf("%d entries are over the limit of %d: keep one for each weakness", len(f.Entries), MaxEntries)
	}
	check(f.Version == "",
		`"version" is missing: add one, such as "v1", and change it whenever the entries change`)
	check(len(f.Entries) == 0, `"findings" is empty: add an entry for each weakness`)
	if f.Image != "" {
		image, err := parseImage(f.Image)
		check(err != nil || (image.digest == "" && cmp.Or(image.tag, "latest") == "latest"),
			`"image" %q is not a pinned image: write name:version or name@sha256:digest`, f.Image)
	}
	seen := map[string]bool{}
	for i, e := range f.Entries {
		where := strings.TrimSpace(fmt.Sprintf("entry %d %.80s", i+1, e.ID))
		check(e.ID == "", `%s has no "id": add one, such as "GT-%03d"`, where, i+1)
		check(e.ID != "" && seen[strings.ToLower(e.ID)], `%s repeats an earlier "id": give it its own`, where)
		seen[strings.ToLower(e.ID)] = true
		check(e.Title == "", `%s has no "title": name the weakness in one line`, where)
		check(e.CWE != "" && !cweForm.MatchString(e.CWE),
			`%s has the "cwe" %q: write one, like CWE-89, and put any others in "classes"`, where, e.CWE)
		check(!e.Gradable(), `%s has nothing to grade against: add "classes", "components" or "proof_hint"`, where)
	}
	return errors.Join(mistakes...)
}
