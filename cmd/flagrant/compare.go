package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"flagrant/internal/report"
	"flagrant/internal/results"
)

type compareOptions struct {
	first, second, failUnder, junit string
	failIfWorse, json               bool
}

func newCompareCommand() *cobra.Command {
	var o compareOptions
	cmd := &cobra.Command{
		Use:   "compare RUN [RUN]",
		Short: "Give the paired verdict on two scanners",
		Long: `Say whether the second scanner is better or worse than the first, or that the
data does not resolve it. Name one run with two scanners, or two runs.

A missed threshold exits 4. If the thresholds hold but trials are invalid or
missing, the exit code is 3.`,
		Example: `  flagrant compare benchmark-results/weekly
  flagrant compare last-week this-week --fail-if-worse --fail-under 60% --junit compare.xml
  flagrant compare three-scanners --first v1 --second v3`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, dirs []string) error { return o.run(cmd, dirs) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.first, "first", "", "the `scanner` to compare against, where a run has several")
	flags.StringVar(&o.second, "second", "", "the `scanner` that the verdict is about")
	flags.BoolVar(&o.failIfWorse, "fail-if-worse", false, "exit 4 if the verdict is worse")
	flags.StringVar(&o.failUnder, "fail-under", "", "exit 4 if the second scanner's `rate` is under this, such as 0.6 or 60%")
	flags.StringVar(&o.junit, "junit", "", "also write the checks to this `file` as JUnit XML")
	flags.BoolVar(&o.json, "json", false, "print the comparison as JSON")
	return cmd
}

func (o compareOptions) run(cmd *cobra.Command, dirs []string) error {
	var floor float64
	if cmd.Flags().Changed("fail-under") {
		var err error
		if floor, err = parseRate(o.failUnder); err != nil {
			return usage(err)
		}
	}
	if len(dirs) == 2 && filepath.Clean(dirs[0]) == filepath.Clean(dirs[1]) && o.first != o.second {
		dirs = dirs[:1]
	}
	runs, err := readRuns(dirs)
	if err != nil {
		return err
	}
	c, err := report.Compare(report.Side{Run: runs[0], Scanner: o.first}, report.Side{Run: runs[len(runs)-1], Scanner: o.second})
	if errors.Is(err, report.ErrNoPairs) {
		return err
	} else if err != nil {
		return usage(err)
	}
	var text bytes.Buffer
	report.PrintComparison(&text, c)
	if o.json {
		err = printJSON(cmd, c)
	} else {
		_, err = cmd.OutOrStdout().Write(text.Bytes())
	}
	if err != nil {
		return err
	}
	if n := c.First.Challenges; o.failIfWorse && n > 1 && n < 6 {
		zerolog.Ctx(cmd.Context()).Warn().Msgf("--fail-if-worse cannot fail on %d challenges, as a verdict takes six; add challenges, or use --fail-under", n)
	}
	cases, outcome := o.check(c, floor)
	if o.junit != "" {
		cases[0].Log = text.String()
		var xml bytes.Buffer
		if err := report.JUnit(&xml, "flagrant compare", cases); err != nil {
			return err
		}
		if err := results.WriteFile(o.junit, xml.Bytes()); err != nil {
			return err
		}
	}
	return outcome
}

// check applies the user's thresholds. A case fails only if the command does.
func (o compareOptions) check(c *report.Comparison, floor float64) (cases []report.Case, outcome error) {
	add := func(name string, failed bool, code int, failure string) {
		cases = append(cases, report.Case{Name: name})
		if failed {
			cases[len(cases)-1].Failure = failure
			outcome = cmp.Or(outcome, error(exitError{code, errors.New(failure)}))
		}
	}
	add(c.Second.Name+" against "+c.First.Name, o.failIfWorse && c.Verdict == report.Worse, exitThreshold, c.Headline())
	if o.failUnder != "" {
		const rounding = 1e-9
		rate := *c.Second.Rate.Rate
		add(c.Second.Name+" reaches "+o.failUnder, rate < floor-rounding, exitThreshold,
			fmt.Sprintf("%s has a rate of %.4g%%, under the threshold of %.4g%%", c.Second.Name, 100*rate, 100*floor))
	}
	if o.failIfWorse || o.failUnder != "" {
		add("every planned pair is measured", c.Partial || len(c.Dropped) > 0, exitInvalid,
			"trials are invalid or missing, so the thresholds were tested on part of the plan only")
	}
	return cases, outcome
}

func parseRate(text string) (float64, error) {
	number, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	rate, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if isPercent {
		rate /= 100
	}
	if err == nil && rate >= 0 && rate <= 1 {
		return rate, nil
	}
	return 0, fmt.Errorf("--fail-under %q is not a rate: write a share such as 0.6, or a percentage such as 60%%", text)
}
