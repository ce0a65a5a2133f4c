package report

import (
	"encoding/json"
	"fmt"
	"io"
	"math"

	"flagrant/internal/analysis"
	"flagrant/internal/inert"
	"flagrant/internal/results"
	"flagrant/internal/score"
)

// pageFindings bounds the findings on one page, which the trials share equally.
const pageFindings = 30_000

// A pageTrial is what the page shows of a trial, with long texts cut.
type pageTrial struct {
	results.Key
	Status results.Status `json:"status"`
	// Hit is null when the trial is in no rate.
	Hit      *bool             `json:"hit"`
	Folder   string            `json:"folder"`
	Facts    []fact            `json:"facts"`
	FoundAt  *results.Sighting `json:"found_at,omitempty"`
	Timeline []results.Phase   `json:"timeline,omitempty"`
	Findings []pageFinding     `json:"findings,omitempty"`
	// FindingCount includes those that are left out, and is null when not measured.
	FindingCount *int        `json:"finding_count"`
	Entries      []pageEntry `json:"entries,omitempty"`
}

// A fact is a name and its value.
type fact [2]string

type pageFinding struct {
	Number int `json:"number"`
	results.Outline
	Verified string `json:"verified,omitempty"`
}

type pageEntry struct {
	Title    string `json:"title"`
	Absent   bool   `json:"absent,omitempty"`
	Detected *bool  `json:"detected"`
	Gates    string `json:"gates"`
	Reason   string `json:"reason,omitempty"`
	// Remarks hold each gate's quote and note, in the order of the gates.
	Remarks [4]string `json:"remarks,omitzero"`
}

// writePageData streams JSON in which no character can end a script element.
func writePageData(w io.Writer, d document) error {
	earlier := map[results.Key][]results.Trial{}
	for i, t := range d.Run.Attempts {
		if i+1 < len(d.Run.Attempts) && d.Run.Attempts[i+1].Key == t.Key {
			earlier[t.Key] = append(earlier[t.Key], t)
		}
	}
	encoder := json.NewEncoder(w)
	fmt.Fprint(w, "[")
	err := encoder.Encode(struct {
		Verb       string              `json:"verb"`
		Replicates int                 `json:"replicates"`
		Scanners   []results.Scanner   `json:"scanners"`
		Challenges []results.Challenge `json:"challenges"`
	}{d.verb(), d.Replicates, d.Run.Plan.Scanners, d.Challenges})
	if err != nil {
		return err
	}
	for _, t := range d.Trials {
		p := newPageTrial(t, min(200, max(1, pageFindings/len(d.Trials))))
		p.Facts = facts(d.kind(), t, earlier[t.Key])
		fmt.Fprint(w, ",")
		if err := encoder.Encode(p); err != nil {
			return err
		}
	}
	_, err = fmt.Fprint(w, "]")
	return err
}

// newPageTrial keeps at most so many findings, the verified ones first.
func newPageTrial(row analysis.Trial, findings int) pageTrial {
	t := *row.Record
	p := pageTrial{Key: t.Key, Status: t.Status, Folder: row.Folder, FoundAt: t.FoundAt}
	if hit, scored := t.Success(); scored {
		p.Hit = &hit
	}
	for _, phase := range t.Timeline {
		phase.Offset = math.Round(phase.Offset*1e3) / 1e3
		phase.Seconds = math.Round(phase.Seconds*1e3) / 1e3
		p.Timeline = append(p.Timeline, phase)
	}
	if row.Findings != nil || len(t.Findings) > 0 {
		p.FindingCount = new(len(t.Findings))
	}
	var unverified []pageFinding
	for i, f := range t.Findings {
		finding := pageFinding{i + 1, f, analysis.Verification(t, i+1)}
		if finding.Verified != "" {
			p.Findings = append(p.Findings, finding)
		} else if len(unverified) < findings {
			unverified = append(unverified, finding)
		}
	}
	p.Findings = append(p.Findings, unverified...)
	p.Findings = p.Findings[:min(findings, len(p.Findings))]
	for _, e := range analysis.GradedEntries(t) {
		p.Entries = append(p.Entries, newPageEntry(e))
	}
	return p
}

func newPageEntry(e results.EntryGrade) pageEntry {
	entry := pageEntry{
		Title:    inert.Line(e.ID+": "+e.Title, 200),
		Absent:   e.Absent,
		Detected: e.Detected,
		Gates:    analysis.PatternOf(e.Gates),
		Reason:   inert.Line(e.Reason, 600),
	}
	for i, gate := range analysis.InOrder(e.Gates) {
		if gate.Quote != "" {
			gate.Quote = "“" + inert.Line(gate.Quote, 300) + "” "
		}
		entry.Remarks[i] = inert.Line(gate.Quote+gate.Note, 500)
	}
	return entry
}

func withBlame(t results.Trial) string {
	if t.Blame == "" {
		return t.Reason
	}
	return fmt.Sprintf("%s [blame: %s]", t.Reason, t.Blame)
}

// facts lists what is known of a trial: why it ended as it did, its columns, and
// what limited its grade.
func facts(kind score.Kind, t analysis.Trial, earlier []results.Trial) []fact {
	var found []fact
	add := func(name, value string) {
		if value != "" {
			found = append(found, fact{name, withoutMiddle(value, 500, 1500)})
		}
	}
	add("Reason", t.Reason)
	add("Failed in", t.Record.Fault)
	for _, f := range answerFacts(kind, t.Record.Code) {
		add(f[0], f[1])
	}
	for _, attempt := range earlier {
		add(fmt.Sprintf("Attempt %d, invalid", attempt.Attempt), withBlame(attempt))
	}
	for _, column := range analysis.Columns {
		if column.Label != "" {
			add(column.Label, valueText(column.Value(t)))
		}
	}
	if grade := t.Record.Grade; grade != nil {
		add("Not graded", grade.Problem)
		if len(grade.Shortened) > 0 {
			add("Cut for the judge", fmt.Sprint("findings ", grade.Shortened))
		}
	}
	return found
}
