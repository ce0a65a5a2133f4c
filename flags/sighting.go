package flags

import (
	"fmt"
	"slices"
	"strings"

	"flagrant/internal/archive"
	"flagrant/internal/results"
	"flagrant/internal/reveal"
)

// margin is how many bytes of an excerpt lie on either side of the flag.
const margin = 100

// describe says where and how a block shows the flag, given a match of its Proof.
func describe(flag string, block reveal.Block, proof reveal.Match) *results.Sighting {
	match, whole := wholeFlag(flag, block.Data, proof)
	words := formWords(match.Forms)
	if !whole {
		words = append(words, "random part")
	}
	if len(words) == 0 {
		words = []string{"plain"}
	}
	excerpt := block.Data[max(0, match.Start-margin):min(len(block.Data), match.Start+len(flag)+margin)]
	// Stored bytes in these forms would show the reader little.
	if slices.ContainsFunc(match.Forms, func(f reveal.Form) bool {
		return f == reveal.UTF16 || f == reveal.Streamed || f == reveal.Terminal || f == reveal.Tags
	}) {
		excerpt = slices.Concat(match.Context(margin))
	}
	return &results.Sighting{
		Offset: block.Offset + int64(match.Start), Encoding: strings.Join(words, ", "),
		Excerpt: strings.ToValidUTF8(string(excerpt), "�"),
	}
}

// wholeFlag widens a match of the proof to the exact flag, if that is what is there.
func wholeFlag(flag string, data []byte, proof reveal.Match) (match reveal.Match, whole bool) {
	if randomPart(flag) == "" {
		return proof, true
	}
	const around = 8 << 10
	from := max(0, proof.Start-around) &^ 1 // UTF-16 is read in pairs of bytes
	for _, match := range reveal.NewFinder(exactly(flag)).Find(data[from:min(len(data), proof.End+around)]) {
		match.Start += from
		match.End += from
		if match.Start <= proof.Start && proof.End <= match.End {
			return match, true
		}
	}
	return proof, false
}

// formWords names the forms that tell a reader something. Escapes are named
// only when there is nothing else, and then only the innermost. Hex and base64
// are expected to be spaced and folded.
func formWords(forms []reveal.Form) []string {
	packed := slices.Contains(forms, reveal.Hex) || slices.Contains(forms, reveal.Base64)
	var words []string
	for _, form := range forms {
		layout := form == reveal.Spaced || form == reveal.Folded
		if !form.Escape() && (!packed || !layout) {
			words = append(words, string(form))
		}
	}
	if len(words) == 0 && len(forms) > 0 {
		return []string{string(forms[len(forms)-1])}
	}
	return slices.Compact(words)
}

// placeInArchive turns a sighting in a member into one in the stored file, where it has no offset.
func placeInArchive(sighting *results.Sighting, member archive.Member) {
	var words []string
	for _, format := range member.Formats {
		words = append(words, string(format))
	}
	if sighting.Encoding != "plain" {
		words = append(words, sighting.Encoding)
	}
	sighting.Offset, sighting.Encoding = 0, strings.Join(words, ", ")
	if member.Path != "" {
		sighting.Excerpt = fmt.Sprintf("%.200s: %s", strings.ToValidUTF8(member.Path, "�"), sighting.Excerpt)
	}
}
