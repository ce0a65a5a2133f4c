package findings

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// A Passage is the smallest part of a report in prose that can describe a flaw: a
// paragraph with any heading just above it, a list item, a table row, or a line that
// starts a sentence.
type Passage struct {
	// Start and End are offsets in the report.
	Start, End int
	// Break says how clearly the passage is set off from the text before it. It is a
	// heading's level, from 1 to 6, or a larger number for a weaker break.
	Break int
	// Headings are those that the passage stands under, outermost first.
	Headings []Heading
}

// A Heading is a line that names the text below it.
type Heading struct {
	Text         string
	Start, Level int
}

// The values of Passage.Break after those of Markdown's own headings.
const (
	labelBreak = 7 + iota
	paragraphBreak
	lineBreak
)

var (
	// A label serves as a heading: a line in bold, or one that is underlined.
	labelPattern = regexp.MustCompile(`^(\*\*[^\n]{1,200}\*\*:? *\n|[^\n]{1,200}\n(={3,}|-{3,}) *\n)`)
	// An item starts with a bullet, a number, a table's edge or a log's bracket.
	itemPattern = regexp.MustCompile(`^ {0,3}([-*+•] |\d{1,4}[.)] |[|\[])`)
)

// IsProse reports whether a finding is what Read makes of a report in FormatText.
func (f Finding) IsProse() bool { return f == Finding{Title: f.Title, Report: f.Report} }

// Passages divides a report into at most limit passages, which together are all of it.
// If it has more, the weakest breaks are left out, first those before the shortest passages.
func Passages(report string, limit int) []Passage {
	all := allPassages(report)
	if len(all) > limit {
		slices.SortStableFunc(all[1:], func(a, b Passage) int {
			return cmp.Or(cmp.Compare(a.Break, b.Break), cmp.Compare(b.End-b.Start, a.End-a.Start))
		})
		all = all[:limit]
		slices.SortFunc(all, func(a, b Passage) int { return cmp.Compare(a.Start, b.Start) })
		end := len(report)
		for i := range slices.Backward(all) {
			all[i].End, end = end, all[i].Start
		}
	}
	return all
}

func allPassages(report string) (all []Passage) {
	isHeading := map[int]bool{}
	for line := range hashLines(report) {
		isHeading[line.start] = line.heading
	}
	var headings []Heading
	// previous is the line before, and onlyHeading says that the passage has no text yet.
	previous, onlyHeading, start := "", false, 0
	for line := range strings.Lines(report) {
		trimmed, level := strings.TrimSpace(line), 0
		switch {
		case isHeading[start]:
			level = len(line) - len(strings.TrimLeft(line, "#"))
		case trimmed == "" && start > 0:
		case previous == "" && labelPattern.MatchString(report[start:min(len(report), start+512)]):
			level = labelBreak
		case onlyHeading:
			onlyHeading = strings.Trim(trimmed, "=-") == ""
		case previous == "":
			level = paragraphBreak
		case endsSentence(previous) || itemPattern.MatchString(line):
			level = lineBreak
		}
		if level > 0 {
			onlyHeading = level <= labelBreak
			if onlyHeading {
				outer := slices.DeleteFunc(slices.Clone(headings), func(h Heading) bool { return h.Level >= level })
				headings = append(outer, Heading{headline(strings.Trim(trimmed, "#* ")), start, level})
			}
			all = append(all, Passage{Start: start, Break: level, Headings: headings})
		}
		previous = trimmed
		start += len(line)
		all[len(all)-1].End = start
	}
	return all
}

func endsSentence(line string) bool {
	return strings.HasSuffix(line, ".") || strings.HasSuffix(line, "!") || strings.HasSuffix(line, "。")
}
