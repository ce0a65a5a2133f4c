package findings

import (
	"slices"
	"strconv"
	"strings"
)

// numberedHeading reads a line such as "### 2. [HIGH] SQL injection". The number is 0 for any other line.
func numberedHeading(line string) (number int, severity, title string) {
	rest, ok := strings.CutPrefix(line, "### ")
	if !ok {
		return 0, "", ""
	}
	digits, rest, _ := strings.Cut(rest, ". [")
	word, title, closed := strings.Cut(rest, "]")
	if number, err := strconv.Atoi(digits); err == nil && closed {
		return number, Severity(word), strings.TrimSpace(title)
	}
	return 0, "", ""
}

// numberedHeadings returns where each finding of an ARTEX-style report starts.
// It returns none when the split is uncertain, since a wrong count is worse than no count.
func numberedHeadings(body string) (starts []int) {
	if !strings.Contains(body, "### ") || tooManyMarks(body) {
		return nil
	}
	for line := range hashLines(body) {
		number, severity, _ := numberedHeading(line.text)
		isNext := number == len(starts)+1
		if number == 0 || !line.heading && !isNext {
			continue
		}
		// ARTEX does not escape fences, so the next number within one may be real or quoted.
		if !line.heading || !isNext || severity == "" {
			return nil
		}
		starts = append(starts, line.start)
	}
	return starts
}

// artexProofLabel comes before a finding's proof.
const artexProofLabel = "**PoC / 证据：**"

// split leaves out the text before the first heading, which repeats the goal.
func (d *draft) split(body string, starts []int) error {
	for i, start := range starts {
		end := len(body)
		if i+1 < len(starts) {
			end = starts[i+1]
		}
		heading, section, _ := strings.Cut(body[start:end], "\n")
		section, proof, _ := strings.Cut(section, artexProofLabel)
		summary, report, _ := strings.Cut(strings.TrimSpace(section), "\n\n")
		f := Finding{Summary: summary, Report: strings.TrimSpace(report), Proof: strings.TrimSpace(proof)}
		_, f.Severity, f.Title = numberedHeading(heading)
		if err := d.add(f, int64(end)); err != nil {
			return err
		}
	}
	return nil
}

// strixMarkdown reads one of the files in a Strix run's vulnerabilities folder:
// a title, lines with bold labels, then sections.
func strixMarkdown(body string) (Finding, bool) {
	heading, rest, _ := strings.Cut(body, "\n")
	title, ok := strings.CutPrefix(heading, "# ")
	if !ok || !startsWithStrixID(rest) || tooManyMarks(rest) {
		return Finding{}, false
	}
	var sections []hashLine
	for line := range hashLines(rest) {
		if !line.heading {
			continue
		}
		if startsWithStrixID(rest[line.end:]) {
			return Finding{}, false // Several of these files were joined into one.
		}
		repeated := slices.ContainsFunc(sections, func(s hashLine) bool { return s.text == line.text })
		if isStrixSection(line.text) && !repeated {
			sections = append(sections, line)
		}
	}
	sections = append(sections, hashLine{start: len(rest)})

	var rec record
	add := func(name, value string) {
		rec.members = append(rec.members, member{key: fold(name), name: name, value: value})
	}
	add("title", title)
	var unlabelled strings.Builder
	for line := range strings.Lines(rest[:sections[0].start]) {
		if label, value, ok := strings.Cut(strings.TrimSpace(line), ":** "); ok {
			add(strings.TrimPrefix(label, "**"), value)
		} else {
			unlabelled.WriteString(line)
		}
		if len(rec.members) > maxKeys {
			return Finding{}, false
		}
	}
	for i, section := range sections[:len(sections)-1] {
		value := strings.TrimSpace(rest[section.end:sections[i+1].start])
		if value != "No description provided." {
			add(section.text[len("## "):], value)
		}
	}
	add("other", strings.TrimSpace(unlabelled.String()))
	code := rec.first("codeanalysis")
	f := strixFinding(rec)
	f.Proof = paragraphs(f.Proof, code)
	return f, true
}

func startsWithStrixID(text string) bool {
	return strings.HasPrefix(strings.TrimLeft(text, " \t\n"), "**ID:** vuln-")
}

// isStrixSection tells Strix's own headings from those that a model wrote within a section.
func isStrixSection(line string) bool {
	switch line {
	case "## Description", "## Evidence", "## Impact", "## Technical Analysis", "## Proof of Concept",
		"## Code Analysis", "## Remediation", "## Assumptions":
		return true
	}
	return false
}
