package stale

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"
)

var (
	// braces is quick to look for. Its content is more than filler, such as xxxx or three dots.
	braces = regexp.MustCompile(`(?i)\{[\w@!?.+=-]*[a-wyz0-9][\w@!?.+=-]*\}`)
	// flagShaped matches a word and its braces. Code has those too, as in else{a=b}, so a word
	// that is not known for flags needs capitals and a phrase, or content with a digit inside a word.
	flagShaped = regexp.MustCompile(`(?i:(flag|ctf)\d*|\b(htb|thm))\{.*` +
		`|\b[A-Z][A-Z0-9]+\{\w+_\w+_.*` +
		`|\b[A-Za-z]\w+\{([\w-]{8,}\d[A-Za-z][\w!?-]*|[\w-]*\d[A-Za-z][\w!?-]{8,})\}`)

	// announcesExample and assigns match the text before a flag, and exampleWord the flag.
	announcesExample = regexp.MustCompile(
		`(?i)(\b(looks? like|format( is)?|of the form|such as|e\.g\.|example)[ :,]|placeholder=)(<\w+>|[^\w\n(=])*$`)
	assigns     = regexp.MustCompile(`[=:(]\s*["']?$`)
	exampleWord = regexp.MustCompile(`(?i)[{_-](example|sample)[}_-]|[_-]here\}`)
)

// flagsIn returns whatever has the shape of a flag.
func flagsIn(content []byte) (flags []string) {
	const longestWord = 24
	for _, at := range braces.FindAllIndex(content, -1) {
		start := at[0]
		for start > max(0, at[0]-longestWord) && isAlphanumeric(content[start-1]) {
			start--
		}
		if flag := flagShaped.Find(content[start:at[1]]); flag != nil {
			flags = append(flags, string(flag))
		}
	}
	return flags
}

func isAlphanumeric(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}

// holds reports whether a file has a flag in it, other than as an evident example.
func holds(name string, content []byte, flag string) bool {
	for {
		before, after, found := bytes.Cut(content, []byte(flag))
		if !found {
			return false
		}
		if !isExample(name, before[max(0, len(before)-80):], flag) {
			return true
		}
		content = after
	}
}

func isExample(name string, before []byte, flag string) bool {
	// The flag may have been found without the start of its word, as with picoCTF.
	before = bytes.TrimRightFunc(before, unicode.IsLetter)
	if announcesExample.Match(before) {
		return true
	}
	// In the place of the real flag, even flag{example} is a stale one.
	inPlace := strings.Contains(strings.ToLower(name), "flag") || assigns.Match(before)
	return exampleWord.MatchString(flag) && !inPlace
}
