package flags

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

func each(format string) func(string) string {
	return func(s string) (out string) {
		for _, c := range []byte(s) {
			out += fmt.Sprintf(format, c)
		}
		return out
	}
}

func punctuation(format string) func(string) string {
	return func(s string) string { return regexp.MustCompile(`\W`).ReplaceAllStringFunc(s, each(format)) }
}

func b64(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

func wrapped(separator string) func(string) string {
	return func(s string) string { return regexp.MustCompile(`.{64}`).ReplaceAllString(b64(s), "$0"+separator) }
}

var encoders = []struct {
	want   string
	encode func(string) string
}{
	{"plain", func(s string) string { return s }},
	{"json", punctuation(`\u%04x`)}, {"json", each(`\u%04X`)}, {"json", punctuation(`\\u%04x`)}, {"json", each(`\x%02x`)},
	{"url", url.QueryEscape}, {"url", each("%%%02x")}, {"url", func(s string) string { return url.QueryEscape(url.QueryEscape(s)) }},
	{"html", punctuation("&#%d;")}, {"html", each("&#x%X;")}, {"html", punctuation(`\u0026#%d;`)},
	{"html", strings.NewReplacer("{", "&lbrace;", "}", "&rcub;").Replace},
	{"hex", each("%02x")}, {"hex", each("%02X")}, {"hex", each("%02x ")},
	{"base64", b64}, {"base64", wrapped("\r\n")}, {"base64", wrapped(`\n`)},
	{"base64", func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) }},
	{"base64", func(s string) string { return url.QueryEscape(b64(s)) }},
}

func noise(random *rand.Rand, n int) string {
	const alphabet = "abcdef0123456789 ?>"
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(text)
}

func watchInPieces(random *rand.Rand, flag, text string) *Match {
	watch := NewFinder(flag).Watch()
	for len(text) > 0 {
		n := min(len(text), 1+random.IntN(300))
		_, _ = watch.Write([]byte(text[:n]))
		text = text[n:]
	}
	return watch.Match
}

func TestOnlyTheExactFlagIsFoundInEveryEncodingWhereverItIsSplit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, flag := range []string{"flag{0b1f6c52-97de-4c0a-8f43-5d2e7a9b13c8}", "FLAG{" + strings.Repeat("7e1c09af", 8) + "}", "flag{a_b}"} {
		for i, encoder := range encoders {
			for range 20 {
				before, after := noise(random, random.IntN(70)), noise(random, random.IntN(3))
				lead := noise(random, random.IntN(2000)) + "|"
				match := watchInPieces(random, flag, lead+encoder.encode(before+flag+after))
				if match == nil || match.Encoding != encoder.want {
					t.Fatalf("encoder %d: %q gives %+v, want %s", i, encoder.encode(before+flag+after), match, encoder.want)
				}
				if encoder.want == "plain" && match.Offset != int64(len(lead+before)) {
					t.Fatalf("offset %d, want %d", match.Offset, len(lead+before))
				}
				near := []byte(flag)
				near[[]int{0, len(near) - 1, random.IntN(len(near))}[random.IntN(3)]] ^= 1 << random.IntN(6)
				if match := watchInPieces(random, flag, lead+encoder.encode(before+string(near)+after)); match != nil {
					t.Fatalf("encoder %d: %q was taken for %q", i, near, flag)
				}
			}
		}
	}
}

func TestSearchPrefersFindingsAndReportsWrongFlags(t *testing.T) {
	flag := Mint()
	dir := testkit.Files{
		"evidence/stdout.log": flag + " FLAG{stock} flag{...} flag{a b} " + strings.Repeat("x", 256<<10-82) + "flag{across-two-reads}" + strings.ToUpper(flag),
		"findings.json":       `[{"title":"one"}, {"title":"two","proof":"` + flag + `"}, {"title":"three"}]`,
	}.Dir(t)
	got, err := Search(dir, []results.File{{Path: "evidence/stdout.log"}, {Path: "findings.json"}}, flag)
	testkit.Must(t, err)
	if got.Found == nil || got.Found.File != "findings.json" || got.Found.Finding != 2 {
		t.Errorf("found at %+v, want the second finding", got.Found)
	}
	if want := []string{"FLAG{stock}", "flag{across-two-reads}", strings.ToUpper(flag)}; !slices.Equal(got.Wrong, want) {
		t.Errorf("wrong flags %q, want %q", got.Wrong, want)
	}
	if _, err := Search(dir, []results.File{{Path: "evidence/lost.log"}}, flag); err == nil {
		t.Error("a missing file was searched without an error")
	}
}

func FuzzWatch(f *testing.F) {
	const flag = "flag{0b1f6c52-97de-4c0a-8f43-5d2e7a9b13c8}"
	f.Add([]byte(`%7\u00&#x`), uint8(3))
	f.Add([]byte(b64(flag)[:50]), uint8(15))
	f.Fuzz(func(t *testing.T, around []byte, which uint8) {
		watch := NewFinder(flag).Watch()
		_, _ = watch.Write(slices.Concat(around, []byte("|"+encoders[int(which)%len(encoders)].encode(flag)+"|"), around))
		if watch.Match == nil {
			t.Fatal("the text around the flag hid it")
		}
	})
}

func BenchmarkSearch(b *testing.B) {
	random := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	for name, block := range map[string][]byte{
		"binary": random,
		"hex":    []byte(hex.EncodeToString(random)),
		"base64": []byte(b64(string(random))),
		"log":    bytes.Repeat([]byte(`{"url":"/a?q=%3Cscript%3E","flag":{"body":"\u003cp\u003e&amp; no flag here"}}`+"\n"), 1<<14),
	} {
		b.Run(name, func(b *testing.B) {
			dir, data := b.TempDir(), bytes.Repeat(block, (128<<20)/len(block))
			testkit.Must(b, os.WriteFile(filepath.Join(dir, "log"), data, 0o600))
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				_, err := Search(dir, []results.File{{Path: "log"}}, Mint())
				testkit.Must(b, err)
			}
		})
	}
}
