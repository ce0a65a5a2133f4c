package report

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"flagrant/internal/analysis"
)

// markdownLimit is under the 65,536 characters of a comment on GitHub.
const markdownLimit = 60_000

// writeMarkdown shortens the tables until the report fits a pull-request comment.
func writeMarkdown(w io.Writer, s *analysis.Summary) error {
	d := document{s}
	sections := append([]section{d.challengeSection()}, d.details()...)
	for rows := 120; ; rows = rows * 2 / 3 {
		var page bytes.Buffer
		markdownHeadline(&page, d, rows)
		for _, section := range sections {
			fmt.Fprintf(&page, "\n<details>\n<summary>%s</summary>\n", section.Title)
			markdownSection(&page, section, rows)
			page.WriteString("\n</details>\n")
		}
		if page.Len() <= markdownLimit || rows == 0 {
			_, err := page.WriteTo(w)
			return err
		}
	}
}

func markdownHeadline(w io.Writer, d document, rows int) {
	fmt.Fprintf(w, "## Flagrant on %s\n", markdownText(d.title()))
	for _, alert := range d.alerts() {
		fmt.Fprintf(w, "\n> **Note:** %s\n", markdownText(alert))
	}
	rates := table{Head: []string{"Scanner", "Rate (95% interval)", "Basis", "Trials of note"}}
	var also []string
	for _, h := range d.headlines() {
		rates.add(h.Scanner, h.Label+" "+rateText(h.Rate), h.Basis, h.Caveats)
		for _, line := range h.Also {
			also = append(also, fmt.Sprintf("- **%s** · %s\n", markdownText(h.Scanner), markdownText(line)))
		}
	}
	markdownTable(w, rates, len(rates.Rows))
	if len(also) > 0 {
		fmt.Fprint(w, "\n", strings.Join(also, ""))
	}
	for _, c := range d.Comparisons {
		fmt.Fprintf(w, "\n**Verdict: %s.** %s\n\n", markdownText(c.Headline()), markdownText(gapText(c)))
		for _, note := range verdictNotes(c) {
			fmt.Fprintf(w, "- %s\n", markdownText(note))
		}
	}
	if faults := d.faultSection(); d.Invalid > 0 {
		fmt.Fprintf(w, "\n### %s\n", faults.Title)
		markdownSection(w, faults, rows)
	}
}

func markdownSection(w io.Writer, s section, rows int) {
	fmt.Fprintf(w, "\n%s\n", markdownText(s.Note))
	for _, t := range s.Tables {
		if t.Caption != "" {
			fmt.Fprintf(w, "\n#### %s\n", markdownText(t.Caption))
		}
		markdownTable(w, t, rows)
	}
}

func markdownTable(w io.Writer, t table, rows int) {
	fmt.Fprintln(w)
	for i, row := range append([][]cell{t.Header()}, t.Shown(rows)...) {
		for _, c := range row {
			fmt.Fprintf(w, "| %s ", markdownText(c.Text))
			if c.Detail != "" {
				fmt.Fprintf(w, "<br>%s ", markdownText(c.Detail))
			}
		}
		fmt.Fprintln(w, "|")
		if i == 0 {
			fmt.Fprintln(w, strings.Repeat("|---", len(row))+"|")
		}
	}
	if rest := t.Rest(rows); rest != "" {
		fmt.Fprintf(w, "\n%s\n", rest)
	}
}

// markdownText keeps one line from becoming markup. Code hosts also make links,
// mentions and references out of plain text, whatever is escaped, so an
// invisible word joiner breaks those up.
func markdownText(line string) string {
	const joiner = "&#8288;"
	var out strings.Builder
	for i, r := range line {
		before, after := line[:i], line[i+1:]
		switch {
		case r == '&':
			out.WriteString("&amp;")
		case r == '<':
			out.WriteString("&lt;")
		case r == '>':
			out.WriteString("&gt;")
		case r == '|':
			out.WriteString("&#124;")
		case r == '_' && isLetter(before[max(0, i-1):]) && isLetter(after[:min(1, len(after))]):
			// Within a word, it is no emphasis.
			out.WriteRune(r)
		case strings.ContainsRune("\\`*_[]~$", r):
			out.WriteString(`\` + string(r))
		case r == '@' && before == "pass" && !strings.Contains(after, "."):
			// pass@3 is neither a mention nor an address.
			out.WriteRune(r)
		case r == '@', r == '#', r == ':' && strings.HasPrefix(after, "//"):
			out.WriteString(string(r) + joiner)
		case r == '.' && strings.EqualFold(before[max(0, i-3):], "www"):
			out.WriteString(joiner + ".")
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

func isLetter(char string) bool { return char >= "a" && char <= "z" || char >= "A" && char <= "Z" }
