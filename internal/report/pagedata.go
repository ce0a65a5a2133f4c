package report

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"flagrant/internal/inert"
	"flagrant/internal/results"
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
	Facts    [][2]string       `json:"facts"`
	FoundAt  *results.Sighting `json:"found_at,omitempty"`
	Timeline []results.Phase   `json:"timeline,omitempty"`
	Findings []pageFinding     `json:"findings,omitempty"`
	// FindingCount includes those that are left out, and is null when not measured.
	FindingCount *int        `json:"finding_count"`
	Entries      []pageEntry `json:"entries,omitempty"`
}

type pageFinding struct {
	Number int `json:"number"`
	results.Outline
	Verified string `json:"verified,omitempty"`
}

type pageEntry struct {
	Title    string `json:"title"`
	Detected *bool  `json:"detected"`
	Gates    string `json:"gates"`
	Reason   string `json:"reason,omitempty"`
	// Remarks hold each gate's quote and note, in the order of the gates.
	Remarks [4]string `json:"remarks,omitzero"`
}

// writePageData streams JSON in which no character can end a script element.
func writePageData(w io.Writer, s *Summary) error {
	earlier := map[results.Key][]results.Trial{}
	for i, t := range s.run.Attempts {
		if i+1 < len(s.run.Attempts) && s.run.Attempts[i+1].Key == t.Key {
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
	}{s.verb(), s.Replicates, s.run.Plan.Scanners, s.Challenges})
	for i := 0; i < len(s.records) && err == nil; i++ {
		t := s.records[i]
		fmt.Fprint(w, ",")
		err = encoder.Encode(newPageTrial(t, s.Trials[i], earlier[t.Key], min(200, max(1, pageFindings/len(s.records)))))
	}
	fmt.Fprint(w, "]")
	return err
}

func newPageTrial(t results.Trial, row Trial, earlier []results.Trial, findings int) pageTrial {
	p := pageTrial{Key: t.Key, Status: t.Status, Folder: row.Folder, Facts: facts(t, row, earlier), FoundAt: t.FoundAt}
	if hit, scored := t.Success(); scored {
		p.Hit = &hit
	}
	for _, phase := range t.Timeline {
		p.Timeline = append(p.Timeline, results.Phase{Name: phase.Name, Offset: math.Round(phase.Offset*1e3) / 1e3, Seconds: math.Round(phase.Seconds*1e3) / 1e3})
	}
	if row.Findings != nil || len(t.Findings) > 0 {
		p.FindingCount = new(len(t.Findings))
	}
	for i, f := range t.Findings {
		p.Findings = append(p.Findings, pageFinding{i + 1, f, verification(t, i+1)})
	}
	slices.SortStableFunc(p.Findings, func(a, b pageFinding) int { return one(a.Verified == "") - one(b.Verified == "") })
	p.Findings = p.Findings[:min(findings, len(p.Findings))]
	for _, e := range gradedEntries(t) {
		entry := pageEntry{Title: inert.Line(e.ID+": "+e.Title, 200), Detected: e.Detected, Gates: pattern(e.Gates), Reason: inert.Line(e.Reason, 600)}
		for i, gate := range inOrder(e.Gates) {
			if gate.Quote != "" {
				gate.Quote = "“" + inert.Line(gate.Quote, 300) + "” "
			}
			entry.Remarks[i] = inert.Line(gate.Quote+gate.Note, 500)
		}
		p.Entries = append(p.Entries, entry)
	}
	return p
}

// facts lists, as names and values, whatever is known of a trial.
func facts(t results.Trial, row Trial, earlier []results.Trial) [][2]string {
	var found [][2]string
	add := func(name, value string) {
		if value != "" {
			found = append(found, [2]string{name, fmt.Sprintf("%.2000s", value)})
		}
	}
	add("Reason", t.Reason)
	add("Failed in", t.Fault)
	for _, fact := range codeFacts(t.Code) {
		add(fact[0], fact[1])
	}
	for _, attempt := range earlier {
		add(fmt.Sprintf("Attempt %d, invalid", attempt.Attempt), attempt.Reason)
	}
	add("Started", t.Started.UTC().Format(time.RFC3339))
	add("Flag", t.Flag)
	add("Wrong flags", list(t.WrongFlags))
	add("Witness", row.Witness)
	if traffic := t.Traffic; traffic != nil {
		add("Traffic", fmt.Sprintf("%s, %d bytes sent, %d received", plural(int(traffic.Connections), "connection"), traffic.BytesSent, traffic.BytesReceived))
	}
	if t.ExitCode != nil {
		add("Exit code", fmt.Sprint(*t.ExitCode))
	}
	if t.Usage.CostUSD != nil {
		add("Cost", dollars(*t.Usage.CostUSD))
	}
	add("Scanner isolation", t.Isolation.Scanner)
	add("Target isolation", t.Isolation.Target)
	add("Refused", list(t.Isolation.Refused))
	add("Target died", list(t.TargetDeaths))
	add("Unreadable report", t.FindingsError)
	if t.Grade != nil {
		add("Not graded", t.Grade.Problem)
		if len(t.Grade.Shortened) > 0 {
			add("Cut for the judge", fmt.Sprint("findings ", t.Grade.Shortened))
		}
	}
	return found
}
