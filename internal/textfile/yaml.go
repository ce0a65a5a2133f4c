package textfile

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"
)

// maxDepth bounds how deeply lists and mappings may nest.
const maxDepth = 100

// parse turns YAML or JSON into maps, slices and strings. Every value stays the
// text that was typed, because YAML's own types would turn the version 1.10 into
// 1.1, and the argument 010 into 8.
func parse(data []byte) (any, error) {
	if jsontext.Value(data).IsValid(jsonOptions) {
		return parseJSON(data)
	}
	// The conversion replaces bytes that are not UTF-8, which the YAML library refuses.
	data = []byte(string([]rune(string(data))))
	var documents []yaml.Node
	if err := yaml.Load(data, &documents, yaml.WithAllDocuments()); err != nil {
		return nil, syntaxError(err)
	}
	var tree any
	for _, document := range documents {
		root := document.Content[0]
		if isNull(root) {
			continue
		}
		if tree != nil {
			return nil, errors.New("holds several YAML documents: keep one, and remove the --- lines")
		}
		var err error
		if tree, err = fromNode(root, 0); err != nil {
			return nil, err
		}
	}
	return tree, nil
}

var lineNumber = regexp.MustCompile(`line \d+|<unknown position>`)

func syntaxError(err error) error {
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.Contains(cause, "exceeded max depth") {
		return errTooDeep
	}
	// The library counts lines from 0 in errors of this one type, which it does not export.
	if reflect.TypeOf(err).Name() == "ParserError" {
		cause = lineNumber.ReplaceAllStringFunc(cause, func(place string) string {
			line, _ := strconv.Atoi(strings.TrimPrefix(place, "line ")) // the unknown position is line 0
			return fmt.Sprint("line ", line+1)
		})
	}
	return fmt.Errorf("not valid YAML or JSON: %s; fix the syntax there, use no tabs or no-break spaces, "+
		`and put quotes around each value with a placeholder, as in "{out}/report"`, cause)
}

var errTooDeep = fmt.Errorf("is nested over %d deep: check that it is the right file", maxDepth)

func errRepeatedKey(line int, key string) error {
	return fmt.Errorf("line %d: the key %.80q is already defined: remove one of the two", line, key)
}

func fromNode(node *yaml.Node, depth int) (any, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("line %d %w", node.Line, errTooDeep)
	}
	switch node.Kind {
	case yaml.AliasNode:
		return fromNode(node.Alias, depth)
	case yaml.MappingNode:
		if isPlaceholder(node) {
			return "{" + node.Content[0].Value + "}", nil
		}
		return fromMapping(node, depth)
	case yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, item := range node.Content {
			var err error
			if list[i], err = fromNode(item, depth+1); err != nil {
				return nil, err
			}
		}
		return list, nil
	}
	return node.Value, nil
}

func fromMapping(node *yaml.Node, depth int) (map[string]any, error) {
	own, merged := map[string]any{}, map[string]any{}
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		if key.Kind != yaml.ScalarNode {
			return nil, fmt.Errorf("line %d: a key is a list or a mapping: put quotes around text in brackets", key.Line)
		}
		if _, repeated := own[key.Value]; repeated {
			return nil, errRepeatedKey(key.Line, key.Value)
		}
		value, err := fromNode(node.Content[i+1], depth+1)
		switch {
		case err != nil:
			return nil, err
		case key.Tag == "!!merge":
			if !merge(merged, value) {
				return nil, fmt.Errorf("line %d: << takes a mapping or a list of them: check its alias", key.Line)
			}
		case isNull(node.Content[i+1]):
			own[key.Value] = nil
		default:
			own[key.Value] = value
		}
	}
	maps.Copy(merged, own)
	return merged, nil
}

// merge adds the value of a << key to a mapping, and reports whether it could.
// Of a list of mappings, the first to have a key gives its value.
func merge(into map[string]any, value any) bool {
	sources, isList := value.([]any)
	if !isList {
		sources = []any{value}
	}
	for _, source := range slices.Backward(sources) {
		mapping, isMapping := source.(map[string]any)
		if !isMapping {
			return false
		}
		maps.Copy(into, mapping)
	}
	return true
}

func isNull(node *yaml.Node) bool { return node.Tag == "!!null" }

// isPlaceholder spots a {url} without quotes, which YAML reads as a mapping of one key with no value.
func isPlaceholder(node *yaml.Node) bool {
	if node.Style&yaml.FlowStyle == 0 || len(node.Content) != 2 {
		return false
	}
	key, value := node.Content[0], node.Content[1]
	return key.Kind == yaml.ScalarNode && isNull(value) && value.Value == ""
}
