package results

// An Owner is whoever a fault belongs to.
type Owner string

// The owners. A fault of the scanner's is a counted miss, so the blame for an
// invalid trial is always one of the others.
const (
	OwnerScanner   Owner = "scanner"
	OwnerProvider  Owner = "provider"
	OwnerChallenge Owner = "challenge"
	OwnerMachine   Owner = "machine"
	OwnerUnknown   Owner = "unknown"
)

// Observations are what Flagrant itself saw of a trial, besides its traffic. The
// ruling is a function of them and of the score, so it can be made again.
type Observations struct {
	// Ended is how the scanner ended, and Reason explains a failure. Ended is
	// empty if the scanner was not seen to its end.
	Ended  Status `json:"ended,omitempty"`
	Reason string `json:"reason,omitempty"`
	// AskedForRetry says that it exited with one of its retry_exit_codes.
	AskedForRetry bool    `json:"asked_for_retry,omitempty"`
	Faults        []Fault `json:"faults,omitempty"`
}

// A Fault is one thing that went wrong in a trial.
type Fault struct {
	Phase  string `json:"phase"`
	Cause  Cause  `json:"cause"`
	Detail string `json:"detail"`
}

func (f Fault) Error() string { return f.Detail }

// A Cause says what was seen. Whose fault that is, is for the ruling to say.
type Cause string

// The causes.
const (
	// ChallengeFailed: it could not be planned, built, started or proven.
	ChallengeFailed Cause = "challenge-failed"
	// MachineFailed: the disk, the engine or Flagrant itself failed.
	MachineFailed Cause = "machine-failed"
	// ProviderFailed: a model's endpoint, which Flagrant called itself, was down or refused the account.
	ProviderFailed Cause = "provider-failed"
	// ScanFailed: the scanner could not be started, or not be followed to its end.
	ScanFailed Cause = "scan-failed"
	// StoppedThroughEngine: someone stopped one of the trial's containers through the Docker engine.
	StoppedThroughEngine Cause = "stopped-through-engine"
	// TargetBroke: a service died, or the target no longer answered.
	TargetBroke Cause = "target-broke"
	// TargetKilled: after the scanner's requests, a service was ended by a signal
	// that came from neither the engine nor a lack of memory.
	TargetKilled Cause = "target-killed"
	// RelayFailed: a connection between the scanner and the target was dropped.
	RelayFailed Cause = "relay-failed"
	// EvidenceLost: part of what the scanner produced could not be collected.
	EvidenceLost Cause = "evidence-lost"
	// OutputUnusable: the scanner's output has a size or a shape that cannot be stored.
	OutputUnusable Cause = "output-unusable"
)

// How far a challenge was proven before a trial's scan.
const (
	// ProofPresent says that the target was seen to hold its flag.
	ProofPresent = "present"
	// ProofSolvable says that the challenge's known solution was run, and worked.
	ProofSolvable = "solvable"
)
