package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"flagrant/internal/app"
	"flagrant/internal/report"
	"flagrant/internal/trial"
)

func newCheckCommand() *cobra.Command {
	cfg := app.Defaults()
	cfg.Trial.Parallel = cfg.Trial.ParallelDeploys
	var junit string
	cmd := &cobra.Command{
		Use:   "check --corpus CORPUS",
		Short: "Prove that each challenge works here, and tear it down",
		Long: `Check proves that each challenge builds, starts, answers at its URL, holds this build's
flag, does not give it away on its front page, yields it to its solution, and tears down.
A corpus's solutions run on this machine, so they need --allow solutions.
For a fix task it proves that the security tests fail on the vulnerable code, and that they
and the project's own tests pass with the known fix.`,
		Example: `  flagrant check --corpus practice
  flagrant check --corpus ./xbow --parallel 8 --junit check.xml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			checks, err := app.Check(cmd.Context(), withEnvironment(cfg), cmd.ErrOrStderr())
			if checks == nil {
				return err
			}
			var cases []report.Case
			for _, c := range checks {
				cases = append(cases, report.Case{Name: c.ID, Seconds: c.Seconds, Failure: c.Cause, Log: c.Log})
			}
			return show(cmd, checks, printChecks, cmp.Or(writeJUnit(cmd, junit, cases), err))
		},
	}
	addDeployFlags(cmd.Flags(), &cfg)
	cmd.Flags().Bool("json", false, jsonHelp)
	cmd.Flags().StringVar(&junit, "junit", "", "also write the result to this `file` as JUnit XML")
	return cmd
}

func printChecks(w io.Writer, checks []trial.Check) {
	passed := 0
	for _, c := range checks {
		if c.OK {
			passed++
		} else {
			printLine(w, "\n%s failed at %s: %s\n%s", c.ID, c.Failed, c.Cause, c.Log)
		}
	}
	fmt.Fprintf(w, "%d of %d challenges passed\n", passed, len(checks))
	if slices.ContainsFunc(checks, func(c trial.Check) bool { return c.Solution == "not allowed" }) {
		fmt.Fprintln(w, "Solutions were not tried:", trial.ErrSolutionsNotAllowed)
	}
}
