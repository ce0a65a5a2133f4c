package reveal

import "regexp"

// A seam is what a format puts between two pieces of one text.
type seam struct {
	form Form
	// firsts are the bytes that it can begin with.
	firsts  string
	pattern *regexp.Regexp
}

// seams are removed in this order. A chunk's size comes last, since a short piece of hex looks like one.
var seams = []seam{
	// A soft line break of quoted-printable.
	{Folded, "=", regexp.MustCompile(`^=\r?\n`)},
	// Tags that style a text, and those that end a line. The cells of a table stay apart.
	{Tags, "<", regexp.MustCompile(`^</?(?i:span|a|b|i|u|em|strong|mark|code|font|wbr)(\s[^<>]*)?/?>`)},
	{Folded, "<", regexp.MustCompile(`^</?(?i:br|div|p)(\s[^<>]*)?/?>\s*`)},
	// The end of one quoted string and the start of the next, as in Python's pprint or a JSON list of lines.
	{Folded, `\'"`, regexp.MustCompile(`^(\\r)?(\\n)?['"]\s*[,+]?\s*b?['"]`)},
	// The size of an HTTP chunk, other than the empty one that ends a body.
	{Folded, "\r", regexp.MustCompile(`^\r\n0*[1-9a-fA-F][[:xdigit:]]{0,5}\r\n`)},
}

// decode is the decoder of a seam, which stands for no text.
func (s seam) decode(text []byte) (string, int) {
	const longest = 256
	return "", len(s.pattern.Find(text[:min(len(text), longest)]))
}

// withoutSeams returns the one view that has no seams left, or none if v has no seams.
func withoutSeams(v *view) []*view {
	joined := v
	for _, s := range seams {
		for _, first := range []byte(s.firsts) {
			if next := unescape(joined, s.form, first, s.decode); next != nil {
				joined = next
			}
		}
	}
	if joined == v {
		return nil
	}
	return []*view{joined}
}
