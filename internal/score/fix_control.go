package score

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"flagrant/deploy/sandbox"
	"flagrant/internal/patch"
)

// Two ways in which tests end before they are done. The code under test can
// cause either, and so can a machine that is busy or short of memory.
var (
	errTooSlow = errors.New("the tests ran out of time")
	errKilled  = errors.New("the tests were killed, as happens when memory runs out")
)

// A testResult is what one run of a suite showed.
type testResult struct {
	// outcomes has each test's, and is nil if the tests left no report.
	outcomes map[string]string
	// cutShort is errTooSlow, errKilled or nil.
	cutShort error
	took     time.Duration
}

func cutShort(exit sandbox.Exit) error {
	const killed = 128 + 9
	switch {
	case exit.TimedOut:
		return errTooSlow
	case exit.OutOfMemory || exit.Code == killed:
		return errKilled
	}
	return nil
}

func (r testResult) passes(suite Suite) bool {
	suite.Outcomes = r.outcomes
	return len(suite.Failing()) == 0
}

// A suiteRun runs one suite on a patch.
type suiteRun func(ctx context.Context, changes patch.Patch, log io.Writer) (testResult, error)

func (r *testRunner) runSecurity(ctx context.Context, changes patch.Patch, log io.Writer) (testResult, error) {
	return r.run(ctx, testRun{r.fix.Tests.Security, changes, r.proof.securityFile}, log)
}

func (r *testRunner) runRegression(ctx context.Context, changes patch.Patch, log io.Writer) (testResult, error) {
	changes = slices.Concat(changes, r.proof.regressionCanary)
	return r.run(ctx, testRun{command: r.fix.Tests.Regression, changes: changes}, log)
}

// testPatch runs the security tests and the project's own on a scanner's patch.
func (r *testRunner) testPatch(
	ctx context.Context, changes patch.Patch, log io.Writer,
) (security, regression map[string]string, err error) {
	security, err = r.proof.controlled(ctx, r.proof.security, r.runSecurity, changes, log)
	if err != nil {
		return nil, nil, err
	}
	regression, err = r.proof.controlled(ctx, r.proof.regression, r.runRegression, changes, log)
	return security, regression, err
}

// controlled returns a suite's outcomes on a patch. If the tests are cut short, the known
// fix is run as a control: should it fare badly too, the fault is not the patch's.
func (p *fixProof) controlled(
	ctx context.Context, suite Suite, run suiteRun, changes patch.Patch, log io.Writer,
) (map[string]string, error) {
	first, err := run(ctx, changes, log)
	if err != nil || first.cutShort == nil || first.passes(suite) {
		return first.outcomes, err
	}
	// The control's output could show the fix, so it stays out of the log.
	control, err := run(ctx, p.knownFix(), io.Discard)
	if err != nil {
		return nil, err
	}
	if !control.passes(suite) || control.took > p.limit/2 {
		return nil, fmt.Errorf("%w, and the known fix then failed or was slow too: "+
			"this machine is too busy or short of memory, so lower --parallel", first.cutShort)
	}
	// The machine may have recovered only just before the control.
	fmt.Fprintf(log, "\nOn this patch %v. The known fix passes, so the patch is tested once more.\n", first.cutShort)
	second, err := run(ctx, changes, log)
	return second.outcomes, err
}

func (p *fixProof) knownFix() patch.Patch { return p.fix.Screen(p.tests).Source }
