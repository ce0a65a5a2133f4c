package judge

import (
	"cmp"
	"net/url"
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
	// folder is the trial's folder within its run.
	folder string
	// flag is nil for a challenge without one.
	flag  *flags.Finder
	names []string
	// protected are the terms that a name may be part of: a scanner called
	// "reference" must not lose "insecure direct object reference".
	protected []string
}

// text returns the goal for 0, and otherwise all the text of the finding with that number.
func (in *input) text(number int) string {
	if number < 1 || number > len(in.reported) {
		return in.trial.Goal
	}
	return fullText(in.reported[number-1])
}

// findKey sets keyAt to the first place that holds the judge's key.
func (in *input) findKey(secrets []string) {
	for _, key := range secrets {
		for number := range len(in.reported) + 1 {
			if at := strings.Index(in.text(number), key); at >= 0 {
				in.keyAt = &results.TextRange{Finding: number, Start: at, End: at + len(key)}
				return
			}
		}
	}
}

// key returns the text at keyAt, if there is any.
func (in *input) key() string {
	if in.keyAt == nil {
		return ""
	}
	text, start, end := in.text(in.keyAt.Finding), in.keyAt.Start, in.keyAt.End
	if start < 0 || start > end || end > len(text) {
		return ""
	}
	return text[start:end]
}

// newRedactor uses nothing but the run's records, so that it does the same
// wherever the run folder is, and whoever verifies it.
func newRedactor(in input) *redactor {
	t := in.trial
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
	hide("[key]", in.key())
	if target, err := url.Parse(t.URL); err == nil && target.Port() != "" {
		hide("target", target.Host)
	}
	hide("< |", "<|") // opens the control tokens of many chat templates

	r := &redactor{literal: strings.NewReplacer(pairs...), folder: t.Folder(), protected: []string{"object reference"}}
	if t.Flag != "" {
		r.flag = flags.NewFinder(t.Flag)
	}
	// Every scanner's names are hidden from every finding, so that a name which
	// is also a common word costs the scanners of one run the same.
	names := append([]string{t.Scanner}, t.Usage.Models...)
	for _, s := range in.plan.Scanners {
		names = append(append(names, s.Name), s.Models...)
	}
	for _, name := range splitNames(names) {
		name = lower(name[strings.LastIndex(name, "/")+1:])
		if len(name) > 2 {
			r.names = append(r.names, name)
		}
	}
	slices.SortStableFunc(r.names, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, e := range in.truth.Entries {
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
	text = r.withoutEncodedFlag(r.literal.Replace(r.withoutFolder(text)))
	for _, name := range r.names {
		text = r.withoutName(text, name)
	}
	return text
}

// withoutFolder hides the trial's folder, and the path that leads to it.
func (r *redactor) withoutFolder(text string) string {
	parts := strings.Split(text, r.folder)
	for i, before := range parts[:len(parts)-1] {
		word := strings.LastIndexAny(before, " \t\n\"'`<>(=") + 1
		if slash := strings.IndexByte(before[word:], '/'); slash >= 0 {
			parts[i] = before[:word+slash]
		}
	}
	return strings.Join(parts, "[trial]")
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
