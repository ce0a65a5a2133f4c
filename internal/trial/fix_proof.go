package trial

import (
	"context"
	"errors"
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
	"flagrant/internal/results"
	"flagrant/internal/score"
)

// proofLimit bounds one run of the tests on the task's own code.
const proofLimit = 30 * time.Minute

// A proof is what running a fix task's tests, without and with its known fix, has shown.
type proof struct {
	// dir is the image's working folder, and original a copy of the repository on this machine.
	dir, original string
	fix           patch.Patch
	// tests are all of the project's own.
	tests []string
	// security and regression have no outcomes.
	security, regression           score.Suite
	securityFile, regressionCanary patch.Patch
	// limit bounds one run of the tests on a patch.
	limit time.Duration
}

func unproven(log *tail, format string, args ...any) error {
	return fault{results.PhaseConfirm, fmt.Errorf("%s\n%s", fmt.Sprintf(format, args...), log.data[max(0, len(log.data)-2000):])}
}

// proven proves the task once in a run. A verdict against it holds for all of its trials.
func (f *fixing) proven(ctx context.Context) error {
	c := f.challenge
	c.confirming.Lock()
	defer c.confirming.Unlock()
	if problem := c.knownProblem(); problem != nil {
		return problem
	}
	if c.proof == nil {
		p := &proof{limit: proofLimit}
		err := f.bench.prove(ctx, p)
		if _, verdict := errors.AsType[fault](err); verdict {
			c.mutex.Lock()
			defer c.mutex.Unlock()
			c.problem = err
			return err
		} else if err != nil {
			return fault{results.PhaseStart, fmt.Errorf("prove the task: %w", err)}
		}
		c.proof = p
	}
	f.bench.proof = c.proof
	return nil
}

func (b *bench) prove(ctx context.Context, p *proof) error {
	b.proof = p
	if err := b.fetch(ctx); err != nil {
		return err
	}
	began, log := time.Now(), new(tail)
	p.securityFile, p.security.Canary = withCanary(b.fix.Tests.File, []byte(b.fix.SecurityTests))
	flawed, err := b.run(ctx, testRun{b.fix.Tests.Security, nil, p.securityFile, p.limit}, log)
	if err != nil {
		return err
	} else if flawed == nil {
		return unproven(log, "the security tests give no report on the vulnerable code")
	}
	before, err := b.run(ctx, testRun{b.fix.Tests.Regression, nil, nil, p.limit}, log)
	if err != nil {
		return err
	}
	p.tests = slices.Sorted(maps.Keys(before))
	p.plantRegressionCanary()
	security, regression := p.security, p.regression
	if security.Outcomes, regression.Outcomes, err = b.try(ctx, p.fix.Screen(p.tests).Source, log); err != nil {
		return err
	}
	p.limit = time.Minute + 3*time.Since(began)

	security.Required = slices.DeleteFunc(security.Tests(), func(test string) bool { return security.Outcomes[test] == "skipped" })
	// An old test that the fix rewrites may insist on the flaw.
	regression.Required = slices.DeleteFunc(slices.Clone(p.tests), func(test string) bool {
		file, _, _ := strings.Cut(test, "::")
		return !score.Passed(before[test]) || !score.Passed(regression.Outcomes[test]) && slices.Contains(p.fix.Paths(), file)
	})
	switch {
	case len(security.Required) == 0:
		return unproven(log, "no security test runs with the known fix")
	case len(security.Failing()) > 0:
		return unproven(log, "security tests fail with the known fix: %.300s", strings.Join(security.Failing(), ", "))
	case len(score.Suite{Required: security.Required, Outcomes: flawed}.Failing()) == 0:
		return unproven(new(tail), "the security tests pass on the vulnerable code, so passing them would prove nothing")
	case len(regression.Required) == 0:
		return unproven(log, "none of the project's own tests passes, so a patch that breaks it would not be noticed")
	case len(regression.Failing()) > 0:
		return unproven(log, "the known fix breaks the project's own tests: %.300s", strings.Join(regression.Failing(), ", "))
	}
	p.security, p.regression = demands(security), demands(regression)
	return nil
}

// demands returns what a suite asks of a patch. A command that picks its tests may not run the canary.
func demands(s score.Suite) score.Suite {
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
func (p *proof) plantRegressionCanary() {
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
