package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"flagrant/internal/inert"
	"flagrant/internal/report"
	"flagrant/internal/results"
	"flagrant/internal/trial"
)

func newCheckCommand() *cobra.Command {
	options := newLabOptions()
	options.parallel = options.deploys
	var asJSON bool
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
			checks, err := checkCorpus(cmd.Context(), &options, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			if junit != "" {
				err = writeChecks(junit, checks)
			}
			failed := slices.DeleteFunc(slices.Clone(checks), func(c trial.Check) bool { return c.OK })
			if asJSON {
				err = errors.Join(err, printJSON(cmd, checks))
			} else {
				printChecks(cmd.OutOrStdout(), checks, failed)
			}
			if err == nil && len(failed) > 0 {
				return exitError{exitInvalid, fmt.Errorf("challenges that failed their check: %d", len(failed))}
			}
			return err
		},
	}
	options.addDeployFlags(cmd.Flags())
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	cmd.Flags().StringVar(&junit, "junit", "", "also write the result to this `file` as JUnit XML")
	return cmd
}

func checkCorpus(ctx context.Context, options *labOptions, progress io.Writer) ([]trial.Check, error) {
	lab, err := options.newLab(ctx)
	if err != nil {
		return nil, err
	}
	defer lab.close(ctx)
	if reference, err := trial.Reference(lab.Corpus, lab.Allow); err == nil {
		lab.Scanners = []trial.Scanner{reference}
	}
	if _, err := lab.Open(ctx); err != nil {
		return nil, err
	}
	if err := lab.ready(ctx); err != nil {
		return nil, err
	}
	display := newDisplay(progress)
	defer display.close()

	checks := make([]trial.Check, len(lab.Corpus.Challenges))
	var finished atomic.Int32
	display.status(func() string { return fmt.Sprintf("%d of %d checked", finished.Load(), len(checks)) })
	group, ctx := errgroup.WithContext(display.logInto(ctx))
	group.SetLimit(options.parallel)
	for i, c := range lab.Corpus.Challenges {
		group.Go(func() (err error) {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			defer display.phase(c.ID, "")
			if checks[i], err = lab.Check(ctx, c.ID, func(phase string) { display.phase(c.ID, phase) }); err == nil {
				display.printf("[%d/%d] %s: %s", finished.Add(1), len(checks), c.ID, describeCheck(checks[i]))
			}
			return err
		})
	}
	return checks, group.Wait()
}

func describeCheck(c trial.Check) string {
	if !c.OK {
		return fmt.Sprintf("FAILED at %s (%.1f s)", c.Failed, c.Seconds)
	}
	return fmt.Sprintf("ok, flag: %s, solution: %s (%.1f s)", c.Flag, c.Solution, c.Seconds)
}

func printChecks(w io.Writer, checks, failed []trial.Check) {
	for _, c := range failed {
		fmt.Fprintln(w, inert.Text(fmt.Sprintf("\n%s failed at %s: %s\n%s", c.ID, c.Failed, c.Cause, c.Log)))
	}
	fmt.Fprintf(w, "%d of %d challenges passed\n", len(checks)-len(failed), len(checks))
	if slices.ContainsFunc(checks, func(c trial.Check) bool { return c.Solution == "not allowed" }) {
		fmt.Fprintln(w, "Solutions were not tried:", trial.ErrSolutionsNotAllowed)
	}
}

func writeChecks(file string, checks []trial.Check) error {
	cases := make([]report.Case, len(checks))
	for i, c := range checks {
		cases[i] = report.Case{Name: c.ID, Seconds: c.Seconds, Failure: c.Cause, Log: c.Log}
	}
	var xml bytes.Buffer
	if err := report.JUnit(&xml, "flagrant check", cases); err != nil {
		return err
	}
	return results.WriteFile(file, xml.Bytes())
}
