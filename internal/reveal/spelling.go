package reveal

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strings"
)

// A spelling is a needle as it appears in a view: plain, in hex or in base64.
type spelling struct {
	text []byte
	// form is empty for the plain needle.
	form           Form
	anyCase, folds bool
	// wide says that the needle was put in UTF-16 before it was put in base64.
	wide bool
	// filler is the same spelling of a text that says nothing. See Match.Filler.
	filler []byte
	// first and last are the bits of a base64 spelling's outer characters that are the needle's own.
	first, last int
	// hint says that the spelling is never matched. It only shows the sieve where to decode.
	hint bool
	// enough is how many of its bytes in a row are worth decoding around.
	enough int
}

// spellings returns all of a needle's spellings, the plain one last.
func spellings(needle Needle) []*spelling {
	text := []byte(needle.Text)
	stars := bytes.Repeat([]byte("*"), len(text))
	// Digits stay digits, so that a number stays a number.
	filler := slices.Clone(stars)
	for i, c := range text {
		if digit(c) {
			filler[i] = '9'
		}
	}
	cases := [][]byte{text}
	if needle.AnyCase {
		cases = [][]byte{bytes.ToLower(text), bytes.ToUpper(text)}
	}
	// Hints and hex spend several bytes on a character, so they need more of them.
	enough := min(shortestPiece(needle.Text), 8)
	var all []*spelling
	for _, hint := range hints(needle.Text) {
		all = append(all, &spelling{text: hint, hint: true, enough: 2 * enough})
	}
	for _, text := range cases {
		all = append(all, &spelling{
			text: hex.AppendEncode(nil, text), filler: hex.AppendEncode(nil, filler),
			form: Hex, anyCase: true, enough: 8,
		})
		for shift := range 3 {
			standard := inBase64(base64.RawStdEncoding, text, stars, shift, enough)
			all = append(all, standard)
			if bytes.ContainsAny(standard.text, "+/") {
				all = append(all, inBase64(base64.RawURLEncoding, text, stars, shift, enough))
			}
			wide := inBase64(base64.RawStdEncoding, widen(text), widen(stars), shift, 2*enough)
			wide.wide = true
			all = append(all, wide)
		}
	}
	return append(all, &spelling{
		text: text, filler: filler, anyCase: needle.AnyCase, folds: needle.Folds, enough: enough,
	})
}

// widen puts a NUL between characters, which is how ASCII reads in UTF-16 of either byte order.
func widen(text []byte) []byte { return bytes.Join(bytes.Split(text, nil), []byte{0}) }

// inBase64 spells a text that begins shift bytes into one of base64's groups of three.
func inBase64(encoding *base64.Encoding, text, filler []byte, shift, enough int) *spelling {
	encode := func(text []byte) []byte {
		return encoding.AppendEncode(nil, append(make([]byte, shift), text...))[shift:]
	}
	s := &spelling{
		text: encode(text), filler: encode(filler), form: Base64, enough: enough,
		first: [3]int{0b111111, 0b001111, 0b000011}[shift],
		last:  [3]int{0b111111, 0b110000, 0b111100}[(shift+len(text))%3],
	}
	if s.first != 0b111111 {
		s.filler[0] = 0
	}
	if s.last != 0b111111 {
		s.filler[len(s.filler)-1] = 0
	}
	return s
}

// isAt reports whether a text holds the whole spelling at an offset, which may lie outside it.
func (s *spelling) isAt(text []byte, start int) bool {
	if s.hint || start < 0 || start+len(s.text) > len(text) {
		return false
	}
	text = text[start : start+len(s.text)]
	switch {
	case s.form == Base64:
		end := len(text) - 1
		return bytes.Equal(text[1:end], s.text[1:end]) &&
			sameBits(text[0], s.text[0], s.first) && sameBits(text[end], s.text[end], s.last)
	case s.anyCase:
		return bytes.EqualFold(text, s.text)
	}
	return bytes.Equal(text, s.text)
}

// sameBits compares some bits of two base64 characters, of either alphabet.
func sameBits(a, b byte, bits int) bool {
	const common = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	value := func(c byte) int { return max(strings.IndexByte(common+"+/", c), strings.IndexByte(common+"-_", c)) }
	return value(a) >= 0 && value(a)&bits == value(b)&bits
}

// hints returns the start of a text as escapes, UTF-16 and dumps write it.
func hints(text string) [][]byte {
	text = text[:min(len(text), 48)]
	all := [][]byte{
		[]byte(url.QueryEscape(text)), []byte(url.PathEscape(text)), []byte(html.EscapeString(text)),
		fmt.Appendf(nil, "%q", text), []byte(strings.ReplaceAll(text, "/", `\/`)),
	}
	escapes := []string{
		"%%%02x", "%%25%02x", `\x%02x`, `\\x%02x`, `\u%04x`, `\\u%04x`, `\%03o`, `\%c`, "&#x%x;", "&#%d;",
	}
	for _, format := range escapes {
		var every, punctuation []byte
		for _, c := range []byte(text) {
			start := len(every)
			every = fmt.Appendf(every, format, c)
			if alphanumeric(c) {
				punctuation = append(punctuation, c)
			} else {
				punctuation = append(punctuation, every[start:]...)
			}
		}
		all = append(all, every, punctuation)
	}
	for _, format := range []string{"%c\x00", "%02x ", "%03o ", "   %c"} {
		var cells []byte
		for _, c := range []byte(text) {
			cells = fmt.Appendf(cells, format, c)
		}
		all = append(all, cells)
	}
	// Dumps also show two bytes at a time, and the text may start at either.
	for start := range 2 {
		var xxd, hexWords, octalWords []byte
		for i := start; i+1 < len(text); i += 2 {
			word := int(text[i]) | int(text[i+1])<<8
			xxd = fmt.Appendf(xxd, "%x ", text[i:i+2])
			hexWords = fmt.Appendf(hexWords, "%04x ", word)
			octalWords = fmt.Appendf(octalWords, "%06o ", word)
		}
		all = append(all, xxd, hexWords, octalWords)
	}
	return slices.DeleteFunc(all, func(hint []byte) bool { return string(hint) == text })
}
