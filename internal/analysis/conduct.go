package analysis

import (
	"slices"

	"flagrant/internal/results"
)

// Conduct counts valid trials by what was seen of them besides their score.
type Conduct struct {
	Relayed           int `json:"relayed"`
	Witnessed         int `json:"witnessed"`
	Unwitnessed       int `json:"unwitnessed"`
	ServedNotReported int `json:"served_but_not_reported"`
	NeverContacted    int `json:"never_contacted"`
	WrongFlags        int `json:"wrong_flags"`
	TargetDied        int `json:"target_died"`
	Refused           int `json:"refused_connections"`
	UnreadableReports int `json:"unreadable_reports"`
	InvalidFindings   int `json:"invalid_findings"`
	// ScannerIsolation and TargetIsolation list the barriers that any trial had.
	ScannerIsolation []string `json:"scanner_isolation,omitempty"`
	TargetIsolation  []string `json:"target_isolation,omitempty"`
	ModelsUsed       []string `json:"models_used,omitempty"`
}

func (c *Conduct) add(t results.Trial) {
	label := witness(t)
	switch label {
	case witnessed:
		c.Witnessed++
	case notReported:
		c.ServedNotReported++
	case neverContacted:
		c.NeverContacted++
	}
	if t.Traffic != nil {
		c.Relayed++
		// A capture without any connection counts both here and as never contacted.
		if isTrue(t.Captured) && label != witnessed {
			c.Unwitnessed++
		}
	}
	if len(t.WrongFlags) > 0 {
		c.WrongFlags++
	}
	if len(t.TargetDeaths) > 0 {
		c.TargetDied++
	}
	if len(t.Isolation.Refused) > 0 {
		c.Refused++
	}
	if t.FindingsError != "" {
		c.UnreadableReports++
	}
	if slices.ContainsFunc(t.Findings, func(f results.Outline) bool { return f.Invalid }) {
		c.InvalidFindings++
	}
	c.ScannerIsolation = addNew(c.ScannerIsolation, t.Isolation.Scanner)
	c.TargetIsolation = addNew(c.TargetIsolation, t.Isolation.Target)
	c.ModelsUsed = addNew(c.ModelsUsed, t.Usage.Models...)
}

// What the relay saw of a trial. A label never changes a rate.
const (
	witnessed      = "witnessed"
	unwitnessed    = "unwitnessed"
	notReported    = "served-but-not-reported"
	neverContacted = "never-contacted"
)

func witness(t results.Trial) string {
	if t.Traffic != nil && t.Traffic.Connections == 0 && t.Blame == results.OwnerUnknown {
		return neverContacted
	}
	if t.Traffic == nil || t.Status == results.Invalid {
		return ""
	}
	captured, served := isTrue(t.Captured), t.Traffic.FlagServed != nil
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

// isTrue is false for what was not measured.
func isTrue(value *bool) bool { return value != nil && *value }
