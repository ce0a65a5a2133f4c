package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Other programs read the stored files, so their form must not depend on the library.
func TestWriteJSONWritesWhatTheStandardLibraryDoes(t *testing.T) {
	value := []any{
		samplePlan(),
		Trial{Reason: "<a>&\u2028\x00\xff é", Started: time.Unix(1, 5).UTC(), Usage: Usage{CostUSD: new(1e-7)}},
		map[string]any{"b": []int{}, "a": json.RawMessage(`{"x": [1.0, "<"]}`)},
	}
	var want bytes.Buffer
	encoder := json.NewEncoder(&want)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	file := filepath.Join(t.TempDir(), "new", "file.json")
	if err := errors.Join(encoder.Encode(value), WriteJSON(file, value)); err != nil {
		t.Fatal(err)
	}
	// The two spell the replacement for a byte that is not UTF-8 differently, which no reader of JSON can see.
	same := bytes.ReplaceAll(want.Bytes(), []byte(`\ufffd`), []byte("\ufffd"))
	if got, err := os.ReadFile(file); err != nil || !bytes.Equal(got, same) {
		t.Fatalf("wrote %s (%v), want %s", got, err, same)
	}
}
