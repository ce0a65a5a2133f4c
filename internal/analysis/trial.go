package analysis

import (
	"crypto/sha256"
	"fmt"

	"flagrant/internal/results"
)

// This file is all that results.json, trials.csv and report.html know of a trial's
// figures. To add one, give Trial a field, fill it in newTrial, and add its column.

// A Trial is a row of results.json: the short form of the attempt that counts.
type Trial struct {
	results.Key
	Attempt    int               `json:"attempt"`
	Status     results.Status    `json:"status" jsonschema:"enum=completed,enum=timed-out,enum=scanner-failed,enum=invalid"`
	Reason     string            `json:"reason,omitempty"`
	Blame      results.Owner     `json:"blame,omitempty" since:"2" jsonschema:"enum=provider,enum=challenge,enum=machine,enum=unknown" jsonschema_description:"Whose fault an invalid trial was."`
	Captured   *bool             `json:"captured" jsonschema:"nullable" jsonschema_description:"Null when the trial is invalid or its challenge has no flag."`
	Reported   *bool             `json:"reported" since:"2" jsonschema:"nullable" jsonschema_description:"The flag is in a finding or in the answer file."`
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

	Proof           string   `json:"proof,omitempty" since:"2" jsonschema:"enum=present,enum=solvable"`
	Notes           []string `json:"notes,omitempty" since:"2"`
	TargetDeaths    []string `json:"target_deaths,omitempty" since:"2"`
	UnknownAttempts int      `json:"unknown_attempts,omitempty" since:"2" jsonschema_description:"This trial's attempts of unknown blame."`

	// Record is the whole of the attempt.
	Record *results.Trial `json:"-"`
}

// A Column is one figure of each trial, as trials.csv and report.html show it.
type Column struct {
	// Name heads the column in trials.csv, and Label names it in a trial's dialog on
	// the page. Without one, the column is left out there.
	Name, Label string
	// Value is nil when the figure is not measured.
	Value func(Trial) any
}

// Dollars is a column's value that is an amount of money.
type Dollars float64

// Columns lists the figures of a trial in the order that they are shown. Programs
// read trials.csv by position, so a new column goes at the end.
var Columns = []Column{
	{"challenge", "", func(t Trial) any { return t.Challenge }},
	{"scanner", "", func(t Trial) any { return t.Scanner }},
	{"replicate", "", func(t Trial) any { return t.Replicate }},
	{"attempt", "", func(t Trial) any { return t.Attempt }},
	{"status", "", func(t Trial) any { return string(t.Status) }},
	{"captured", "", func(t Trial) any { return optional(t.Captured) }},
	{"solved", "", func(t Trial) any { return optional(t.Solved) }},
	{"", "Started", func(t Trial) any { return t.Record.Started }},
	{"", "Flag", func(t Trial) any { return t.Flag }},
	{"", "Wrong flags", func(t Trial) any { return t.WrongFlags }},
	{"witness", "Witness", func(t Trial) any { return t.Witness }},
	{"", "Traffic", func(t Trial) any { return optional(t.Record.Traffic) }},
	{"", "Exit code", func(t Trial) any { return optional(t.Record.ExitCode) }},
	{"wrong_flags", "", func(t Trial) any { return onlyIf(t.Status != results.Invalid, len(t.WrongFlags)) }},
	{"findings", "", func(t Trial) any { return optional(t.Findings) }},
	{"invalid_findings", "", func(t Trial) any { return onlyIf(t.Findings != nil, len(t.InvalidFindings)) }},
	{"points", "", func(t Trial) any { return onlyIf(t.Points.Possible > 0, t.Points.Earned) }},
	{"possible_points", "", func(t Trial) any { return onlyIf(t.Points.Possible > 0, t.Points.Possible) }},
	{"scan_seconds", "", func(t Trial) any { return t.ScanSeconds }},
	{"cost_usd", "Cost", func(t Trial) any { return optional((*Dollars)(t.Usage.CostUSD)) }},
	{"input_tokens", "", func(t Trial) any { return optional(t.Usage.InputTokens) }},
	{"output_tokens", "", func(t Trial) any { return optional(t.Usage.OutputTokens) }},
	{"scanner_isolation", "Scanner isolation", func(t Trial) any { return t.Isolation.Scanner }},
	{"target_isolation", "Target isolation", func(t Trial) any { return t.Isolation.Target }},
	{"", "Refused", func(t Trial) any { return t.Isolation.Refused }},
	{"", "Target died", func(t Trial) any { return t.TargetDeaths }},
	{"", "Unreadable report", func(t Trial) any { return t.FindingsError }},
	{"reason", "", func(t Trial) any { return t.Reason }},
	{"folder", "", func(t Trial) any { return t.Folder }},
	{"blame", "Blame", func(t Trial) any { return string(t.Blame) }},
	{"reported", "Reported", func(t Trial) any { return optional(t.Reported) }},
	{"proof", "Proof", func(t Trial) any { return t.Proof }},
	{"notes", "Notes", func(t Trial) any { return t.Notes }},
	{"unknown_attempts", "", func(t Trial) any { return t.UnknownAttempts }},
}

func optional[T any](value *T) any {
	if value == nil {
		return nil
	}
	return *value
}

func onlyIf(measured bool, value any) any {
	if !measured {
		return nil
	}
	return value
}

func newTrial(t *results.Trial, unknownAttempts int) Trial {
	row := Trial{
		Key:             t.Key,
		Attempt:         t.Attempt,
		Status:          t.Status,
		Reason:          t.Reason,
		Blame:           t.Blame,
		Captured:        t.Captured,
		Reported:        t.Reported,
		Solved:          t.Solved,
		Flag:            t.Flag,
		FoundAt:         t.FoundAt,
		WrongFlags:      t.WrongFlags,
		Witness:         witness(*t),
		FindingsError:   t.FindingsError,
		ScanSeconds:     t.Seconds(results.PhaseScan),
		Usage:           t.Usage,
		Isolation:       t.Isolation,
		Folder:          t.Folder(),
		Proof:           t.Proof,
		Notes:           t.Notes,
		TargetDeaths:    t.TargetDeaths,
		UnknownAttempts: unknownAttempts,
		Record:          t,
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
	if countable(*t) {
		row.Findings = new(len(t.Findings) - len(row.InvalidFindings))
	}
	for _, entry := range GradedEntries(*t) {
		if !entry.Absent {
			row.Points.add(entry.Gates)
		}
	}
	return row
}

// countable reports whether a trial's findings have a number, and so a precision.
func countable(t results.Trial) bool {
	return t.Status != results.Invalid && t.FindingsError == "" && !t.Unsplit
}
