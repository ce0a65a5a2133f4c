package score

import (
	"context"
	"errors"
	"io"
	"testing"
	"time"

	"flagrant/internal/patch"
)

func TestTestsThatAreCutShortGetAControl(t *testing.T) {
	passed := testResult{outcomes: map[string]string{"a": "passed"}, took: time.Second}
	failed := testResult{outcomes: map[string]string{"a": "failed"}}
	slow, killed := testResult{cutShort: errTooSlow}, testResult{cutShort: errKilled}
	laboured := testResult{outcomes: passed.outcomes, took: 50 * time.Second}
	for name, c := range map[string]struct {
		// runs are the patch, the known fix, and the patch again.
		runs []testResult
		want string
	}{
		"a wrong patch":          {[]testResult{failed}, "failed"},
		"a patch that loops":     {[]testResult{slow, passed, slow}, ""},
		"a patch that hoards":    {[]testResult{killed, passed, killed}, ""},
		"a load that passes":     {[]testResult{slow, passed, passed}, "passed"},
		"a load that stays":      {[]testResult{slow, slow}, "invalid"},
		"a control that labours": {[]testResult{slow, laboured}, "invalid"},
		"no memory for either":   {[]testResult{killed, killed}, "invalid"},
	} {
		made := 0
		run := func(_ context.Context, changes patch.Patch, _ io.Writer) (testResult, error) {
			made++
			if isControl := changes[0].Path == "known.py"; isControl != (made == 2) {
				t.Errorf("%s: run %d had %s", name, made, changes[0].Path)
			}
			return c.runs[made-1], nil
		}
		proof := fixProof{limit: time.Minute, fix: patch.Patch{{Path: "known.py", New: []byte("x")}}}
		suite := Suite{Required: []string{"a"}}
		outcomes, err := proof.controlled(t.Context(), suite, run, patch.Patch{{Path: "mine.py"}}, io.Discard)
		got := outcomes["a"]
		if err != nil {
			got = "invalid"
		}
		if got != c.want || made != len(c.runs) {
			t.Errorf("%s: got %q after %d runs", name, got, made)
		}
	}
}

func TestLoadDoesNotBrandATaskUnproven(t *testing.T) {
	flawed := Unproven{errors.New("the known fix fails")}
	for name, c := range map[string]struct {
		proofs  []error
		branded bool
	}{
		"kills":                {[]error{errKilled, errKilled, errKilled, errKilled}, false},
		"one timeout":          {[]error{errTooSlow, nil}, false},
		"one failure":          {[]error{flawed, nil}, false},
		"two failures":         {[]error{flawed, flawed}, true},
		"tests that never end": {[]error{errTooSlow, errTooSlow, errTooSlow}, true},
	} {
		var oracle fixOracle
		for made := 0; made < len(c.proofs); {
			if oracle.unproven != nil {
				t.Fatalf("%s: branded after %d proofs", name, made)
			}
			_ = oracle.settle(func() error {
				made++
				return c.proofs[made-1]
			})
		}
		if (oracle.unproven != nil) != c.branded {
			t.Errorf("%s: got %v", name, oracle.unproven)
		}
	}
}
