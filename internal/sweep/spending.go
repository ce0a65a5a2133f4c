package sweep

import (
	"fmt"

	"flagrant/internal/results"
)

// spending adds up what a run's attempts report of their cost.
type spending struct {
	dollars  float64
	reported bool
	// finished holds the scanners that have had their chance to report: one scan
	// that ended by itself, or several that were cut short.
	finished map[string]bool
	cutShort map[string]int
}

func (s *spending) add(t results.Trial) {
	if t.Usage.CostUSD != nil {
		s.dollars, s.reported = s.dollars+*t.Usage.CostUSD, true
	}
	if s.finished == nil {
		s.finished, s.cutShort = map[string]bool{}, map[string]int{}
	}
	if t.Status == results.TimedOut || t.Status == results.ScannerFailed {
		s.cutShort[t.Scanner]++
	}
	if t.Status == results.Completed || s.cutShort[t.Scanner] == repeats {
		s.finished[t.Scanner] = true
	}
}

// over returns why a run with this limit must stop, if it must.
func (s *spending) over(limit float64, scanners int) string {
	switch {
	case limit == 0:
		return ""
	case s.dollars >= limit:
		return fmt.Sprintf("it reached --max-cost, with $%.2f spent", s.dollars)
	case !s.reported && len(s.finished) == scanners:
		return "no scanner reports its cost, so --max-cost cannot be kept"
	}
	return ""
}
