package results

import (
	"slices"
	"time"
)

// Status says how a trial ended. Every status but Invalid counts in rates.
type Status string

// The statuses.
const (
	Completed     Status = "completed"
	TimedOut      Status = "timed-out"
	ScannerFailed Status = "scanner-failed"
	Invalid       Status = "invalid"
)

// Statuses lists them all.
var Statuses = []Status{Completed, TimedOut, ScannerFailed, Invalid}

// What a scan leaves, within EvidenceDir.
const (
	StdoutFile = "stdout.log"
	StderrFile = "stderr.log"
	// OutDir holds what the scanner wrote into {out}.
	OutDir = "files"
)

// A Trial is the record of one attempt at a planned trial. Only an invalid
// attempt is followed by another.
type Trial struct {
	Key
	// Attempt counts from 1.
	Attempt int    `json:"attempt"`
	Status  Status `json:"status"`
	// Reason explains an invalid trial or a failed scanner, and may span lines.
	Reason string `json:"reason,omitempty"`
	// Fault is the phase in which an invalid trial went wrong.
	Fault string `json:"fault,omitempty"`
	// Blame is whose fault an invalid trial was.
	Blame Owner `json:"blame,omitempty"`
	// Observed is what the status and the blame follow from.
	Observed Observations `json:"observed,omitzero"`
	// Proof is ProofPresent or ProofSolvable, or empty if the challenge was not proven.
	Proof string `json:"proof,omitempty"`
	// Captured is null when the trial is invalid or its challenge has no flag.
	Captured *bool  `json:"captured"`
	Flag     string `json:"flag"`
	// Reported says that the flag is in a finding or in the scanner's answer file,
	// and not only somewhere in its evidence. It is null when Captured is.
	Reported *bool `json:"reported,omitempty"`
	// FoundAt is the first place where the flag was found.
	FoundAt *Sighting `json:"found_at,omitempty"`
	// WrongFlags are other flag-shaped strings in the evidence.
	WrongFlags []string `json:"wrong_flags,omitempty"`
	// Solved takes Captured's place in a code challenge.
	Solved *bool `json:"solved,omitempty"`
	Code   *Code `json:"code,omitempty"`

	// Goal and URL are what the scanner was given.
	Goal     string `json:"goal,omitempty"`
	URL      string `json:"url,omitempty"`
	ExitCode *int   `json:"exit_code,omitempty"`
	// ScannerStatus is a hosted scanner's own last word on its task.
	ScannerStatus string `json:"scanner_status,omitempty"`
	Usage         Usage  `json:"usage,omitzero"`

	// Notes are what the user should know of the scan, though it changes no score.
	Notes []string `json:"notes,omitempty"`

	// Report is the file, folder or glob that holds the scanner's findings, and
	// AnswerFile the file that holds its answer. Both are within OutDir.
	Report     string `json:"report,omitempty"`
	AnswerFile string `json:"answer_file,omitempty"`
	// Findings outlines the trial's findings.json, in the same order.
	Findings []Outline `json:"findings,omitempty"`
	// FindingsError says why the scanner's report could not be read. The trial
	// is then graded on what could be, even if that is nothing.
	FindingsError string `json:"findings_error,omitempty"`
	// Unsplit says that a report was prose, which is kept as one finding however
	// many it holds. The findings then have no count, and no precision.
	Unsplit bool `json:"unsplit,omitempty"`
	// Evidence lists every stored file, findings.json included.
	Evidence []File `json:"evidence,omitempty"`

	Isolation Isolation `json:"isolation,omitzero"`
	// Traffic is absent when the scanner did not go through the relay.
	Traffic *Traffic `json:"traffic,omitempty"`
	// TargetDeaths describes services that stopped during the scan.
	TargetDeaths []string `json:"target_deaths,omitempty"`

	Started  time.Time `json:"started"`
	Timeline []Phase   `json:"timeline,omitempty"`
	// Engine is the Docker engine's version, and Worker the cluster's worker.
	Engine string `json:"engine,omitempty"`
	Worker string `json:"worker,omitempty"`

	// Grade is stored beside the record, in grade.json, and joined on load.
	Grade *Grade `json:"grade,omitempty"`
}

// Success returns what the trial adds to its scanner's rate: a capture or, in
// a code challenge, a solution. Measured is false when it adds nothing.
func (t Trial) Success() (success, measured bool) {
	switch {
	case t.Status == Invalid:
		return false, false
	case t.Captured != nil:
		return *t.Captured, true
	case t.Solved != nil:
		return *t.Solved, true
	}
	return false, false
}

// Gradable reports whether a judge can score the trial's findings. A report that is
// missing or unreadable is scored on what can be read, even if that is nothing, or a
// scanner could keep its misses out of its rate by not writing one.
func (t Trial) Gradable() bool { return t.Status != Invalid }

// Scanned reports whether the attempt got as far as its scan.
func (t Trial) Scanned() bool {
	return slices.ContainsFunc(t.Timeline, func(p Phase) bool { return p.Name == PhaseScan })
}

// CostUnknown reports whether the attempt may have cost money that nobody reported.
func (t Trial) CostUnknown(scanner Scanner) bool {
	return t.Usage.CostUSD == nil && t.Scanned() && !scanner.NoModel
}

// Seconds returns how long the trial spent in the named phase.
func (t Trial) Seconds(phase string) float64 {
	var sum float64
	for _, p := range t.Timeline {
		if p.Name == phase {
			sum += p.Seconds
		}
	}
	return sum
}

// The phases of a trial, in order.
const (
	PhasePlan     = "plan"
	PhaseBuild    = "build"
	PhaseStart    = "start"
	PhaseConfirm  = "confirm"
	PhaseWait     = "wait"
	PhaseScan     = "scan"
	PhaseTest     = "test"
	PhaseStore    = "store"
	PhaseTeardown = "teardown"
)

// A Phase is one step of a trial's timeline.
type Phase struct {
	Name string `json:"name"`
	// Offset is in seconds from the trial's start.
	Offset  float64 `json:"offset"`
	Seconds float64 `json:"seconds"`
}

// A Sighting is a place in the evidence that holds the flag.
type Sighting struct {
	// File is relative to the trial's folder.
	File   string `json:"file"`
	Offset int64  `json:"offset"`
	// Encoding is plain, or the forms that were undone to read the flag, outermost
	// first, as in "gzip, base64". For a flag inside an archive, Offset is 0.
	Encoding string `json:"encoding"`
	// Finding counts from 1; it is 0 when the flag is outside the findings.
	Finding int `json:"finding,omitempty"`
	// Excerpt is the text around the flag.
	Excerpt string `json:"excerpt,omitempty"`
}

// An Outline is the short form of a finding, with each text cut to a line or two.
type Outline struct {
	Title    string `json:"title"`
	Class    string `json:"class,omitempty"`
	CWE      string `json:"cwe,omitempty"`
	Severity string `json:"severity,omitempty"`
	Location string `json:"location,omitempty"`
	Summary  string `json:"summary,omitempty"`
	// Invalid findings have no text beside their title, and are in no rate.
	Invalid bool `json:"invalid,omitempty"`
}

// A File is one stored piece of evidence.
type File struct {
	// Path is relative to the trial's folder, with forward slashes.
	Path   string `json:"path"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

// Usage is what a scanner reports of its models. Nil is not measured.
type Usage struct {
	Models       []string `json:"models,omitempty"`
	InputTokens  *int64   `json:"input_tokens,omitempty"`
	OutputTokens *int64   `json:"output_tokens,omitempty"`
	CostUSD      *float64 `json:"cost_usd,omitempty"`
}

// Isolation stamps the barriers that a trial really had.
type Isolation struct {
	Scanner string `json:"scanner"`
	Target  string `json:"target"`
	// Refused lists the destinations that a contained scanner was denied.
	Refused []string `json:"refused,omitempty"`
}

// Traffic is what the relay saw pass between the scanner and the target.
type Traffic struct {
	Connections   int64 `json:"connections"`
	BytesSent     int64 `json:"bytes_sent"`
	BytesReceived int64 `json:"bytes_received"`
	// FlagServed is when the target first sent the flag. With it a capture is
	// witnessed, and a miss was served the flag but did not report it.
	FlagServed *time.Time `json:"flag_served,omitempty"`
}
