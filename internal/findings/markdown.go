package findings

import (
	"iter"
	"strconv"
	"strings"
)

type markdownLine struct {
	text string
	// start and end are offsets in the document; end is past the newline.
	start, end int
	// fenced is true within a code block, where nothing is a heading.
	fenced bool
}

func markdownLines(body string) iter.Seq[markdownLine] {
	return func(yield func(markdownLine) bool) {
		offset, fence := 0, ""
		for line := range strings.Lines(body) {
			trimmed := strings.TrimSpace(line)
			switch {
			case fence != "":
				if strings.HasPrefix(trimmed, fence) && strings.Trim(trimmed, fence[:1]) == "" {
					fence = ""
				}
			case strings.HasPrefix(trimmed, "```") || strings.HasPrefix(trimmed, "~~~"):
				if info := strings.TrimLeft(trimmed, trimmed[:1]); !strings.Contains(info, "`") {
					fence = trimmed[:len(trimmed)-len(info)]
				}
			}
			if !yield(markdownLine{strings.TrimRight(line, " \t\n"), offset, offset + len(line), fence != ""}) {
				return
			}
			offset += len(line)
		}
	}
}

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
// It returns none when the split is in doubt, since a wrong count is worse than no count.
func numberedHeadings(body string) (starts []int) {
	for line := range markdownLines(body) {
		number, severity, _ := numberedHeading(line.text)
		next := number == len(starts)+1
		switch {
		case number == 0, line.fenced && !next:
		case line.fenced, !next, severity == "":
			// ARTEX does not escape fences, so a heading within one may be real or quoted.
			return nil
		default:
			starts = append(starts, line.start)
		}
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
	if !ok || !strings.HasPrefix(strings.TrimSpace(rest), "**ID:** vuln-") {
		return Finding{}, false
	}
	rec := record{members: []member{{key: "title", value: title}}}
	section, start := "", 0
	closeSection := func(end int) {
		if value := strings.TrimSpace(rest[start:end]); section != "" && value != "No description provided." {
			rec.members = append(rec.members, member{key: section, value: value})
		}
	}
	for line := range markdownLines(rest) {
		switch label, value, isLabel := strings.Cut(line.text, ":** "); {
		case line.fenced:
		case section != "" && strings.HasPrefix(line.text, "**ID:** vuln-"), len(rec.members) > maxKeys:
			return Finding{}, false // Several of these files were joined into one.
		case isStrixSection(line.text) && !rec.has(fold(line.text[3:])):
			closeSection(line.start)
			section, start = fold(line.text[3:]), line.end
		case section == "" && isLabel:
			rec.members = append(rec.members, member{key: fold(strings.TrimPrefix(label, "**")), value: value})
		}
	}
	closeSection(len(rest))
	f := strixFinding(rec)
	f.Proof = paragraphs(f.Proof, rec.first("codeanalysis"))
	return f, true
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
