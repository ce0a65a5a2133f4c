package textfile

import (
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v4"
)

// fromNode turns a YAML node, which has been measured, into maps, slices and strings.
func fromNode(node *yaml.Node) (any, error) {
	node = resolved(node)
	switch node.Kind {
	case yaml.MappingNode:
		if isPlaceholder(node) {
			return "{" + node.Content[0].Value + "}", nil
		}
		return fromMapping(node)
	case yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, item := range node.Content {
			var err error
			if list[i], err = fromNode(item); err != nil {
				return nil, err
			}
		}
		return list, nil
	}
	return node.Value, nil
}

func fromMapping(node *yaml.Node) (map[string]any, error) {
	own, merged := map[string]any{}, map[string]any{}
	for i := 0; i < len(node.Content); i += 2 {
		key := resolved(node.Content[i])
		if key.Kind != yaml.ScalarNode {
			return nil, fmt.Errorf("line %d: a key is a list or a mapping: put quotes around text in brackets", key.Line)
		}
		if _, repeated := own[key.Value]; repeated {
			return nil, errRepeatedKey(key.Line, key.Value)
		}
		value, err := fromNode(node.Content[i+1])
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
	if len(merged) == 0 {
		return own, nil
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
