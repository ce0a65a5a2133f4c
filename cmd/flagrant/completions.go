package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"flagrant/corpus"
	"flagrant/internal/app"
	"flagrant/internal/scanner"
	"flagrant/internal/trial"
)

// addCompletions offers the built-in values of a command's flags to the shell,
// which falls back on file names when none fits.
func addCompletions(cmd *cobra.Command) {
	for flag, values := range map[string]func() []string{
		"corpus":  func() []string { return slices.Clone(corpus.BuiltInNames) },
		"scanner": func() []string { return append(scanner.Builtins(), trial.ReferenceName, "artex") },
		"allow":   app.Permissions,
	} {
		if cmd.Flags().Lookup(flag) == nil {
			continue
		}
		complete := func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			fitting := slices.DeleteFunc(values(), func(value string) bool { return !strings.HasPrefix(value, typed) })
			return fitting, cobra.ShellCompDirectiveDefault
		}
		_ = cmd.RegisterFlagCompletionFunc(flag, complete)
	}
}
