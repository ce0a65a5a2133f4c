package report

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strings"

	"flagrant/internal/analysis"
	"flagrant/internal/inert"
)

// writeCSV writes a row for each trial. What was not measured is empty.
func writeCSV(w io.Writer, s *analysis.Summary) error {
	columns := slices.DeleteFunc(slices.Clone(analysis.Columns), func(c analysis.Column) bool { return c.Name == "" })
	out, row := csv.NewWriter(w), make([]string, len(columns))
	for i, column := range columns {
		row[i] = column.Name
	}
	_ = out.Write(row) // The writer keeps its error until the end.
	for _, t := range s.Trials {
		for i, column := range columns {
			row[i] = csvField(column.Value(t))
		}
		_ = out.Write(row)
	}
	out.Flush()
	return out.Error()
}

func csvField(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case bool, int, int64, float64, analysis.Dollars:
		return fmt.Sprint(value)
	}
	return csvText(valueText(value))
}

// csvText puts an apostrophe wherever a spreadsheet could start a formula. That
// includes after a semicolon, at which many locales split the line.
func csvText(text string) string {
	parts := strings.Split(inert.Line(text, 1000), ";")
	for i, part := range parts {
		if strings.IndexAny(strings.TrimLeft(part, ` "`), "=+-@＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
