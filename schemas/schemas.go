// Package schemas generates JSON Schemas from the types that Flagrant reads and
// writes. A test keeps the copies in this folder current.
package schemas

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/invopop/jsonschema"

	"flagrant/corpus"
	"flagrant/groundtruth"
	"flagrant/internal/analysis"
	"flagrant/internal/results"
	"flagrant/internal/scanner"
)

type format struct {
	name, title string
	value       any
	// open formats may have fields that this release does not know.
	open bool
}

func formats() []format {
	return []format{
		{"results", "A run's results.json", &analysis.Summary{}, true},
		{"comparison", "The output of flagrant compare --json", &analysis.Comparison{}, true},
		{"review", "A run's review.yaml", &results.Review{}, false},
		{"scanner", "A scanner file", &scanner.File{}, false},
		{"manifest", "A challenge's flagrant.yaml", &corpus.Manifest{}, false},
		{"ground-truth", "A ground-truth file", &groundtruth.File{}, true},
	}
}

// Names lists the schemas.
func Names() []string {
	var names []string
	for _, f := range formats() {
		names = append(names, f.name)
	}
	return names
}

// Generate returns the named schema, as it is kept in NAME.schema.json.
func Generate(name string) ([]byte, error) {
	for _, f := range formats() {
		if f.name != name {
			continue
		}
		// Types of different packages share names, so none is referred to by name.
		reflector := jsonschema.Reflector{Anonymous: true, DoNotReference: true, AllowAdditionalProperties: f.open}
		schema := reflector.Reflect(f.value)
		schema.Title = f.title
		data, err := json.MarshalIndent(schema, "", "  ")
		return append(data, '\n'), err
	}
	return nil, fmt.Errorf("there is no schema %q: name one of %s", name, strings.Join(Names(), ", "))
}
