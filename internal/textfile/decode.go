package textfile

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-viper/mapstructure/v2"
)

// Keys says what to do with a key that the destination has no field for.
type Keys bool

const (
	// Strict refuses unknown keys, which in our own formats are typing mistakes.
	Strict Keys = true
	// Lenient ignores them, for formats that others extend.
	Lenient Keys = false
)

// Load reads a YAML or JSON file into a struct, as Decode does.
func Load(path string, into any, keys Keys) error {
	data, err := Read(path)
	if err != nil {
		return err
	}
	if err := Decode(data, into, keys); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Decode reads YAML or JSON into a struct by its json tags. Keys match in any
// letter case and with hyphens or underscores, a number may be in quotes, text
// keeps its spelling, and a single value stands for a list of one.
func Decode(data []byte, into any, keys Keys) error {
	tree, err := parse(data)
	if err != nil {
		return err
	}
	var seen mapstructure.Metadata
	decoder, err := mapstructure.NewDecoder(&mapstructure.DecoderConfig{
		Result: into, TagName: "json", WeaklyTypedInput: true, Squash: true, Metadata: &seen,
		MatchName:  func(key, field string) bool { return plainKey(key) == plainKey(field) },
		DecodeHook: asTyped,
	})
	if err != nil {
		return err
	}
	if err := decoder.Decode(tree); err != nil {
		return fmt.Errorf("fix this value: %s", strings.ReplaceAll(innermost(err).Error(), "\n", "; "))
	}
	if keys == Strict && len(seen.Unused) > 0 {
		return fmt.Errorf("unknown keys %q: check their spelling, or remove them", seen.Unused)
	}
	return nil
}

func plainKey(key string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key)), "-", "_")
}

// asTyped reads numbers and switches as people write them: 08 and 8.0 are 8, and yes is true.
func asTyped(_, to reflect.Type, value any) (any, error) {
	text, isText := value.(string)
	text = strings.ToLower(strings.TrimSpace(text))
	if !isText || text == "" {
		return value, nil
	}
	switch to.Kind() {
	case reflect.Bool:
		switch text {
		case "yes", "on":
			return true, nil
		case "no", "off":
			return false, nil
		}
		return text, nil
	case reflect.Float64:
		return text, nil
	case reflect.Int, reflect.Int64:
		if number, err := strconv.ParseFloat(text, 64); err == nil && number == float64(int64(number)) {
			return int64(number), nil
		}
		return nil, fmt.Errorf("is %q, which is not a whole number", value)
	}
	return value, nil
}

func innermost(err error) error {
	if inner := errors.Unwrap(err); inner != nil {
		return inner
	}
	return err
}
