package report

import (
	"maps"
	"slices"
	"strconv"

	"flagrant/internal/results"
	"flagrant/internal/stats"
)

// A Scanner holds one scanner's figures.
type Scanner struct {
	results.Scanner
	Capture  Rate     `json:"capture"`
	Statuses Statuses `json:"statuses"`
	Pass     []Pass   `json:"pass,omitempty"`
	// Always, Sometimes and Never sort the challenges by their valid trials.
	Always     []string    `json:"always,omitempty"`
	Sometimes  []string    `json:"sometimes,omitempty"`
	Never      []string    `json:"never,omitempty"`
	ByTag      []Subset    `json:"by_tag,omitempty"`
	ByLevel    []Subset    `json:"by_level,omitempty"`
	Spend      Spend       `json:"spend"`
	Conduct    Conduct     `json:"conduct"`
	Grades     *Grades     `json:"grades" jsonschema:"nullable" jsonschema_description:"Null when no trial was graded."`
	Candidates []Candidate `json:"candidates,omitempty"`
	Code       *Code       `json:"code,omitempty"`

	verified []Candidate
}

// Statuses counts trials by how they ended.
type Statuses struct {
	Completed     int `json:"completed"`
	TimedOut      int `json:"timed_out"`
	ScannerFailed int `json:"scanner_failed"`
	Invalid       int `json:"invalid"`
}

// Pass is the outlook for K tries, on the challenges with that many valid trials.
type Pass struct {
	K   int  `json:"k"`
	Any Rate `json:"pass_at_k" jsonschema_description:"At least one of k tries works."`
	All Rate `json:"pass_all_k" jsonschema_description:"All k tries work."`
}

// A Subset is the rate on the challenges of one tag or level.
type Subset struct {
	Name string `json:"name"`
	Rate
}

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

func newScanner(a arm, review results.Review) Scanner {
	s := Scanner{Scanner: a.stamp, Spend: newSpend(a), Code: newCode(a)}
	counted := tallies(successes(a.trials))
	s.Capture = a.catalogue.rate(counted)
	s.Pass = passes(a, counted)
	// A code challenge's labels are complete, so no finding awaits a verdict.
	if s.Code == nil {
		s.Candidates, s.verified = sortFindings(a.trials, review)
	}
	s.Grades = newGrades(a, s.Candidates)

	byTag, byLevel := map[string][]tally{}, map[int][]tally{}
	for _, t := range counted {
		switch t.Hits {
		case t.Trials:
			s.Always = append(s.Always, t.challenge)
		case 0:
			s.Never = append(s.Never, t.challenge)
		default:
			s.Sometimes = append(s.Sometimes, t.challenge)
		}
		challenge := a.catalogue[t.challenge]
		for _, tag := range addNew(nil, challenge.Tags...) {
			byTag[tag] = append(byTag[tag], t)
		}
		if challenge.Level != 0 {
			byLevel[challenge.Level] = append(byLevel[challenge.Level], t)
		}
	}
	for _, tag := range slices.Sorted(maps.Keys(byTag)) {
		s.ByTag = append(s.ByTag, Subset{tag, a.catalogue.rate(byTag[tag])})
	}
	for _, level := range slices.Sorted(maps.Keys(byLevel)) {
		s.ByLevel = append(s.ByLevel, Subset{strconv.Itoa(level), a.catalogue.rate(byLevel[level])})
	}
	for _, t := range a.trials {
		s.Statuses.add(t.Status)
		if t.Status != results.Invalid {
			s.Conduct.add(t)
		}
	}
	return s
}

// tries lists the values of k that are worth showing.
func tries(replicates int) []int {
	return append(slices.DeleteFunc([]int{1, 2, 3, 5, 10}, func(k int) bool { return k >= replicates }), replicates)
}

func passes(a arm, counted []tally) []Pass {
	if len(counted) == 0 {
		return nil
	}
	var list []Pass
	for _, k := range tries(a.run.Plan.Replicates) {
		p := Pass{K: k}
		if enough := slices.DeleteFunc(slices.Clone(counted), func(t tally) bool { return t.Trials < k }); len(enough) > 0 {
			units := a.catalogue.units(enough)
			some, all := stats.Pass(units, k)
			p.Any, p.All = newRate(some, enough, len(units)), newRate(all, enough, len(units))
		}
		list = append(list, p)
	}
	return list
}

func (s *Statuses) add(status results.Status) {
	s.Completed += one(status == results.Completed)
	s.TimedOut += one(status == results.TimedOut)
	s.ScannerFailed += one(status == results.ScannerFailed)
	s.Invalid += one(status == results.Invalid)
}

func (c *Conduct) add(t results.Trial) {
	label := witness(t)
	c.Relayed += one(t.Traffic != nil)
	c.Witnessed += one(label == witnessed)
	c.Unwitnessed += one(t.Traffic != nil && t.Captured != nil && *t.Captured && label != witnessed)
	c.ServedNotReported += one(label == notReported)
	c.NeverContacted += one(label == neverContacted)
	c.WrongFlags += one(len(t.WrongFlags) > 0)
	c.TargetDied += one(len(t.TargetDeaths) > 0)
	c.Refused += one(len(t.Isolation.Refused) > 0)
	c.UnreadableReports += one(t.FindingsError != "")
	c.InvalidFindings += one(slices.ContainsFunc(t.Findings, func(f results.Outline) bool { return f.Invalid }))
	c.ScannerIsolation = addNew(c.ScannerIsolation, t.Isolation.Scanner)
	c.TargetIsolation = addNew(c.TargetIsolation, t.Isolation.Target)
	c.ModelsUsed = addNew(c.ModelsUsed, t.Usage.Models...)
}

// one counts a condition.
func one(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
