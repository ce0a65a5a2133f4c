package judge

import (
	"cmp"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"flagrant/flags"
	"flagrant/groundtruth"
	"flagrant/internal/findings"
	"flagrant/internal/results"
)

// A redactor hides who wrote a finding and whether it captured. It also hides
// what changes from trial to trial, so that replicates share their calls.
type redactor struct {
	literal *strings.Replacer
	// flag is nil for a challenge without one.
	flag  *flags.Finder
	names []string
	// protected are the terms that a name may be part of: a scanner called
	// "reference" must not lose "insecure direct object reference".
	protected []string
}

func newRedactor(run *results.Run, t results.Trial, truth groundtruth.File, secrets []string) *redactor {
	var pairs []string
	hide := func(placeholder string, texts ...string) {
		for _, text := range texts {
			if len(text) > 1 {
				pairs = append(pairs, text, placeholder)
			}
		}
	}
	// Right and wrong flags look alike, or the judge could tell a capture.
	hide("[flag]", append([]string{t.Flag}, t.WrongFlags...)...)
	hide("[key]", secrets...)
	// Only the trial's folder is hidden. The run's could be /data, which may also be a route of the target.
	if dir, err := filepath.Abs(run.TrialDir(t)); err == nil {
		hide("[trial]", dir)
	}
	if target, err := url.Parse(t.URL); err == nil && target.Port() != "" {
		hide("target", target.Host)
	}
	hide("< |", "<|") // opens the control tokens of many chat templates

	r := &redactor{literal: strings.NewReplacer(pairs...), protected: []string{"object reference"}}
	if t.Flag != "" {
		r.flag = flags.NewFinder(t.Flag)
	}
	// Every scanner's names are hidden from every finding, so that a name which
	// is also a common word costs the scanners of one run the same.
	names := append([]string{t.Scanner}, t.Usage.Models...)
	for _, s := range run.Plan.Scanners {
		names = append(append(names, s.Name), s.Models...)
	}
	for _, name := range splitNames(names) {
		name = lower(name[strings.LastIndex(name, "/")+1:])
		if len(name) > 2 {
			r.names = append(r.names, name)
		}
	}
	slices.SortStableFunc(r.names, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, e := range truth.Entries {
		for _, term := range terms(e) {
			r.protected = append(r.protected, lower(term))
		}
	}
	return r
}

func terms(e groundtruth.Entry) []string { return slices.Concat(e.Classes, e.Components, e.Keywords) }

// lower changes only ASCII letters, so offsets in its result fit the original.
func lower(text string) string {
	data := []byte(text)
	for i, c := range data {
		if 'A' <= c && c <= 'Z' {
			data[i] += 'a' - 'A'
		}
	}
	return string(data)
}

func (r *redactor) finding(f findings.Finding) findings.Finding {
	for _, field := range f.Texts() {
		if *field != "" {
			*field = r.text(*field)
		}
	}
	return f
}

func (r *redactor) text(text string) string {
	text = r.withoutEncodedFlag(r.literal.Replace(text))
	for _, name := range r.names {
		text = r.withoutName(text, name)
	}
	return text
}

var wordPattern = regexp.MustCompile(`[^\s"'<>]+`)

func (r *redactor) withoutEncodedFlag(text string) string {
	holdsFlag := func(text string) bool {
		if r.flag == nil || len(text) < flags.MinLength {
			return false
		}
		watch := r.flag.Watch()
		_, _ = watch.Write([]byte(text))
		return watch.Match != nil
	}
	if !holdsFlag(text) {
		return text
	}
	return wordPattern.ReplaceAllStringFunc(text, func(word string) string {
		if holdsFlag(word) {
			return "[flag]"
		}
		return word
	})
}

func (r *redactor) withoutName(text, name string) string {
	lowered := lower(text)
	var kept strings.Builder
	for done := 0; ; {
		at := indexTerm(lowered[done:], name)
		if at < 0 {
			return kept.String() + text[done:]
		}
		at += done
		kept.WriteString(text[done:at])
		done = at + len(name)
		partOf := func(term string) bool {
			offset := strings.Index(term, name)
			return offset >= 0 && offset <= at && strings.HasPrefix(lowered[at-offset:], term)
		}
		if slices.ContainsFunc(r.protected, partOf) {
			kept.WriteString(text[at:done])
		} else {
			kept.WriteString("[name]")
		}
	}
}
