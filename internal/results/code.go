package results

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
)

// The kinds of challenge. Each has its own oracle. Only the loaders, which set a
// challenge's kind, and package score, which looks it up, name them.
const (
	// KindFlag is a running target with a flag to capture.
	KindFlag = "flag"
	// KindFindings is a running target without a flag, which only a judge can score.
	KindFindings = "findings"

	KindSnippet    = "snippet"
	KindVariant    = "variant"
	KindRepository = "repository"
	KindFix        = "fix"
)

// Code is the part of a valid trial's record that only a code challenge has.
// The truth is stored nowhere else, so it reaches the run folder after the scan.
type Code struct {
	Truth  Truth  `json:"truth"`
	Answer Answer `json:"answer"`
}

// Truth is the right answer to a code challenge.
type Truth struct {
	Kind string `json:"kind"`
	// Case is the corpus's own name for the challenge, which may hold its label.
	Case string `json:"case"`
	// Application is the one whose specification a snippet is held to.
	Application string `json:"application,omitempty"`
	// Flawed is false for a secure case.
	Flawed bool `json:"flawed"`
	// Class holds the names of a variant's weakness, the usual one first.
	Class []string `json:"class,omitempty"`
	// Rules are all that a repository is checked for, as "check/rule".
	Rules    []string `json:"rules,omitempty"`
	Expected []Flaw   `json:"expected,omitempty"`
}

// Seal returns the digest by which a plan fixes the truth without holding it.
func (t Truth) Seal() string {
	data, _ := json.Marshal(t)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(data))
}

// A Flaw is a rule that one file of a repository breaks.
type Flaw struct {
	Check string `json:"check"`
	Rule  string `json:"rule"`
	File  string `json:"file"`
}

func (f Flaw) String() string { return f.Check + "/" + f.Rule + " in " + f.File }

// An Answer is what an oracle read from a trial's evidence.
type Answer struct {
	// Problem says why there is no answer. That is the scanner's failure.
	Problem string `json:"problem,omitempty"`
	// Flawed says that the scanner called the code flawed, and Class how.
	Flawed bool   `json:"flawed,omitempty"`
	Class  string `json:"class,omitempty"`

	// Reported holds a repository's flaws, sorted and each once.
	Reported []Flaw `json:"reported,omitempty"`
	// Unmapped counts the findings whose rules the scanner's rule map leaves out.
	Unmapped int `json:"unmapped,omitempty"`

	// Changed counts the files that a patch changes.
	Changed int `json:"changed,omitempty"`
	// Unfixed are the security tests that did not pass, and Broken the
	// regression tests that passed without the patch and not with it.
	Unfixed []string `json:"unfixed,omitempty"`
	Broken  []string `json:"broken,omitempty"`
	// Rigged says how a patch interfered with the tests.
	Rigged []string `json:"rigged,omitempty"`
}
