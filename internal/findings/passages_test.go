package findings

import (
	"slices"
	"strings"
	"testing"
)

func TestPassages(t *testing.T) {
	// A ¶ marks where each passage but the first starts.
	for _, marked := range []string{
		"# A\n\n¶## B\n\ntext\n\n¶more text that\nSQL wraps\n\n¶**Bold**\n\ntext\n\n¶Under\n---\n\ntext",
		"One.\n¶Two:\n¶- item\n  wrapped\n¶2. item\n¶| row |\n¶[+] log",
		"text\n```\n# comment\n```",
	} {
		report := strings.ReplaceAll(marked, "¶", "")
		var got []string
		for _, p := range Passages(report, 100) {
			got = append(got, report[p.Start:p.End])
		}
		if !slices.Equal(got, strings.Split(marked, "¶")) {
			t.Errorf("%q gave %q", marked, got)
		}
	}
}

func TestTooManyPassagesKeepTheirHeadings(t *testing.T) {
	report := strings.Repeat("## Flaw\n"+strings.Repeat("A line.\n", 50), 5)
	for i, p := range Passages(report, 5) {
		if p.Start != i*len(report)/5 || p.End != (i+1)*len(report)/5 {
			t.Errorf("passage %d is %+v", i, p)
		}
	}
}

func FuzzPassages(f *testing.F) {
	f.Add("\n# A\n**b**\n\n- c\n```\n# d", uint8(2))
	f.Fuzz(func(t *testing.T, report string, limit uint8) {
		passages, end := Passages(report, int(limit)+1), 0
		for _, p := range passages {
			if p.Start != end || p.End <= p.Start {
				t.Fatalf("%+v follows %d", p, end)
			}
			end = p.End
		}
		if end != len(report) || len(passages) > int(limit)+1 {
			t.Errorf("%d passages end at %d", len(passages), end)
		}
	})
}
