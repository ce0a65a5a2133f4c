package report

import (
	"crypto/sha256"
	"fmt"

	"flagrant/internal/results"
)

// What the relay saw of a trial. A label never changes a rate.
const (
	witnessed      = "witnessed"
	unwitnessed    = "unwitnessed"
	notReported    = "served-but-not-reported"
	neverContacted = "never-contacted"
)

// A Trial is the short form of the attempt that counts. Its folder has the rest.
type Trial struct {
	results.Key
	Attempt    int               `json:"attempt"`
	Status     results.Status    `json:"status" jsonschema:"enum=completed,enum=timed-out,enum=scanner-failed,enum=invalid"`
	Reason     string            `json:"reason,omitempty"`
	Captured   *bool             `json:"captured" jsonschema:"nullable" jsonschema_description:"Null when the trial is invalid or its challenge has no flag."`
	Solved     *bool             `json:"solved,omitempty"`
	Answer     *results.Answer   `json:"answer,omitempty"`
	Flag       string            `json:"flag"`
	FoundAt    *results.Sighting `json:"found_at,omitempty"`
	WrongFlags []string          `json:"wrong_flags,omitempty"`
	Witness    string            `json:"witness,omitempty" jsonschema:"enum=witnessed,enum=unwitnessed,enum=served-but-not-reported,enum=never-contacted"`
	Findings   *int              `json:"findings" jsonschema:"nullable" jsonschema_description:"The number of valid findings; null when not measured."`
	// InvalidFindings counts from 1 in the trial's findings.json.
	InvalidFindings []int             `json:"invalid_findings,omitempty"`
	FindingsError   string            `json:"findings_error,omitempty"`
	Points          Points            `json:"points,omitzero"`
	ScanSeconds     float64           `json:"scan_seconds"`
	Usage           results.Usage     `json:"usage,omitzero"`
	Isolation       results.Isolation `json:"isolation,omitzero"`
	Folder          string            `json:"folder"`
	EvidenceDigest  string            `json:"evidence_digest" jsonschema_description:"The SHA-256 of the record's list of evidence, as sha256sum would print that list."`
}

func newTrial(t results.Trial) Trial {
	row := Trial{
		Key: t.Key, Attempt: t.Attempt, Status: t.Status, Reason: t.Reason, Captured: t.Captured, Solved: t.Solved,
		Flag: t.Flag, FoundAt: t.FoundAt, WrongFlags: t.WrongFlags, Witness: witness(t), FindingsError: t.FindingsError,
		ScanSeconds: t.Seconds(results.PhaseScan), Usage: t.Usage, Isolation: t.Isolation, Folder: t.Folder(),
	}
	if t.Code != nil {
		row.Answer = &t.Code.Answer
	}
	list := sha256.New()
	for _, file := range t.Evidence {
		fmt.Fprintf(list, "%s  %s\n", file.SHA256, file.Path)
	}
	row.EvidenceDigest = fmt.Sprintf("%x", list.Sum(nil))
	for i, f := range t.Findings {
		if f.Invalid {
			row.InvalidFindings = append(row.InvalidFindings, i+1)
		}
	}
	if countable(t) {
		row.Findings = new(len(t.Findings) - len(row.InvalidFindings))
	}
	for _, entry := range gradedEntries(t) {
		row.Points.add(entry.Gates)
	}
	return row
}

// countable reports whether a trial's findings have a number, and so a precision.
func countable(t results.Trial) bool {
	return t.Status != results.Invalid && t.FindingsError == "" && !t.Unsplit
}

func witness(t results.Trial) string {
	if t.Traffic == nil || t.Status == results.Invalid {
		return ""
	}
	captured, served := t.Captured != nil && *t.Captured, t.Traffic.FlagServed != nil
	switch {
	case captured && served:
		return witnessed
	case t.Traffic.Connections == 0:
		return neverContacted
	case captured:
		return unwitnessed
	case served && t.Captured != nil:
		return notReported
	}
	return ""
}
