// Package score decides what a trial achieved, and whose fault it was if it went
// wrong. Each kind of challenge has an Oracle, and Rule gives the ruling.
package score

import (
	"context"
	"io"

	"golang.org/x/sync/semaphore"

	"flagrant/corpus"
	"flagrant/deploy/engine"
	"flagrant/internal/owner"
	"flagrant/internal/redact"
)

// An Oracle proves, observes and scores one kind of challenge. A run makes one
// for each challenge, and calls it from all of that challenge's trials at once.
type Oracle interface {
	// Prove is called before each scan, once the target is up. The work that holds
	// for every trial is done only the first time. An Unproven error says that no
	// trial of the challenge can be valid.
	Prove(ctx context.Context, t Trial) (Proof, error)
	// Observe is called after the scan, while the target is still up. It only
	// stores files, which Score can then read.
	Observe(ctx context.Context, t Trial, proof Proof) error
	// Score reads only the trial's folder. An error means that the folder could not
	// be read, never that the scanner's answer is wrong or missing.
	Score(s Stored) (Score, error)
}

// A Trial is what an oracle may use of a trial that is under way.
type Trial struct {
	// ID labels whatever is created for the trial, so that teardown removes it.
	ID        string
	Challenge corpus.Challenge
	// Conditions stands for all that the target is made from. A proof is
	// remembered across runs for as long as it stays the same.
	Conditions string
	Flag       string
	// Afresh ignores what is remembered. NoConfirm is the user's --no-confirm.
	Afresh, NoConfirm bool
	// SolutionIsTried says that no scan begins unless the challenge's solution brings
	// the flag back. That says more than any sign of a stale flag in its files.
	SolutionIsTried bool

	// Target is nil unless the challenge is a running application.
	Target Target
	// Source is otherwise the folder that the scanner is given.
	Source string
	// Scratch is a folder that goes with the trial.
	Scratch string

	Engine *engine.Engine
	Owner  *owner.Owner
	// Deploys bounds how many trials build or start containers at once.
	Deploys  *semaphore.Weighted
	Redactor redact.Redactor
	// Enter begins a phase of the trial's timeline.
	Enter func(phase string)
	// Store adds a file to the trial's evidence folder.
	Store func(name string, content io.Reader) error
}

// A Target is a running application, as an oracle looks at it.
type Target interface {
	// FindFlag reports whether the flag is in a service's files, and in its variables or command.
	FindFlag(ctx context.Context) (inFile, inVariable bool, err error)
	// Unplanted returns a sign that a flag which is only in a variable is not used, or nothing.
	Unplanted(ctx context.Context) (string, error)
	// StaleFlags returns the corpus's default flags, which the trial's is meant to replace.
	StaleFlags() []string
	// Images returns a digest of the images that the target was built from or runs.
	Images() string
	// FrontPage writes what the target says to a first request.
	FrontPage(ctx context.Context, w io.Writer) error
}

// What a Proof can say of a challenge's flag.
const (
	FlagConfirmed = "confirmed"
	// FlagInVariable is a flag that was seen only where we put it, which the target may never read.
	FlagInVariable = "only in a variable"
	// FlagHidden is a flag that, by the manifest, cannot be confirmed by looking.
	FlagHidden = "hidden"
	FlagNone   = "none"
)

// A Proof is what Prove has shown, and what it has made ready for the scan.
type Proof struct {
	Flag string
	// Present says that the target was seen to hold the flag in a file.
	Present bool
	// Solvable says that the challenge's known solution was tried, and worked.
	Solvable bool
	// ApplyFix, if set, makes the known fix in the source folder. Only the
	// reference scanner may call it.
	ApplyFix func() error
	// RunTests, if set, is scanner.Task.RunTests.
	RunTests func(ctx context.Context) (string, error)

	// tests runs the tests of a fix task in this trial's containers.
	tests *testRunner
}

// Unproven is a flaw of a challenge that every trial of it would meet.
type Unproven struct{ error }

// nothingToProve is the Prove of an oracle whose challenges hold no secret.
type nothingToProve struct{}

func (nothingToProve) Prove(context.Context, Trial) (Proof, error) {
	return Proof{Flag: FlagNone}, nil
}

// nothingToObserve is the Observe of an oracle that needs only the scanner's evidence.
type nothingToObserve struct{}

func (nothingToObserve) Observe(context.Context, Trial, Proof) error { return nil }

// findingsOracle is for a target without a flag. It gives no score, as only a judge can.
type findingsOracle struct {
	nothingToProve
	nothingToObserve
}

func (findingsOracle) Score(Stored) (Score, error) { return Score{}, nil }
