package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"
)

// maxMarks bounds the punctuation of a YAML file. The library builds a whole document
// before it can be measured, and its memory grows with the number of these marks.
const (
	marks    = `,:-?[]{}#"'&*!|>`
	maxMarks = 250_000
)

// tagDirective matches %TAG, with which a short tag could stand for megabytes.
var tagDirective = regexp.MustCompile(`%TAG[ \t]+!`)

// parse turns YAML or JSON into maps, slices and strings. Every value stays the
// text that was typed, because YAML's own types would turn the version 1.10 into
// 1.1, and the argument 010 into 8.
func parse(data []byte, budget *Budget) (any, error) {
	if jsontext.Value(data).IsValid(jsonOptions) {
		return parseJSON(data, budget)
	}
	if err := checkLength(data); err != nil && bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		// It is too long to be tried as YAML, and was meant as JSON.
		decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsonOptions)
		if _, err := decoder.ReadValue(); err != nil {
			return nil, fmt.Errorf("not valid JSON: fix the syntax: %w", err)
		}
	}
	if !utf8.Valid(data) {
		// The library refuses such bytes. Map replaces each with U+FFFD.
		data = bytes.Map(func(r rune) rune { return r }, data)
	}
	documents, err := readDocuments(data, budget)
	if errors.Is(err, errSyntax) {
		return nil, fmt.Errorf(`%w; put quotes around each value with a placeholder, as in "{out}/report"`, err)
	}
	if err != nil {
		return nil, err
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
		if tree, err = fromNode(root); err != nil {
			return nil, err
		}
	}
	return tree, nil
}

// SpendYAML counts YAML that another library is about to read, and refuses it if
// it is malformed, nested too deeply or over the budget.
func (b *Budget) SpendYAML(data []byte) error {
	_, err := readDocuments(data, b)
	return Brief(err)
}

// readDocuments returns documents that are within the budget, so that following their aliases is safe.
func readDocuments(data []byte, budget *Budget) ([]yaml.Node, error) {
	if err := checkLength(data); err != nil {
		return nil, err
	}
	if tagDirective.Match(data) {
		return nil, errors.New("has a %TAG directive, which is not supported: remove it")
	}
	var documents []yaml.Node
	if err := yaml.Load(data, &documents, yaml.WithAllDocuments()); err != nil {
		return nil, syntaxError(err)
	}
	for _, document := range documents {
		if err := budget.spendNode(document.Content[0], 0); err != nil {
			return nil, err
		}
	}
	return documents, nil
}

func checkLength(data []byte) error {
	count := 0
	for _, mark := range []byte(marks) {
		count += bytes.Count(data, []byte{mark})
	}
	if count > maxMarks || len(data) > MaxSize {
		return fmt.Errorf("is over the limit for YAML, of %d MiB and %d punctuation marks: "+
			"shorten it, or check that it is the right file", MaxSize>>20, maxMarks)
	}
	return nil
}

func (b *Budget) spendNode(node *yaml.Node, depth int) error {
	node = resolved(node)
	if depth > maxDepth {
		return fmt.Errorf("line %d %w", node.Line, errTooDeep)
	}
	if err := b.Spend(Size{Values: 1, Bytes: len(node.Value)}); err != nil {
		return err
	}
	for i, child := range node.Content {
		var err error
		if isKey := node.Kind == yaml.MappingNode && i%2 == 0; isKey && resolved(child).Kind == yaml.ScalarNode {
			err = b.spendKey(resolved(child).Value)
		} else {
			err = b.spendNode(child, depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// resolved returns the node that an alias stands for, or any other node itself.
func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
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
	return fmt.Errorf("%w: %s; fix the syntax there, and use no tabs or no-break spaces", errSyntax, cause)
}

var errSyntax = errors.New("not valid YAML or JSON")

var errTooDeep = fmt.Errorf("is nested over %d deep: check that it is the right file", maxDepth)

func errRepeatedKey(line int, key string) error {
	return fmt.Errorf("line %d: the key %.80q is already defined: remove one of the two", line, key)
}
