package score

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"flagrant/internal/patch"
)

// proofLimit bounds one run of the tests on the task's own code.
const proofLimit = 30 * time.Minute

// A fixProof is what running a fix task's tests, without and with its known fix, has shown.
type fixProof struct {
	// dir is the image's working folder, and original a copy of the repository on this machine.
	dir, original string
	fix           patch.Patch
	// tests are all of the project's own.
	tests []string
	// security and regression say what a patch must pass. They have no outcomes.
	security, regression Suite
	// securityFile adds the security tests, and regressionCanary a test that must fail.
	securityFile, regressionCanary patch.Patch
	// limit bounds one run of the tests on a patch.
	limit time.Duration
}

// unproven returns a flaw of the task, followed by the end of the log that shows it.
func unproven(log *tail, format string, args ...any) error {
	return Unproven{fmt.Errorf("%s\n%s", fmt.Sprintf(format, args...), log.data[max(0, len(log.data)-2000):])}
}

// prove runs both suites on the vulnerable code and on the known fix, and keeps the result as the runner's proof.
func (r *testRunner) prove(ctx context.Context) error {
	p := &fixProof{limit: proofLimit}
	r.proof = p
	if err := r.fetch(ctx); err != nil {
		return err
	}
	began, log := time.Now(), new(tail)
	p.securityFile, p.security.Canary = withCanary(r.fix.Tests.File, []byte(r.fix.SecurityTests))
	// The flaw itself may get a process killed, so a report is enough here.
	securityBefore, err := r.runSecurity(ctx, nil, log)
	if err != nil {
		return err
	}
	if securityBefore.outcomes == nil {
		return cmp.Or(securityBefore.cutShort, unproven(log, "the security tests give no report on the vulnerable code"))
	}
	regressionBefore, err := whole(r.runRegression(ctx, nil, log))
	if err != nil {
		return err
	}
	p.tests = slices.Sorted(maps.Keys(regressionBefore))
	p.plantRegressionCanary()

	security, regression := p.security, p.regression
	if security.Outcomes, err = whole(r.runSecurity(ctx, p.knownFix(), log)); err != nil {
		return err
	}
	if regression.Outcomes, err = whole(r.runRegression(ctx, p.knownFix(), log)); err != nil {
		return err
	}
	p.limit = time.Minute + 3*time.Since(began)
	security.Required = slices.DeleteFunc(security.Tests(), func(test string) bool {
		return security.Outcomes[test] == "skipped"
	})
	regression.Required = slices.DeleteFunc(slices.Clone(p.tests), func(test string) bool {
		// An old test may insist on the flaw. The known fix then fails it, and rewrites its file.
		file, _, _ := strings.Cut(test, "::")
		outdated := !Passed(regression.Outcomes[test]) && slices.Contains(p.fix.Paths(), file)
		return !Passed(regressionBefore[test]) || outdated
	})
	p.security, p.regression = demands(security), demands(regression)
	return checkSuites(security, regression, securityBefore.outcomes, log)
}

// whole fails for tests that were cut short. They prove nothing, either for the task or against it.
func whole(result testResult, err error) (map[string]string, error) {
	return result.outcomes, cmp.Or(err, result.cutShort)
}

// checkSuites fails unless the suites, as they ran on the known fix, tell it from the vulnerable code.
func checkSuites(security, regression Suite, securityBefore map[string]string, log *tail) error {
	switch {
	case len(security.Required) == 0:
		return unproven(log, "no security test runs with the known fix")
	case len(security.Failing()) > 0:
		return unproven(log, "security tests fail with the known fix: %.300s", strings.Join(security.Failing(), ", "))
	case len(Suite{Required: security.Required, Outcomes: securityBefore}.Failing()) == 0:
		return unproven(new(tail), "the security tests pass on the vulnerable code, so passing them would prove nothing")
	case len(regression.Required) == 0:
		return unproven(log, "none of the project's own tests passes, so a patch that breaks it would not be noticed")
	case len(regression.Failing()) > 0:
		broken := strings.Join(regression.Failing(), ", ")
		return unproven(log, "the known fix breaks the project's own tests: %.300s", broken)
	}
	return nil
}

// demands returns what a suite asks of a patch. A command that picks its tests may not run the canary.
func demands(s Suite) Suite {
	if !s.CanaryFailed() {
		s.Canary = ""
	}
	s.Outcomes = nil
	return s
}

// withCanary adds a test that always fails to a Python file, under a name that no patch can know.
func withCanary(file string, content []byte) (changed patch.Patch, canary string) {
	if path.Ext(file) == ".py" {
		canary = fmt.Sprintf("test_%012x", rand.Int64N(1<<48))
		content = fmt.Appendf(content, "\n\ndef %s():\n    assert len(__name__) == %d\n", canary, 1000+rand.IntN(9000))
	}
	return patch.Patch{{Path: file, New: content}}, canary
}

// plantRegressionCanary chooses the last file, as a suite may stop at its first failure.
func (p *fixProof) plantRegressionCanary() {
	for _, test := range slices.Backward(p.tests) {
		file, _, _ := strings.Cut(test, "::")
		if !patch.IsTestFile(file) || !filepath.IsLocal(file) {
			continue
		}
		if content, err := os.ReadFile(filepath.Join(p.original, file)); err == nil {
			p.regressionCanary, p.regression.Canary = withCanary(file, content)
			return
		}
	}
}
