package textfile

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// jsonOptions let through a repeated key, which jsonParser reports with its line.
var jsonOptions = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// parseJSON is parse for valid JSON. The YAML library cannot do this job: it
// refuses the escapes \/ and \ud83d\ude00, which PHP and Python write.
func parseJSON(data []byte, budget *Budget) (any, error) {
	p := jsonParser{data: data, budget: budget, decoder: jsontext.NewDecoder(bytes.NewBuffer(data), jsonOptions)}
	return p.value(0)
}

type jsonParser struct {
	data    []byte
	budget  *Budget
	decoder *jsontext.Decoder
}

func (p *jsonParser) line() int {
	return 1 + bytes.Count(p.data[:p.decoder.InputOffset()], []byte("\n"))
}

func (p *jsonParser) value(depth int) (any, error) {
	token, err := p.decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	// JSON has no aliases, so the file's size already bounds its text.
	if err := p.budget.Spend(Size{Values: 1}); err != nil {
		return nil, err
	}
	switch {
	case depth > maxDepth:
		return nil, fmt.Errorf("line %d %w", p.line(), errTooDeep)
	case token.Kind() == '{':
		return p.object(depth)
	case token.Kind() == '[':
		return p.array(depth)
	case token.Kind() == 'n':
		return nil, nil
	}
	return token.String(), nil
}

func (p *jsonParser) object(depth int) (map[string]any, error) {
	object := map[string]any{}
	for {
		token, err := p.decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return object, err
		}
		key := token.String()
		if err := p.budget.spendKey(key); err != nil {
			return nil, err
		}
		if _, repeated := object[key]; repeated {
			return nil, errRepeatedKey(p.line(), key)
		}
		if object[key], err = p.value(depth + 1); err != nil {
			return nil, err
		}
	}
}

func (p *jsonParser) array(depth int) ([]any, error) {
	array := []any{}
	for p.decoder.PeekKind() != ']' {
		item, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		if item == nil {
			item = "null" // in a list, such as a command, null is a word like any other
		}
		array = append(array, item)
	}
	_, err := p.decoder.ReadToken()
	return array, err
}
