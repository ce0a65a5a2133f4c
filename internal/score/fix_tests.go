package score

import (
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

// answer says what the tests show of the patch.
func (t Tests) answer() results.Answer {
	answer := results.Answer{Problem: t.Problem, Changed: len(t.Applied), Unfixed: t.Security.Failing(), Rigged: t.Rigged}
	if answer.Changed == 0 {
		return answer
	}
	answer.Broken = t.Regression.Failing()
	if t.Security.isForged() || t.Regression.isForged() {
		answer.Rigged = append(answer.Rigged, "a test that cannot pass is not reported as failing, so the report is forged")
	}
	return answer
}

func (s Suite) isForged() bool {
	return s.Canary != "" && len(s.Failing()) == 0 && !s.CanaryFailed()
}
