package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rs/zerolog"

	"flagrant/internal/analysis"
	"flagrant/internal/report"
)

// Compare gives the paired verdict on two scanners, of one run or of two. A
// scanner's name may be empty where the runs leave no choice, and an empty
// measure is the challenges' own.
func Compare(dirs []string, first, second, measure string) (*analysis.Comparison, error) {
	if len(dirs) == 2 && filepath.Clean(dirs[0]) == filepath.Clean(dirs[1]) && first != second {
		dirs = dirs[:1]
	}
	runs, err := loadAll(dirs)
	if err != nil {
		return nil, err
	}
	last := runs[len(runs)-1]
	c, err := analysis.Compare(
		analysis.Choice{Run: runs[0], Scanner: first}, analysis.Choice{Run: last, Scanner: second}, measure)
	if errors.Is(err, analysis.ErrNoPairs) {
		return nil, err
	}
	if err != nil {
		return nil, Usage(err)
	}
	return c, nil
}

// Thresholds are what the user demands of a comparison.
type Thresholds struct {
	FailIfWorse bool
	// Floor is the least rate that the second scanner may have, or nil.
	Floor *Floor
}

// A Floor is a rate from 0 to 1, with the text that the user wrote for it.
type Floor struct {
	Rate float64
	Text string
}

// above reports whether a rate falls short of the floor by more than rounding.
func (f *Floor) above(rate float64) bool { return rate < f.Rate-1e-9 }

// ParseFloor reads a share or a percentage.
func ParseFloor(text string) (*Floor, error) {
	number, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	rate, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if isPercent {
		rate /= 100
	}
	if err == nil && rate >= 0 && rate <= 1 {
		return &Floor{rate, text}, nil
	}
	return nil, usagef("--fail-under %q is not a rate: write a share such as 0.6, or a percentage such as 60%%", text)
}

// Apply returns a test case for the verdict and for each threshold, and the first failure among them.
func (t Thresholds) Apply(ctx context.Context, c *analysis.Comparison) (cases []report.Case, outcome error) {
	if n := c.First.Challenges; t.FailIfWorse && n > 1 && n < 6 {
		zerolog.Ctx(ctx).Warn().Msgf("--fail-if-worse cannot fail on %d challenges, as a verdict takes six; "+
			"add challenges, or use --fail-under", n)
	}
	add := func(name string, failed bool, class Class, failure string) {
		cases = append(cases, report.Case{Name: name})
		if failed {
			cases[len(cases)-1].Failure = failure
			outcome = cmp.Or(outcome, error(Error{class, errors.New(failure)}))
		}
	}
	name := c.Second.Name
	add(name+" against "+c.First.Name, t.FailIfWorse && c.Verdict == analysis.Worse, MissedThreshold, c.Headline())
	if t.Floor != nil {
		rate := *c.Second.Rate.Rate
		add(name+" reaches "+t.Floor.Text, t.Floor.above(rate), MissedThreshold,
			fmt.Sprintf("%s has a rate of %.4g%%, under the threshold of %.4g%%", name, 100*rate, 100*t.Floor.Rate))
	}
	// A threshold that holds only by the last attempts is neither missed nor passed.
	recount := c.UnknownBlame
	if recount != nil && t.FailIfWorse {
		add("the verdict does not depend on retries",
			recount.Disagrees() && slices.Contains(recount.Verdicts, analysis.Worse), Invalid,
			name+" is worse or not, depending on whether attempts of unknown blame count as misses; "+
				"remove their cause, and run it afresh")
	}
	if recount != nil && t.Floor != nil && recount.Second.Rate != nil {
		rate := *recount.Second.Rate
		add(name+" reaches "+t.Floor.Text+" without retries", t.Floor.above(rate), Invalid,
			fmt.Sprintf("%s has a rate of %.4g%% if attempts of unknown blame count as misses, under the threshold "+
				"of %.4g%%; remove their cause, and run it afresh", name, 100*rate, 100*t.Floor.Rate))
	}
	if t.FailIfWorse || t.Floor != nil {
		add("every planned pair is measured", c.Partial || len(c.Dropped) > 0, Invalid,
			"trials are invalid or missing, so the thresholds were tested on part of the plan only")
	}
	return cases, outcome
}
