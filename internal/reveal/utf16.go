package reveal

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// fromUTF16 returns every other byte of a text that has some UTF-16 in it. For
// ASCII, the two byte orders differ only in whether those are the even or the
// odd bytes. stride is the sieve's, which is larger when the needles are longer.
func fromUTF16(v *view, stride int) []*view {
	if bytes.IndexByte(v.text, 0) < 0 {
		return nil
	}
	var found [2]bool
	for at := 0; at+8 <= len(v.text); at += 4 * stride {
		word := binary.LittleEndian.Uint64(v.text[at:])
		found[0] = found[0] || fourCharacters(word)
		found[1] = found[1] || fourCharacters(word>>8|word<<56)
	}
	var views []*view
	for first := range found {
		if found[first] {
			views = append(views, everyOtherByte(v, first))
		}
	}
	return views
}

// fourCharacters reports whether eight bytes are four printable ASCII characters in little-endian UTF-16.
func fourCharacters(word uint64) bool {
	const each = 0x0001000100010001
	return word&(0xff80*each) == 0 && (word+0x60*each)&(0x80*each) == 0x80*each
}

func everyOtherByte(v *view, first int) *view {
	const boxDrawing = 0x25 // the high byte of U+2500 to U+25FF
	narrow := v.derive(UTF16)
	narrow.spans = append(narrow.spans, span{from: int32(first), step: 2, width: 1})
	length := (len(v.text) - first + 1) / 2
	narrow.text = slices.Grow(narrow.text, length)[:length]
	for i := range narrow.text {
		low := first + 2*i
		narrow.text[i] = v.text[low]
		if high := low ^ 1; high < len(v.text) && v.text[high] == boxDrawing {
			narrow.text[i] = '|'
		}
	}
	return narrow
}
