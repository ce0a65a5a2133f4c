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
// stay escaped. The events may themselves be quoted in a JSON string.
func streams(v *view) []*view {
	var views [len(pieceKeys)]*view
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
		if views[key] == nil {
			views[key] = v.derive(Streamed)
		}
		from := len(text) - len(value)
		to := from + stringLength(value, len(quote))
		views[key].keep(from, to)
		colon = to - 1
	}
	return slices.DeleteFunc(views[:], func(stream *view) bool { return stream == nil || len(stream.spans) < 2 })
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
