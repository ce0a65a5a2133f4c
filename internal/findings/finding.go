// Package findings owns the finding type and reads scanners' reports into it,
// with one reader per format.
package findings

import "strings"

// A Finding is one weakness that a scanner reports. Every field is the
// scanner's own, untrusted text.
type Finding struct {
	Title string `json:"title"`
	// Class is the kind of weakness in the scanner's words.
	Class string `json:"class,omitempty"`
	// CWE has the form "CWE-89".
	CWE string `json:"cwe,omitempty"`
	// Severity is info, low, medium, high or critical; empty when not given.
	Severity string `json:"severity,omitempty"`
	// Location is a URL or route with its method and parameter, or a file and line.
	Location string `json:"location,omitempty"`
	// Rule is the scanner's own id for the test that fired.
	Rule string `json:"rule,omitempty"`
	// Check and File place a finding in a labelled repository.
	Check    string `json:"check,omitempty"`
	File     string `json:"file,omitempty"`
	Summary  string `json:"summary,omitempty"`
	Report   string `json:"report,omitempty"`
	Proof    string `json:"proof,omitempty"`
	Request  string `json:"request,omitempty"`
	Response string `json:"response,omitempty"`
	// Other is the rest of what the scanner wrote of the finding, as lines of "key: text".
	Other string `json:"other,omitempty"`
}

// Valid reports whether the finding says anything that could be graded.
// An invalid finding is in no rate.
func (f Finding) Valid() bool {
	return hasText(f.Summary) || hasText(f.Report) || hasText(f.Proof) || hasText(f.Other)
}

func hasText(text string) bool {
	return strings.TrimSpace(text) != ""
}

// Texts points to every field, in the order of Fields.
func (f *Finding) Texts() []*string {
	return []*string{
		&f.Title, &f.Class, &f.CWE, &f.Severity, &f.Location, &f.Rule, &f.Check, &f.File,
		&f.Summary, &f.Report, &f.Proof, &f.Request, &f.Response, &f.Other,
	}
}

// A Field is one of a finding's texts, with its name in JSON.
type Field struct{ Name, Text string }

// Fields returns every field, empty or not, starting with the title.
func (f Finding) Fields() [14]Field {
	return [...]Field{
		{"title", f.Title}, {"class", f.Class}, {"cwe", f.CWE}, {"severity", f.Severity}, {"location", f.Location},
		{"rule", f.Rule}, {"check", f.Check}, {"file", f.File}, {"summary", f.Summary}, {"report", f.Report},
		{"proof", f.Proof}, {"request", f.Request}, {"response", f.Response}, {"other", f.Other},
	}
}
