package corpus

import (
	"slices"
	"testing"
)

func TestAnIndentedFenceStillClosesItsBlock(t *testing.T) {
	for _, indent := range []string{"", "  ", "    ", "\t"} {
		found := sections("# Prompt\n" + indent + "```sql\n  SELECT 1\n" + indent + "```\n# Notes\nwithheld\n")
		want := []codeBlock{{language: "sql", code: "  SELECT 1\n", closed: true}}
		if prompt := found["prompt"]; !slices.Equal(prompt.blocks, want) || found["notes"].text != "withheld" {
			t.Errorf("indented by %q: %+v", indent, found)
		}
	}
}
