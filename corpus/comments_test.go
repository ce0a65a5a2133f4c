package corpus

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestStrip(t *testing.T) {
	for _, c := range [][3]string{
		{"sql", "-- a\nSELECT 1 -- b\n  -- c\nFROM/* d /* e */ f */t", "SELECT 1\nFROM t"},
		{"sql", `SELECT 'it''s -- so', "a--b", '\' -- c`, `SELECT 'it''s -- so', "a--b", '\'`},
		{"sql", `SELECT E'\' -- so', $a$ -- $a$, $1 -- it's`, `SELECT E'\' -- so', $a$ -- $a$, $1`},
		{"js", "x = /[/]\\/*'/ // a\ny = a / b // c / d\nz = `//\n`; /* e\n f */", "x = /[/]\\/*'/\ny = a / b\nz = `//\n`;"},
		{"js", "  /* a */ return /\\/\\//.test('http://x')", "  return /\\/\\//.test('http://x')"},
		{"python", "a = b // 2  # c\ns = '''\n# kept\n'''", "a = b // 2\ns = '''\n# kept\n'''"},
		{"go", "s := `\\` // a", "s := `\\`"},
	} {
		if got, _ := syntaxOf(c[0]).strip(c[1]); got != c[2]+"\n" {
			t.Errorf("%s: %q became %q", c[0], c[1], got)
		}
	}
}

func TestStrippedCodeShowsNoTraceOfItsComments(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 500 {
		var plain, commented string
		for range 1 + random.IntN(6) {
			line := pick("SELECT a", "  FROM t", "WHERE b = '--'", `AND "/*" = 'it''s'`)
			plain += line + "\n"
			commented += pick("", "-- it's\n", "  /* a\n b */\n") + line + pick("", " -- \"", "\t/* -- */") + "\n"
		}
		if got, _ := syntaxOf("sql").strip(commented); got != plain {
			t.Fatalf("%q became %q", commented, got)
		}
	}
}

func FuzzStrip(f *testing.F) {
	f.Add("a /* b */ 'c' // d\n$$ -- e $$ # f /[/]/")
	f.Fuzz(func(t *testing.T, code string) {
		for _, language := range []string{"sql", "js", "python", "go"} {
			got, ok := syntaxOf(language).strip(code)
			if !ok {
				continue
			}
			if len(got) > len(code)+1 || !strings.ContainsAny(code, "-/#") && got != strings.Trim(code, "\n")+"\n" {
				t.Errorf("%s: %q became %q", language, code, got)
			}
		}
		for heading, section := range sections(code) {
			if !strings.Contains(code, section.text) {
				t.Errorf("the section %q is %q", heading, section.text)
			}
		}
	})
}
