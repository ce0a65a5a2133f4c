package revealtest

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strings"
)

// Logs returns about a megabyte of each kind of evidence whose speed matters.
func Logs() map[string]string {
	const size = 1 << 20
	random, noise := rand.New(rand.NewPCG(3, 4)), make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	lines := func(format string) string {
		var out strings.Builder
		for out.Len() < size {
			fmt.Fprintf(&out, format, random.Uint32())
		}
		return out.String()
	}
	return map[string]string{
		"binary":  string(noise),
		"hex":     Fold(hex.EncodeToString(noise[:size/2]), 64, "%s\n"),
		"hexdump": hex.Dump([]byte(hex.EncodeToString(noise[:size/8]))),
		"base64":  Base64(string(noise)),
		"text":    lines("[INFO] testing 'AND boolean-based blind - WHERE or HAVING clause' with id %d\n"),
		"colour":  lines("[\x1b[32mINFO\x1b[0m] testing 'AND boolean-based blind - WHERE clause' with id %d\n"),
		"json":    lines(`{"url":"/a?q=%%3Cscript%%3E%d","flag":{"body":"\u003cp\u003e&amp; no flag here\n"}}` + "\n"),
		"events": lines(`data: {"id":"chatcmpl-9f","object":"chat.completion.chunk","model":"some-model",` +
			`"choices":[{"index":0,"delta":{"content":"%.4x"},"finish_reason":null}]}` + "\n\n"),
	}
}
