package analysis

import (
	"cmp"
	"maps"
	"slices"

	"flagrant/internal/results"
	"flagrant/internal/score"
)

// An attempt of unknown blame may be an outage, or a scanner's way to throw a miss
// away and try again. So there are two ways to count its trial: by its last attempt,
// which is fair to an outage, and as a miss, which no retry can improve.

// UnknownBlame holds a scanner's rates with each trial that had an attempt of unknown blame as a miss.
type UnknownBlame struct {
	Trials     int  `json:"trials"`
	Attempts   int  `json:"attempts" jsonschema_description:"Those that were cut off or deleted are included."`
	Capture    Rate `json:"capture"`
	Reported   Rate `json:"reported"`
	Detections Rate `json:"detections"`
}

// A Recount is a comparison with each trial that had an attempt of unknown blame as a miss.
type Recount struct {
	FirstTrials  int     `json:"first_trials" jsonschema_description:"How many of the first scanner's trials that is."`
	SecondTrials int     `json:"second_trials"`
	First        Rate    `json:"first"`
	Second       Rate    `json:"second"`
	Gap          float64 `json:"gap"`
	Low          float64 `json:"low"`
	High         float64 `json:"high"`
	P            float64 `json:"p"`
	// Verdicts has more than one element exactly when the verdict depends on the counting.
	Verdicts []string `json:"verdicts" jsonschema_description:"Each verdict that some way of counting gives, starting with that of the last attempts."`
}

// Disagrees reports whether the verdict depends on how those trials are counted. r may be nil.
func (r *Recount) Disagrees() bool { return r != nil && len(r.Verdicts) > 1 }

// asMisses returns a side's outcomes, with each trial that had an attempt of unknown blame as a miss.
func (s side) asMisses(m measure) []outcome {
	outcomes := slices.DeleteFunc(m.count(s.trials), func(o outcome) bool {
		return s.unknown[results.Key{Challenge: o.challenge, Scanner: s.scanner.Name, Replicate: o.replicate}] > 0
	})
	for key := range s.unknown {
		for _, missed := range m.items(s.catalogue[key.Challenge]) {
			outcomes = append(outcomes, outcome{item: missed, replicate: key.Replicate})
		}
	}
	slices.SortStableFunc(outcomes, func(a, b outcome) int {
		return cmp.Or(cmp.Compare(a.challenge, b.challenge), cmp.Compare(a.replicate, b.replicate))
	})
	return outcomes
}

// newUnknownBlame is nil if the side has no attempt of unknown blame.
func newUnknownBlame(s side, grades *Grades) *UnknownBlame {
	if len(s.unknown) == 0 {
		return nil
	}
	rate := func(m measure) Rate { return s.catalogue.rate(tallies(s.asMisses(m))) }
	u := &UnknownBlame{
		Trials:   len(s.unknown),
		Capture:  rate(successMeasure(s.run.Plan, s.trials)),
		Reported: rate(reportedMeasure),
	}
	for _, attempts := range s.unknown {
		u.Attempts += attempts
	}
	if grades != nil && grades.Detections.Rate != nil {
		u.Detections = rate(detectionMeasure(s.trials))
	}
	return u
}

// withUngraded returns the side with, for detections, each trial that the judge could not
// grade among those of unknown blame. A scanner can bring that about, as by naming the
// judge's model as its own. Runs of method 1 keep their figures.
func (s side) withUngraded(m measure) side {
	if m.name != score.MeasureDetection || s.run.Plan.MethodVersion != results.MethodVersion {
		return s
	}
	unknown := map[results.Key]int{}
	for _, t := range s.trials {
		if t.Status != results.Invalid && t.Grade != nil && t.Grade.Problem != "" {
			unknown[t.Key] = 1
		}
	}
	maps.Copy(unknown, s.unknown)
	s.unknown = unknown
	return s
}

// unknownWithin counts a side's trials of unknown blame in so many rounds.
func (s side) unknownWithin(rounds int) int {
	var trials int
	for key := range s.unknown {
		if key.Replicate <= rounds {
			trials++
		}
	}
	return trials
}

// recount tests two sides again, with their trials of unknown blame as misses. It returns
// every pairing in which a verdict must hold, and no Recount if there are no such trials.
func recount(a, b side, m measure, recorded pairing) (*Recount, []pairing) {
	a, b = a.withUngraded(m), b.withUngraded(m)
	rounds, level := recorded.rounds, recorded.level
	r := &Recount{FirstTrials: a.unknownWithin(rounds), SecondTrials: b.unknownWithin(rounds)}
	if r.FirstTrials+r.SecondTrials == 0 {
		return nil, []pairing{recorded}
	}
	first, second := a.asMisses(m), b.asMisses(m)
	both := a.catalogue.pairUp(first, second, rounds, level)
	pairings := []pairing{recorded, both}
	if r.FirstTrials > 0 && r.SecondTrials > 0 {
		// One scanner's outage must not cover for the other's retries, so each is also recounted alone.
		pairings = append(pairings,
			a.catalogue.pairUp(first, m.count(b.trials), rounds, level),
			a.catalogue.pairUp(m.count(a.trials), second, rounds, level))
	}
	r.First, r.Second = a.catalogue.rate(both.first), a.catalogue.rate(both.second)
	r.Gap, r.Low, r.High, r.P = both.Gap, both.Low, both.High, both.P
	for _, p := range pairings {
		r.Verdicts = addNew(r.Verdicts, p.verdict())
	}
	return r, pairings
}
