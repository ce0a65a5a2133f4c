package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"reflect"

	"github.com/spf13/cobra"

	"flagrant/internal/inert"
	"flagrant/internal/report"
	"flagrant/internal/results"
)

const jsonHelp = "print the result as JSON"

func wantsJSON(cmd *cobra.Command) bool {
	asJSON, _ := cmd.Flags().GetBool("json")
	return asJSON
}

// show prints a job's result: as JSON under --json, and otherwise with text. It returns outcome,
// which is the job's error, unless printing fails. A job that got no result returns the zero one.
func show[T any](cmd *cobra.Command, result T, text func(io.Writer, T), outcome error) error {
	if reflect.ValueOf(result).IsZero() {
		return outcome
	}
	if wantsJSON(cmd) {
		encoder := json.NewEncoder(cmd.OutOrStdout())
		encoder.SetIndent("", "  ")
		return cmp.Or(encoder.Encode(result), outcome)
	}
	var buffer bytes.Buffer
	text(&buffer, result)
	_, err := buffer.WriteTo(cmd.OutOrStdout())
	return cmp.Or(err, outcome)
}

// printLine prints a line that may hold text from a scanner, a corpus or a judge.
func printLine(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, inert.Text(fmt.Sprintf(format, args...)))
}

// writeJUnit writes a command's test cases, unless file is empty.
func writeJUnit(cmd *cobra.Command, file string, cases []report.Case) error {
	if file == "" {
		return nil
	}
	var xml bytes.Buffer
	if err := report.JUnit(&xml, cmd.CommandPath(), cases); err != nil {
		return err
	}
	return results.WriteFile(file, xml.Bytes())
}
