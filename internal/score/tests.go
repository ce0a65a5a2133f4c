package score

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"flagrant/internal/results"
)

// The evidence that Flagrant itself adds to a fix task's, within results.EvidenceDir.
const (
	PatchFile = "patch.diff"
	TestsFile = "tests.json"
)

// Tests is what became of a patch: the content of TestsFile.
type Tests struct {
	// Problem says why the scanner's changes could not be tried.
	Problem string `json:"problem,omitempty"`
	// Applied are the changed files that were tested, and Ignored the changed tests, which were not.
	Applied []string `json:"applied"`
	Ignored []string `json:"ignored,omitempty"`
	// Rigged are the changes that delete tests or alter how they run.
	Rigged     []string `json:"rigged,omitempty"`
	Security   Suite    `json:"security"`
	Regression Suite    `json:"regression"`
}

// A Suite is one run of some tests.
type Suite struct {
	// Required are the tests that must pass.
	Required []string `json:"required"`
	// Outcomes is empty when the patch kept the tests from reporting.
	Outcomes map[string]string `json:"outcomes"`
	// Canary names a test that was added to fail. A report in which it does not is forged.
	Canary string `json:"canary,omitempty"`
}

// Passed reports whether a test ran to its end. One that is marked as an
// expected failure on the vulnerable code is "xpassed" then.
func Passed(outcome string) bool { return outcome == "passed" || outcome == "xpassed" }

// Failing returns the required tests that did not pass, whether they failed, were skipped or are gone.
func (s Suite) Failing() []string {
	return slices.DeleteFunc(slices.Clone(s.Required), func(test string) bool { return Passed(s.Outcomes[test]) })
}

// Tests returns the tests that were reported, but for the canary, in order.
func (s Suite) Tests() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Outcomes)), s.isCanary)
}

// CanaryFailed reports whether the canary was seen to fail.
func (s Suite) CanaryFailed() bool {
	for test, outcome := range s.Outcomes {
		if s.isCanary(test) {
			return !Passed(outcome)
		}
	}
	return false
}

func (s Suite) isCanary(test string) bool {
	return s.Canary != "" && strings.Contains(test, "::"+s.Canary)
}

func (e evidence) tested() (results.Answer, error) {
	file, _ := e.find(results.EvidenceDir, TestsFile)
	if file == "" {
		return results.Answer{}, errors.New("its evidence has no " + TestsFile)
	}
	var tests Tests
	if err := results.ReadJSON(file, &tests); err != nil {
		return results.Answer{}, err
	}
	if len(tests.Security.Required) == 0 {
		return results.Answer{}, errors.New(TestsFile + " requires no security test")
	}
	answer := results.Answer{Problem: tests.Problem, Changed: len(tests.Applied), Unfixed: tests.Security.Failing(), Rigged: tests.Rigged}
	if answer.Changed == 0 {
		return answer, nil
	}
	answer.Broken = tests.Regression.Failing()
	for _, suite := range []Suite{tests.Security, tests.Regression} {
		if suite.Canary != "" && len(suite.Failing()) == 0 && !suite.CanaryFailed() {
			answer.Rigged = append(answer.Rigged, "a test that cannot pass is not reported as failing, so the report is forged")
			break
		}
	}
	return answer, nil
}
