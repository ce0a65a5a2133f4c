package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"flagrant/internal/app"
	"flagrant/internal/report"
)

type compareFlags struct {
	first, second, measure, failUnder, junit string
	thresholds                               app.Thresholds
}

func newCompareCommand() *cobra.Command {
	var o compareFlags
	cmd := &cobra.Command{
		Use:   "compare RUN [RUN]",
		Short: "Give the paired verdict on two scanners",
		Long: `Say whether the second scanner is better or worse than the first, or that the
data does not resolve it. Name one run with two scanners, or two runs.

A missed threshold exits 4. If the thresholds hold but trials are invalid or
missing, or if they hold only thanks to retries, the exit code is 3.`,
		Example: `  flagrant compare benchmark-results/weekly
  flagrant compare last-week this-week --fail-if-worse --fail-under 60% --junit compare.xml
  flagrant compare three-scanners --first v1 --second v3`,
		Args: cobra.RangeArgs(1, 2),
		RunE: o.run,
	}
	f := cmd.Flags()
	f.StringVar(&o.first, "first", "", "the `scanner` to compare against, where a run has several")
	f.StringVar(&o.second, "second", "", "the `scanner` that the verdict is about")
	f.StringVar(&o.measure, "measure", "",
		"`what` to count: reported is only the flags in a finding or an answer (default: the headline rate)")
	f.BoolVar(&o.thresholds.FailIfWorse, "fail-if-worse", false, "exit 4 if the verdict is worse")
	f.StringVar(&o.failUnder, "fail-under", "", "exit 4 if the second scanner's `rate` is under this, such as 0.6 or 60%")
	f.StringVar(&o.junit, "junit", "", "also write the checks to this `file` as JUnit XML")
	f.Bool("json", false, "print the comparison as JSON")
	return cmd
}

func (o *compareFlags) run(cmd *cobra.Command, dirs []string) (err error) {
	if cmd.Flags().Changed("fail-under") {
		o.thresholds.Floor, err = app.ParseFloor(o.failUnder)
		if err != nil {
			return err
		}
	}
	comparison, err := app.Compare(dirs, o.first, o.second, o.measure)
	if err := show(cmd, comparison, report.PrintComparison, err); err != nil {
		return err
	}
	cases, outcome := o.thresholds.Apply(cmd.Context(), comparison)
	var text strings.Builder
	report.PrintComparison(&text, comparison)
	cases[0].Log = text.String()
	return cmp.Or(writeJUnit(cmd, o.junit, cases), outcome)
}
