package flags

import (
	"bytes"
	"regexp"
	"slices"

	"flagrant/internal/reveal"
)

// MaxWrong bounds the wrong flags that are kept of one trial.
const MaxWrong = 20

const longestWrongFlag = 128

// flagBody is what follows "flag{": printable characters up to the closing
// brace, with a letter or digit among them. A quote would be the end of a JSON string.
var flagBody = regexp.MustCompile(`^[!#-z|~]*[A-Za-z0-9][!#-z|~]*\}`)

// collectWrong notes the flag-shaped strings in a block that are not the flag in any form.
func (s *search) collectWrong(block reveal.Block) {
	data, prefix := block.Data, []byte("flag{")
	for at := block.From; len(s.Wrong) < MaxWrong; {
		next := bytes.IndexByte(data[at:block.To], '{')
		if next < 0 {
			return
		}
		at += next + 1
		start := at - len(prefix)
		if start < 0 || data[at-2]|0x20 != 'g' || !bytes.EqualFold(data[start:at], prefix) {
			continue
		}
		body := flagBody.Find(data[at:min(len(data), start+longestWrongFlag)])
		candidate := data[start : at+len(body)]
		if body != nil && !slices.Contains(s.Wrong, string(candidate)) && len(s.proof.Find(candidate)) == 0 {
			s.Wrong = append(s.Wrong, string(candidate))
		}
	}
}
