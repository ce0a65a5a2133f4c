package main

import (
	"strings"

	"github.com/spf13/cobra"

	"flagrant/internal/app"
	"flagrant/schemas"
)

func newSchemaCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:       "schema NAME",
		Short:     "Print the JSON Schema of a file format",
		Long:      "Print the JSON Schema of one of: " + strings.Join(schemas.Names(), ", ") + ".",
		Example:   "  flagrant schema scanner > scanner.schema.json",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: schemas.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			schema, err := schemas.Generate(strings.Join(args, ""))
			if err != nil {
				return app.Usage(err)
			}
			_, err = cmd.OutOrStdout().Write(schema)
			return err
		},
	}
	cmd.Flags().Bool("json", true, "a schema is always JSON")
	return cmd
}
