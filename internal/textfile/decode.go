package textfile

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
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
func Load(path string, into any, keys Keys) error { return LoadUpTo(path, into, keys, usualLimit) }

// LoadUpTo is Load with another limit, for a kind of file that may be large.
func LoadUpTo(path string, into any, keys Keys, limit Size) error {
	data, err := ReadUpTo(path, limit.Bytes)
	if err != nil {
		return err
	}
	if err := decode(data, into, keys, limit); err != nil {
		return fmt.Errorf("%s: %w", path, Brief(err))
	}
	return nil
}

// Decode reads YAML or JSON into a struct by its json tags. Keys match in any
// letter case and with hyphens or underscores, a number may be in quotes, text
// keeps its spelling, and a single value stands for a list of one.
func Decode(data []byte, into any, keys Keys) error {
	return Brief(decode(data, into, keys, usualLimit))
}

func decode(data []byte, into any, keys Keys, limit Size) error {
	tree, err := parse(data, &Budget{Limit: limit})
	if err != nil {
		return err
	}
	config := mapstructure.DecoderConfig{
		Result: into, TagName: "json", WeaklyTypedInput: true, Squash: true,
		MatchName:  sameKey,
		DecodeHook: asTyped,
	}
	var seen mapstructure.Metadata
	if keys == Strict {
		config.Metadata = &seen
	}
	decoder, err := mapstructure.NewDecoder(&config)
	if err != nil {
		return err
	}
	if err := decoder.Decode(tree); err != nil {
		wrong := wrongValues(err)
		return fmt.Errorf("fix this value: %s%s",
			strings.ReplaceAll(errors.Join(firstFew(wrong)...).Error(), "\n", "; "), andMore(wrong))
	}
	if unknown := seen.Unused; len(unknown) > 0 {
		slices.Sort(unknown)
		return fmt.Errorf("unknown keys %q%s: check their spelling, or remove them", firstFew(unknown), andMore(unknown))
	}
	return nil
}

// wrongValues returns the errors that the decoder joined, one for each value.
func wrongValues(err error) []error {
	joined, found := errors.AsType[interface {
		error
		Unwrap() []error
	}](err)
	if !found {
		return []error{err}
	}
	var all []error
	for _, inner := range joined.Unwrap() {
		all = append(all, wrongValues(inner)...)
	}
	return all
}

// maxListed is how many mistakes one error names.
const maxListed = 5

func firstFew[T any](mistakes []T) []T { return mistakes[:min(len(mistakes), maxListed)] }

func andMore[T any](mistakes []T) string {
	if len(mistakes) <= maxListed {
		return ""
	}
	return fmt.Sprintf(" and %d more", len(mistakes)-maxListed)
}

func sameKey(key, field string) bool {
	key = strings.TrimSpace(key)
	return len(key) == len(field) &&
		strings.EqualFold(strings.ReplaceAll(key, "-", "_"), strings.ReplaceAll(field, "-", "_"))
}

// asTyped reads numbers and switches as people write them: 08 and 8.0 are 8, and yes is true.
func asTyped(_, to reflect.Type, value any) (any, error) {
	text, isText := value.(string)
	if !isText || to.Kind() == reflect.String {
		return value, nil
	}
	text = strings.ToLower(strings.TrimSpace(text))
	if text == "" {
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
