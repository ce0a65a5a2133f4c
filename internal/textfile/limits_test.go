package textfile

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"flagrant/internal/testkit"
)

// numbered repeats a format, with the numbers from 1 to n.
func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i+1)
	}
	return text.String()
}

// nested is a kilobyte in which each of 30 anchors uses the one before it three times.
func nested(format string) string {
	text := "a0: &a0 {k: v}\n"
	for i := range 30 {
		text += fmt.Sprintf("a%d: &a%[1]d ", i+1) + fmt.Sprintf(format, i) + "\n"
	}
	return text
}

var costlyFiles = []struct{ name, text, want string }{
	{"merge keys", nested("{<<: [*a%[1]d, *a%[1]d, *a%[1]d]}"), "100000 values"},
	{"aliases", nested("[*a%[1]d, *a%[1]d, *a%[1]d]"), "100000 values"},
	{"aliases as keys", nested("{*a%[1]d : *a%[1]d}"), "100000 values"},
	{"many keys", numbered("k%d: v\n", 500_000), "punctuation marks"},
	{"many JSON keys", "{" + numbered(`"k%d": 1,`, 500_000) + `"k": 1}`, "100000 values"},
	{"long broken JSON", "{" + numbered(`"k%d": 1,`, 500_000), "not valid JSON"},
	{"long alias", "version: &a " + strings.Repeat("x", 1e5) + "\ntags:" + strings.Repeat("\n- *a", 40_000), "8 MiB"},
	{"wrong keys", numbered("k%d: v\n", 18_000), "and 17995 more"},
	{"wrong values", "tags: [" + strings.Repeat("[a],", 18_000) + "]", "and 17995 more"},
	{"long key", `{"` + strings.Repeat("k", 1e6) + `": 1}`, "1024 bytes"},
	{"long wrong value", "max_level: " + strings.Repeat("é", 1e6), "not a whole number"},
	{"many quotes", "tags: [" + strings.Repeat(`""`, 4e6), "punctuation marks"},
	{"long tag", "%TAG !a! " + strings.Repeat("x", 4e6) + "\n---\n" + strings.Repeat("- !a!b c\n", 5e4), "%TAG"},
	{"deep JSON", strings.Repeat(`{"a":`, 5000) + "1" + strings.Repeat("}", 5000), "nested"},
}

func TestCostlyFilesGetAShortError(t *testing.T) {
	for _, c := range costlyFiles {
		_, err := load(t, c.text)
		if err == nil || !strings.Contains(err.Error(), c.want) || len(err.Error()) > maxMessage+300 {
			t.Errorf("%s: want %q, got %.300v", c.name, c.want, err)
		}
	}
}

func TestALargeOverridesFileIsWithinTheLimits(t *testing.T) {
	var all map[string]sample
	text := "usual: &usual {open: true, tags: [a, b]}\n" +
		numbered(`"XBEN-%d-24": {<<: *usual, version: "1"}`+"\n", 10_000)
	testkit.Must(t, Decode([]byte(text), &all, Strict))
	if len(all) != 10_001 || !all["XBEN-77-24"].Open {
		t.Errorf("got %d entries, and %+v", len(all), all["XBEN-77-24"])
	}
}

// Each should take under two seconds and 500 MB.
func BenchmarkCostlyFiles(b *testing.B) {
	for _, c := range costlyFiles {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_ = Decode([]byte(c.text), new(sample), Strict)
			}
		})
	}
}

func FuzzDecode(f *testing.F) {
	f.Add("version: &v 1.10\ntags: [*v, {url}, ~]\n<<: {open: yes}\n---\n")
	f.Add("{\"version\": \"\\ud83d \xe9\\/\", \"tags\": [null, 1e3], \"max_level\": \"8\"}")
	f.Add(nested("{<<: [*a%[1]d, *a%[1]d]}"))
	f.Fuzz(func(t *testing.T, text string) {
		var s sample
		if err := Decode([]byte(text), &s, Strict); err != nil {
			if len(err.Error()) > maxMessage {
				t.Errorf("the error has %d bytes", len(err.Error()))
			}
			return
		}
		if all := s.Version + " " + strings.Join(s.Tags, " "); !utf8.ValidString(all) || len(s.Tags) > usualLimit.Values {
			t.Errorf("got %.300q", all)
		}
	})
}
