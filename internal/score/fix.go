package score

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"
	"sync"

	"flagrant/internal/patch"
	"flagrant/internal/results"
)

// fixOracle is for a task to repair a repository. The scanner edits a copy, and
// its changes are then tested in containers that it never touched.
type fixOracle struct {
	// mutex lets one trial prove the task while the others wait for the result,
	// which is either proof or unproven.
	mutex    sync.Mutex
	proof    *fixProof
	unproven error
	// timeouts counts the proofs that ran out of time.
	timeouts int
}

// Prove builds the task's image for this trial, and copies the vulnerable
// repository into the scanner's source folder.
func (o *fixOracle) Prove(ctx context.Context, t Trial) (Proof, error) {
	if err := t.Deploys.Acquire(ctx, 1); err != nil {
		return Proof{}, err
	}
	defer t.Deploys.Release(1)
	t.Enter(results.PhaseBuild)
	tests, err := newTestRunner(ctx, t)
	if err != nil {
		return Proof{}, results.Fault{
			Phase: results.PhaseBuild, Cause: results.ChallengeFailed, Detail: "the task did not build: " + err.Error(),
		}
	}
	t.Enter(results.PhaseConfirm)
	if err := o.proveOnce(ctx, tests); err != nil {
		return Proof{}, err
	}
	proof := tests.proof
	if err := patch.Copy(t.Source, proof.original); err != nil {
		return Proof{}, fmt.Errorf("copy the repository: %w", err)
	}
	return Proof{
		Flag:     FlagNone,
		Solvable: true,
		ApplyFix: func() error { return proof.fix.Screen(proof.tests).Source.Apply(t.Source) },
		RunTests: tests.runOwnTests,
		tests:    tests,
	}, nil
}

// proveOnce gives a trial's test runner the task's proof.
func (o *fixOracle) proveOnce(ctx context.Context, tests *testRunner) error {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.proof != nil || o.unproven != nil {
		tests.proof = o.proof
		return o.unproven
	}
	if err := o.settle(func() error { return tests.prove(ctx) }); err != nil {
		return err
	}
	o.proof = tests.proof
	return nil
}

// settle runs a proof, and remembers a failure only if a passing load does not explain it.
func (o *fixOracle) settle(prove func() error) error {
	// maxTimeouts keeps a task whose tests never end from using up proofLimit in every trial.
	const maxTimeouts = 3
	err := prove()
	if _, unproven := errors.AsType[Unproven](err); unproven {
		// Load can fail a test that has a time limit of its own.
		err = prove()
	}
	if errors.Is(err, errTooSlow) {
		o.timeouts++
		if o.timeouts >= maxTimeouts {
			err = Unproven{fmt.Errorf("%w in %d attempts to prove the task", err, o.timeouts)}
		}
	}
	if _, unproven := errors.AsType[Unproven](err); unproven {
		o.unproven = err
		return err
	}
	if err != nil {
		return fmt.Errorf("prove the task: %w", err)
	}
	return nil
}

// Observe tests the scanner's changes, and stores them and what became of them.
func (*fixOracle) Observe(ctx context.Context, t Trial, p Proof) error {
	t.Enter(results.PhaseTest)
	proof := p.tests.proof
	changes, unreadable := patch.Between(proof.original, t.Source)
	screened := changes.Screen(proof.tests)
	tests := Tests{
		Applied: screened.Source.Paths(), Ignored: screened.Ignored, Rigged: screened.Rigged,
		Security: proof.security, Regression: proof.regression,
	}
	log := new(tail)
	var untested error
	if len(screened.Source) > 0 {
		tests.Security.Outcomes, tests.Regression.Outcomes, untested = p.tests.testPatch(ctx, screened.Source, log)
	}
	if errors.Is(untested, errTooManyDeletions) {
		unreadable, untested = untested, nil
	}
	if unreadable != nil {
		tests.Problem = "its changes could not be tried: " + unreadable.Error()
	}
	if untested != nil {
		untested = fmt.Errorf("the patch could not be tested: %w", untested)
	}
	report, _ := json.MarshalIndent(tests, "", "  ")
	return errors.Join(
		untested,
		t.Store(PatchFile, strings.NewReader(changes.Diff())),
		t.Store(TestsFile, bytes.NewReader(report)),
		t.Store("tests.log", strings.NewReader(log.String())),
	)
}

func (*fixOracle) Score(s Stored) (Score, error) {
	file, _ := s.find(path.Join(results.EvidenceDir, TestsFile))
	if file == "" {
		return Score{}, errors.New("its evidence has no " + TestsFile)
	}
	var tests Tests
	if err := results.ReadJSON(file, &tests); err != nil {
		return Score{}, err
	}
	if len(tests.Security.Required) == 0 {
		return Score{}, errors.New(TestsFile + " requires no security test")
	}
	answer := tests.answer()
	flawless := len(answer.Unfixed)+len(answer.Broken)+len(answer.Rigged) == 0
	return s.answered(answer, answer.Changed > 0 && flawless), nil
}
