package results

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	json "github.com/go-json-experiment/json/v1" // encoding/json's behaviour, with faster decoding
	"github.com/google/renameio/v2"
)

// WriteJSON replaces a file atomically and durably, making its folder if needed.
func WriteJSON(file string, value any) error {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return fmt.Errorf("encode %s: %w", file, err)
	}
	return WriteFile(file, data.Bytes())
}

// WriteFile replaces a file atomically and durably, making its folder if needed.
func WriteFile(file string, data []byte) error {
	dir := filepath.Dir(file)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(file, data, 0o644, renameio.WithTempDir(dir))
}

// ReadJSON reads a file that WriteJSON wrote.
func ReadJSON(file string, value any) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, value); err != nil {
		return fmt.Errorf("%s is damaged; restore it from a copy of the run: %w", file, err)
	}
	return nil
}

// readOptional leaves value as it is if the file does not exist.
func readOptional(file string, value any) error {
	if err := ReadJSON(file, value); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
