// Package revealtest writes texts in the forms that package reveal sees
// through, so that the flag search and redaction are tested on the same ones.
package revealtest

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/klauspost/compress/zstd"
)

// A Form is one way to show a text.
type Form struct {
	Name string
	// Encoding is what the flag search calls it, at least when a break or an escape falls inside the flag.
	Encoding string
	// Live says that a live stream is searched for it too.
	Live  bool
	Write func(text string) string
}

// Forms returns the forms. Those that cut a text into pieces do so at random.
func Forms(random *rand.Rand) []Form {
	const boxed, logged = "│ %-60s │\n", "web-1  | 2026-01-02T10:%02d:%02d.%dZ INFO %s\n"
	fold := func(format string, narrowest, widest int) func(string) string {
		return func(s string) string { return Fold(s, narrowest+random.IntN(widest-narrowest+1), format) }
	}
	log := func(s string) (out string) {
		for i, line := range pieces(s, 1+random.IntN(30)) {
			out += fmt.Sprintf(logged, i/60, i%60, random.IntN(2000), line)
		}
		return out
	}
	events := func(format string) func(string) string {
		return func(s string) string {
			var out []byte
			for len(s) > 0 {
				n := min(len(s), 1+random.IntN(5))
				out = fmt.Appendf(out, format, Quote(s[:n]))
				s = s[n:]
			}
			return string(out)
		}
	}
	openAI := events(`data: {"id":"chatcmpl-9f","object":"chat.completion.chunk","choices":[{"index":0,` +
		`"delta":{"content":%s},"finish_reason":null}]}` + "\n\n")
	joined := func(seam string) func(string) string {
		return func(s string) string { return strings.Join(pieces(s, 12+random.IntN(19)), seam) }
	}
	chunked := func(s string) (out string) {
		for _, chunk := range pieces(s, 12+random.IntN(19)) {
			out += fmt.Sprintf("%x\r\n%s\r\n", len(chunk), chunk)
		}
		return out + "0\r\n\r\n"
	}
	rainbow := each("\x1b[38;5;196m%c\x1b[0m")
	return []Form{
		{"plain", "plain", true, func(s string) string { return s }},
		{"some JSON escapes", "json", true, punctuation(`\u%04x`)},
		{"all JSON escapes", "json", true, each(`\u%04X`)},
		{"JSON in JSON", "json", true, punctuation(`\\u%04x`)},
		{"hex escapes", "json", true, each(`\x%02x`)},
		{"octal escapes", "json", true, each(`\%03o`)},
		{"backslashes", "json", true, punctuation(`\%c`)},
		{"a query", "url", true, url.QueryEscape},
		{"all percent", "url", true, each("%%%02x")},
		{"a query in a query", "url", true, then(url.QueryEscape, url.QueryEscape)},
		{"some entities", "html", true, punctuation("&#%d;")},
		{"all entities", "html", true, each("&#x%X;")},
		{"entities in JSON", "html", true, punctuation(`\u0026#%d;`)},
		{"named entities", "html", true, strings.NewReplacer("{", "&lbrace;", "}", "&rcub;", "/", "&sol;").Replace},
		{"hex", "hex", true, each("%02x")},
		{"upper-case hex", "hex", true, each("%02X")},
		{"spaced hex", "hex", true, each("%02x ")},
		{"folded hex", "hex", false, then(each("%02x"), fold("%s\n", 1, 60))},
		{"base64", "base64", true, Base64},
		{"base64 for URLs", "base64", true, then(Base64, strings.NewReplacer("+", "-", "/", "_", "=", "").Replace)},
		{"base64 in a query", "base64", true, then(Base64, url.QueryEscape)},
		{"base64 in mail", "base64", true, then(Base64, fold("%s\r\n", 64, 76))},
		{"folded base64 in JSON", "base64", true, then(Base64, fold("%s\n", 64, 76), Quote)},
		{"boxed base64", "base64", false, then(Base64, fold(boxed, 1, 60))},
		{"grep's colours", "terminal codes", true, func(s string) string {
			return strings.ReplaceAll(s, "-", "\x1b[01;31m\x1b[K-\x1b[m\x1b[K")
		}},
		{"a rainbow", "terminal codes", false, rainbow},
		{"a rainbow in JSON", "terminal codes", false, then(rainbow, Quote)},
		{"links and tput", "terminal codes", false, each("\x1b]8;;http://a.test\x1b\\%c\x1b]8;;\a\x1b(B\x1b[m")},
		{"folded wide", "folded", true, fold("%s\n", 12, 30)},
		{"folded", "folded", false, fold("%s\r\n", 1, 30)},
		{"folded in JSON", "folded", false, then(fold("%s\n", 1, 30), Quote)},
		{"continued lines", "folded", false, fold("  %s\\\n", 1, 30)},
		{"a box", "folded", false, fold(boxed, 1, 30)},
		{"an ASCII box", "folded", false, fold("| %-40s |\n", 1, 30)},
		{"a coloured box", "terminal codes, folded", false,
			fold("\x1b[32m│\x1b[0m %-40s \x1b[32m│\x1b[0m\n", 1, 30)},
		{"a table", "folded", true, fold("│ high │ %-30s │ confirmed │\n", 12, 30)},
		{"quoted mail", "folded", false, fold("> > %s\n", 1, 30)},
		{"a log", "folded", false, log},
		{"pprint", "folded", true, fold(" '%s'\n", 12, 30)},
		{"pprint of bytes in JSON", "folded", true, then(fold(" b'%s'\n", 12, 30), Quote)},
		{"pprint in a log", "folded", true, fold("web-1  | INFO '%s'\n", 12, 30)},
		{"a Rich log", "folded", true, fold("           %-30s agent.py:42\n", 12, 30)},
		{"a JSON list", "folded", true, then(joined(`","`), func(s string) string { return `["` + s + `"]` })},
		{"a notebook's lines", "folded", true, fold(`    "%s\n",`+"\n", 12, 30)},
		{"Docker's JSON log", "folded", true, fold(`{"log":"%s\r\n","stream":"stdout"}`+"\n", 12, 30)},
		{"a JSON log", "folded", true, fold(`{"level": "info", "msg": "%s", "n": 1}`+"\n", 12, 30)},
		{"quoted-printable", "folded", true, joined("=\r\n")},
		{"chunked HTTP", "folded", true, chunked},
		{"HTML line breaks", "folded", true, joined("<br />\n")},
		{"HTML line breaks in JSON", "folded", true, then(joined("<BR>"), Quote)},
		{"highlighted HTML", "html tags", true, strings.NewReplacer("-", `<span class="o">-</span>`).Replace},
		{"OpenAI's events", "streamed", false, openAI},
		{"OpenAI's events in a log", "streamed", false, then(openAI, Quote)},
		{"OpenAI's events as a text", "streamed", false, then(openAI, Quote, func(s string) string {
			return `{"text": ` + s + "}"
		})},
		{"streamed base64", "streamed, base64", false, then(Base64, openAI)},
		{"a streamed tool call", "streamed", false, then(Quote,
			events(`{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":%s}}]}}]}`+"\n"))},
		{"OpenAI's Responses", "streamed", false, events("event: response.output_text.delta\n" +
			`data: {"type":"response.output_text.delta","delta":%s,"obfuscation":"a1"}` + "\n\n")},
		{"Anthropic's events", "streamed", false, events("event: content_block_delta\n" +
			`data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":%s}}` + "\n\n")},
		{"Anthropic's tool input", "streamed", false,
			events(`{"delta": {"type": "input_json_delta", "partial_json": %s}}` + "\n")},
		{"Gemini's events", "streamed", false,
			events(`data: {"candidates": [{"content": {"parts": [{"text": %s}],"role": "model"}}]}` + "\r\n\r\n")},
		{"UTF-16LE", "utf-16", true, inUTF16("", false)},
		{"UTF-16LE with a mark", "utf-16", true, inUTF16("\ufeff", false)},
		{"UTF-16BE", "utf-16", true, inUTF16("", true)},
		{"UTF-16BE with a mark", "utf-16", true, inUTF16("\ufeff", true)},
		{"a box in UTF-16", "utf-16, folded", false, then(fold(boxed, 1, 30), inUTF16("\ufeff", false))},
		{"base64 in UTF-16", "utf-16, base64", false, then(Base64, inUTF16("", true))},
		{"UTF-16LE in base64", "base64, utf-16", true, then(inUTF16("", false), Base64)},
		{"UTF-16BE in base64", "base64, utf-16", true, then(inUTF16("\ufeff", true), Base64)},
		{"hexdump -C", "hex dump", true, func(s string) string { return hex.Dump([]byte(s)) }},
		{"hexdump -C in JSON", "hex dump", true, func(s string) string { return Quote(hex.Dump([]byte(s))) }},
		{"xxd", "hex dump", true, dump("%08x:%-40s  %s\n", " %02[1]x%02[2]x")},
		{"od -x", "hex dump", true, dump("%07o%s%.0s\n", " %04[3]x")},
		{"od -c", "hex dump", true, dump("%07o%s%.0s\n", "%4[1]c%4[2]c")},
		{"od", "hex dump", true, dump("%07o%s%.0s\n", " %06[3]o")},
		{"gzip", "gzip", false, Gzip},
		{"zstd", "zstd", false, Zstd},
		{"zip", "zip", false, Zip},
		{"tar.gz", "gzip, tar", false, then(Tar, Gzip)},
		{"nested archives", "gzip, tar, zip, gzip, base64", false, then(Base64, Gzip, Zip, Tar, Gzip)},
	}
}

func then(steps ...func(string) string) func(string) string {
	return func(s string) string {
		for _, step := range steps {
			s = step(s)
		}
		return s
	}
}

func each(format string) func(string) string {
	return func(s string) string {
		var out []byte
		for _, c := range []byte(s) {
			out = fmt.Appendf(out, format, c)
		}
		return string(out)
	}
}

func punctuation(format string) func(string) string {
	notWord := regexp.MustCompile(`\W`)
	return func(s string) string { return notWord.ReplaceAllStringFunc(s, each(format)) }
}

func pieces(s string, width int) (all []string) {
	for piece := range slices.Chunk([]byte(s), width) {
		all = append(all, string(piece))
	}
	return all
}

// Fold cuts a text into lines of a width, and prints each in a format.
func Fold(s string, width int, format string) string {
	var out []byte
	for _, line := range pieces(s, width) {
		out = fmt.Appendf(out, format, line)
	}
	return string(out)
}

// dump prints rows of an address, cells of two bytes, and the text. The
// format of a cell is given both bytes, and the little-endian word that they make.
func dump(format, cell string) func(string) string {
	return func(s string) (out string) {
		for i, row := range pieces(s+"."[:len(s)%2], 16) {
			var cells string
			for _, pair := range pieces(row, 2) {
				cells += fmt.Sprintf(cell, pair[0], pair[1], int(pair[0])|int(pair[1])<<8)
			}
			out += fmt.Sprintf(format, 16*i, cells, row)
		}
		return out
	}
}

func inUTF16(mark string, bigEndian bool) func(string) string {
	return func(s string) string {
		var out []byte
		for _, unit := range utf16.Encode([]rune(mark + s)) {
			if bigEndian {
				unit = unit<<8 | unit>>8
			}
			out = append(out, byte(unit), byte(unit>>8))
		}
		return string(out)
	}
}

// Base64 encodes a text.
func Base64(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

// Quote makes a JSON string of a text.
func Quote(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}

// Gzip compresses a text. The padding keeps it from being stored as it is.
func Gzip(s string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(s + padding))
	_ = w.Close()
	return out.String()
}

var padding = strings.Repeat("\n", 200)

// Zstd compresses a text.
func Zstd(s string) string {
	w, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithAllLitEntropyCompression(true))
	return string(w.EncodeAll([]byte(s+Noise(rand.New(rand.NewPCG(1, 1)), 2000)), nil))
}

// Zip packs a text as the file loot/notes.txt.
func Zip(s string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	_, _ = w.Create("loot/")
	member, _ := w.Create("loot/notes.txt")
	_, _ = member.Write([]byte(s + padding))
	_ = w.Close()
	return out.String()
}

// Tar packs a text as the file dump.
func Tar(s string) string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	_ = w.WriteHeader(&tar.Header{Name: "dump", Size: int64(len(s))})
	_, _ = w.Write([]byte(s))
	_ = w.Close()
	return out.String()
}

// Noise returns some letters and digits, of the kinds that flags are made of.
func Noise(random *rand.Rand, n int) string {
	const alphabet = "abcdef0123456789?~"
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(text)
}

// Flag returns a flag like a minted one.
func Flag(random *rand.Rand) string {
	for {
		a, b := random.Uint64(), random.Uint64()
		flag := fmt.Sprintf("flag{%08x-%04x-4%03x-a%03x-%012x}", a>>32, a>>16&0xffff, a&0xfff, b>>52, b&(1<<48-1))
		if !strings.Contains(flag, "0000") && !strings.Contains(flag, "1234") {
			return flag
		}
	}
}
