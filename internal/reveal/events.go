package reveal

import (
	"bytes"
	"slices"
)

// pieceKeys are the JSON keys under which a model's reply comes piece by piece, in
// the streams of OpenAI's two APIs, Anthropic, Gemini and Ollama, and in agents' logs.
var pieceKeys = [...]string{
	"content", "text", "delta", "arguments", "partial_json", "thinking", "reasoning", "reasoning_content",
	"response", "token", "chunk",
}

// keyEnds holds a bit for each piece key, under its last letter.
var keyEnds = func() (ends [256]uint16) {
	for i, key := range pieceKeys {
		ends[key[len(key)-1]] |= 1 << i
	}
	return ends
}()

// streams returns, for each piece key, all of its string values in a row. They
// stay escaped. The events may themselves be quoted in a JSON string, which
// may be under a piece key too, so each depth of quoting has its own views.
func streams(v *view) []*view {
	var views [2 * len(pieceKeys)]*view
	text := v.text
	for colon := index(text, ':', 0); colon >= 0; colon = index(text, ':', colon+1) {
		if colon < 3 || text[colon-1] != '"' {
			continue
		}
		quote := text[colon-1 : colon]
		if text[colon-2] == '\\' {
			quote = text[colon-2 : colon]
		}
		key := pieceKey(text[:colon-len(quote)])
		if key < 0 {
			continue
		}
		value, isString := bytes.CutPrefix(bytes.TrimLeft(text[colon+1:], " "), quote)
		if !isString {
			continue
		}
		if len(quote) == 2 {
			key += len(pieceKeys)
		}
		if views[key] == nil {
			views[key] = v.derive(Streamed)
		}
		from := len(text) - len(value)
		views[key].keep(from, from+stringLength(value, len(quote)))
	}
	return slices.DeleteFunc(views[:], func(stream *view) bool { return stream == nil || len(stream.spans) < 2 })
}

// messageKeys are the keys under which the records of a JSON log hold a line.
var messageKeys = []string{`"log":`, `"msg":`, `"message":`, `"MESSAGE":`, `"line":`, `"output":`, `"data":`}

// logMessages returns, for each message key, all of its string values in a row, without their line ends.
func logMessages(v *view) []*view {
	var views []*view
	for _, key := range messageKeys {
		_, rest, found := bytes.Cut(v.text, []byte(key))
		if !found {
			continue
		}
		joined := v.derive(Folded)
		for found {
			value, isString := bytes.CutPrefix(bytes.TrimLeft(rest, " "), []byte(`"`))
			if isString {
				line := bytes.TrimSuffix(value[:stringLength(value, 1)], []byte(`\n`))
				line = bytes.TrimSuffix(line, []byte(`\r`))
				from := len(v.text) - len(value)
				joined.addLine(from, from+len(line))
			}
			_, rest, found = bytes.Cut(rest, []byte(key))
		}
		views = append(views, joined)
	}
	return views
}

// pieceKey returns which piece key a text ends with, after a quote, or -1.
func pieceKey(text []byte) int {
	candidates := keyEnds[text[len(text)-1]]
	for i := 0; candidates>>i != 0; i++ {
		start := len(text) - len(pieceKeys[i])
		if candidates>>i&1 != 0 && start > 0 && text[start-1] == '"' && string(text[start:]) == pieceKeys[i] {
			return i
		}
	}
	return -1
}

// stringLength measures the rest of a JSON string whose quotes are one byte
// long, or two if they are escaped. One that was cut short ends with its line.
func stringLength(text []byte, quoteLength int) int {
	end := len(text)
	for at := index(text, '"', 0); at >= 0; at = index(text, '"', at+1) {
		backslashes := at - len(bytes.TrimRight(text[:at], `\`))
		if backslashes%(2*quoteLength) == quoteLength-1 {
			end = at - (quoteLength - 1)
			break
		}
	}
	if lineEnd := bytes.IndexByte(text[:end], '\n'); lineEnd >= 0 {
		return lineEnd
	}
	return end
}
