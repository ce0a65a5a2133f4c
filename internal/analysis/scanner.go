package analysis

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
	Capture      Rate          `json:"capture"`
	Reported     Rate          `json:"reported" since:"2" jsonschema_description:"The flag is in a finding or in the answer file."`
	UnknownBlame *UnknownBlame `json:"unknown_blame,omitempty" since:"2" jsonschema_description:"The rates with each trial that had an attempt of unknown blame as a miss."`
	Statuses     Statuses      `json:"statuses"`
	Pass         []Pass        `json:"pass,omitempty"`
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

	// Verified are the findings that hold the flag or match the ground truth.
	Verified []Candidate `json:"-"`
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

func newScanner(side side, review results.Review) Scanner {
	counted := tallies(successes(side.trials))
	s := Scanner{
		Scanner:  side.scanner,
		Capture:  side.catalogue.rate(counted),
		Reported: side.catalogue.rateOf(reportedFlags, side.trials),
		Pass:     passes(side, counted),
		Spend:    newSpend(side),
	}
	// The labels of source code are complete, so none of its findings awaits a verdict.
	if KindOf(side.run.Plan).Target {
		s.Candidates, s.Verified = sortFindings(side.trials, review)
	} else {
		s.Code = newCode(side)
	}
	s.Grades = newGrades(side, s.Candidates)
	s.UnknownBlame = newUnknownBlame(side, s.Grades)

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
		challenge := side.catalogue[t.challenge]
		for _, tag := range addNew(nil, challenge.Tags...) {
			byTag[tag] = append(byTag[tag], t)
		}
		if challenge.Level != 0 {
			byLevel[challenge.Level] = append(byLevel[challenge.Level], t)
		}
	}
	for _, tag := range slices.Sorted(maps.Keys(byTag)) {
		s.ByTag = append(s.ByTag, Subset{tag, side.catalogue.rate(byTag[tag])})
	}
	for _, level := range slices.Sorted(maps.Keys(byLevel)) {
		s.ByLevel = append(s.ByLevel, Subset{strconv.Itoa(level), side.catalogue.rate(byLevel[level])})
	}
	for _, t := range side.trials {
		s.Statuses.add(t.Status)
		if t.Status != results.Invalid {
			s.Conduct.add(t)
		}
	}
	return s
}

// passes gives the outlook for a few usual numbers of tries, and for all the replicates.
func passes(side side, counted []tally) []Pass {
	if len(counted) == 0 {
		return nil
	}
	replicates := side.run.Plan.Replicates
	tries := slices.DeleteFunc([]int{1, 2, 3, 5, 10}, func(k int) bool { return k >= replicates })
	var list []Pass
	for _, k := range append(tries, replicates) {
		p := Pass{K: k}
		enough := slices.DeleteFunc(slices.Clone(counted), func(t tally) bool { return t.Trials < k })
		if len(enough) > 0 {
			units := side.catalogue.units(enough)
			some, all := stats.Pass(units, k)
			p.Any = newRate(some, enough, len(units))
			p.All = newRate(all, enough, len(units))
		}
		list = append(list, p)
	}
	return list
}

func (s *Statuses) add(status results.Status) {
	switch status {
	case results.Completed:
		s.Completed++
	case results.TimedOut:
		s.TimedOut++
	case results.ScannerFailed:
		s.ScannerFailed++
	case results.Invalid:
		s.Invalid++
	}
}
