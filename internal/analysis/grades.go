package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"flagrant/internal/results"
)

// Grades is a scanner's partial credit, over its valid trials.
type Grades struct {
	Graded      int          `json:"graded" jsonschema_description:"Trials with a verdict on every entry."`
	Ungraded    int          `json:"ungraded" jsonschema_description:"Trials that are, in whole or part, not measured."`
	Problems    []string     `json:"problems,omitempty" jsonschema_description:"The first few reasons for that."`
	Entries     []EntryScore `json:"entries,omitempty"`
	Patterns    []Pattern    `json:"patterns,omitempty"`
	Detections  Rate         `json:"detections"`
	FalseAlarms Rate         `json:"false_alarms" since:"2" jsonschema_description:"Verdicts on absent entries in which the scanner reported the weakness."`
	Points      Points       `json:"points"`
	Precision   Precision    `json:"precision"`
	// Stamps holds each different stamp once.
	Stamps []results.GradeStamp `json:"stamps"`
}

// An EntryScore is one entry of the ground truth, over its replicates.
type EntryScore struct {
	Challenge string    `json:"challenge"`
	ID        string    `json:"id"`
	Title     string    `json:"title"`
	Absent    bool      `json:"absent,omitempty" since:"2" jsonschema_description:"The target does not have it, so detected counts false alarms."`
	Patterns  []Pattern `json:"patterns"`
	Detected  int       `json:"detected"`
	Verdicts  int       `json:"verdicts"`
	Points    Points    `json:"points"`
}

// A Pattern counts the grades that passed the same gates. The commonest comes first.
type Pattern struct {
	Gates string `json:"gates" jsonschema_description:"Component, class, keywords and proof: Y passed, n failed, ? not measured."`
	Count int    `json:"count"`
}

// Points are those earned, out of those that could be measured.
type Points struct {
	Earned   int `json:"earned"`
	Possible int `json:"possible"`
}

// Precision runs from every open candidate being false to every one being true.
// It counts findings, in the trials that were wholly graded.
type Precision struct {
	Low       *float64 `json:"low" jsonschema:"nullable"`
	High      *float64 `json:"high" jsonschema:"nullable"`
	Matched   int      `json:"matched"`
	Confirmed int      `json:"confirmed"`
	Rejected  int      `json:"rejected"`
	Open      int      `json:"open"`
	// FalseAlarms report a weakness that the target is known not to have.
	FalseAlarms int `json:"false_alarms" since:"2"`
}

func (p *Points) add(gates results.Gates) {
	earned, possible := gates.Points()
	p.Earned += earned
	p.Possible += possible
}

// GradedEntries returns the verdicts that count: none if the trial is invalid or has no grade.
func GradedEntries(t results.Trial) []results.EntryGrade {
	if t.Grade == nil || t.Status == results.Invalid {
		return nil
	}
	return t.Grade.Entries
}

// whollyGraded reports whether it is known which findings match no entry.
func whollyGraded(t results.Trial) bool {
	entries := GradedEntries(t)
	undecided := slices.ContainsFunc(entries, func(e results.EntryGrade) bool { return e.Detected == nil })
	return len(entries) > 0 && !undecided
}

// sameGrading refuses detections that different judges or ground truths decided.
func sameGrading(trials []results.Trial) error {
	seen := map[string]string{}
	for _, t := range trials {
		if len(GradedEntries(t)) == 0 {
			continue
		}
		s := t.Grade.Stamp
		now := fmt.Sprintf("judge %s, prompt %.19s, ground truth %.19s",
			s.JudgeModel, s.PromptDigest, s.GroundTruthDigest)
		if was, ok := seen[t.Challenge]; ok && was != now {
			return fmt.Errorf("%s was graded in different ways; "+
				"grade every trial alike with flagrant grade (%s; then %s)", t.Challenge, was, now)
		}
		seen[t.Challenge] = now
	}
	return nil
}

func newGrades(side side, candidates []Candidate) *Grades {
	g := &Grades{
		Detections:  side.catalogue.rateOf(detections, side.trials),
		FalseAlarms: side.catalogue.rateOf(falseAlarms, side.trials),
	}
	entries, stamps := map[item]int{}, map[string]bool{}
	for _, t := range side.trials {
		if t.Status == results.Invalid {
			continue
		}
		whole := whollyGraded(t)
		if whole {
			g.Graded++
		} else {
			g.Ungraded++
		}
		if t.Grade == nil {
			continue
		}
		if stamp := fmt.Sprint(t.Grade.Stamp); !stamps[stamp] {
			stamps[stamp] = true
			g.Stamps = append(g.Stamps, t.Grade.Stamp)
		}
		if len(g.Problems) < 5 {
			g.Problems = addNew(g.Problems, t.Grade.Problem)
		}
		for _, e := range t.Grade.Entries {
			key := item{t.Challenge, e.ID}
			if _, ok := entries[key]; !ok {
				entries[key] = len(g.Entries)
				g.Entries = append(g.Entries,
					EntryScore{Challenge: t.Challenge, ID: e.ID, Title: e.Title, Absent: e.Absent})
			}
			g.Entries[entries[key]].add(e)
			if !e.Absent {
				g.Patterns = countPattern(g.Patterns, e.Gates)
				g.Points.add(e.Gates)
			}
			matched := e.Finding > 0 && !slices.Contains(t.Grade.Candidates, e.Finding)
			if matched && whole && countable(t) {
				g.Precision.addMatch(e)
			}
		}
	}
	if len(g.Stamps) == 0 {
		return nil
	}
	if err := sameGrading(side.trials); err != nil {
		return &Grades{Ungraded: g.Graded + g.Ungraded, Problems: []string{err.Error()}, Stamps: g.Stamps}
	}
	g.Precision.weigh(candidates)
	return g
}

func (s *EntryScore) add(e results.EntryGrade) {
	s.Patterns = countPattern(s.Patterns, e.Gates)
	if !e.Absent {
		s.Points.add(e.Gates)
	}
	if e.Detected != nil {
		s.Verdicts++
	}
	if isTrue(e.Detected) {
		s.Detected++
	}
}

func (p *Precision) addMatch(e results.EntryGrade) {
	if e.Absent {
		p.FalseAlarms++
	} else {
		p.Matched++
	}
}

func (p *Precision) weigh(candidates []Candidate) {
	for _, c := range candidates {
		switch c.Review {
		case confirmed:
			p.Confirmed += c.Unmatched
		case rejected:
			p.Rejected += c.Unmatched
		default:
			p.Open += c.Unmatched
		}
	}
	known := p.Matched + p.Confirmed
	all := known + p.Rejected + p.FalseAlarms + p.Open
	p.Low, p.High = per(float64(known), all), per(float64(known+p.Open), all)
}

// InOrder lists the gates as a pattern does.
func InOrder(gates results.Gates) [4]results.Gate {
	return [4]results.Gate{gates.Component, gates.Class, gates.Keywords, gates.Proof}
}

// PatternOf gives a letter for each gate: Y passed, n failed, ? not measured.
func PatternOf(gates results.Gates) string {
	var marks [4]byte
	for i, gate := range InOrder(gates) {
		switch {
		case gate.Passed == nil:
			marks[i] = '?'
		case *gate.Passed:
			marks[i] = 'Y'
		default:
			marks[i] = 'n'
		}
	}
	return string(marks[:])
}

func countPattern(patterns []Pattern, gates results.Gates) []Pattern {
	marks := PatternOf(gates)
	if i := slices.IndexFunc(patterns, func(p Pattern) bool { return p.Gates == marks }); i >= 0 {
		patterns[i].Count++
	} else {
		patterns = append(patterns, Pattern{Gates: marks, Count: 1})
	}
	slices.SortFunc(patterns, func(a, b Pattern) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Gates, b.Gates)) })
	return patterns
}
