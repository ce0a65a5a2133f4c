package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"flagrant/internal/app"
	"flagrant/internal/progress"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
)

func newRootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	var verbose bool
	root := &cobra.Command{
		Use:           "flagrant",
		Short:         "Measure security scanners against deliberately vulnerable challenges",
		Example:       "  flagrant demo",
		Version:       currentVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		Args:          cobra.NoArgs,
		RunE:          func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		PersistentPreRun: func(cmd *cobra.Command, _ []string) {
			cmd.SetContext(newLogger(verbose).WithContext(cmd.Context()))
		},
	}
	root.PersistentFlags().BoolVarP(&verbose, "verbose", "v", false, "log every step to stderr")
	root.AddCommand(
		newDemoCommand(), newDoctorCommand(), newListCommand(), newCheckCommand(), newRunCommand(), newCleanCommand(),
		newFindingsCommand(), newBatteryCommand(), newGradeCommand(),
		newReportCommand(), newCompareCommand(), newVerifyCommand(), newSchemaCommand(), newWorkerCommand(),
		newSolveCommand(), newCrawlCommand(), newSuperviseCommand(), newReapCommand(),
	)
	root.SetFlagErrorFunc(wrongUsage)
	for _, cmd := range append(root.Commands(), root) {
		addCompletions(cmd)
		if check := cmd.Args; check != nil {
			cmd.Args = func(cmd *cobra.Command, args []string) error { return wrongUsage(cmd, check(cmd, args)) }
		}
	}
	return root
}

func wrongUsage(cmd *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	switch text := err.Error(); {
	case cmd.Flags().Lookup("scanner") != nil && strings.HasPrefix(text, "unknown"):
		err = fmt.Errorf("%w; a scanner's command and its flags go after --", err)
	case cmd.Flags().Lookup("corpus") != nil && strings.HasPrefix(text, "unknown command"):
		err = errors.New("name the corpus with --corpus")
	}
	return app.Usage(fmt.Errorf("%w; see %s --help", err, cmd.CommandPath()))
}

func newLogger(verbose bool) zerolog.Logger {
	level := zerolog.InfoLevel
	if verbose {
		level = zerolog.DebugLevel
	}
	return zerolog.New(progress.Console(os.Stderr)).Level(level).With().Timestamp().Logger()
}

// version is set by a release's build.
var version string

// currentVersion falls back on what the Go toolchain knows of the checkout.
func currentVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
