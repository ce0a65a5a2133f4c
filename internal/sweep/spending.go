package sweep

import (
	"fmt"

	"flagrant/internal/results"
)

// spending adds up what a run's attempts cost, and holds it against --max-cost.
type spending struct {
	dollars float64
	// uncosted is an attempt of this process whose cost is not known.
	uncosted *results.Trial
}

// add counts an attempt's cost, if it is known.
func (s *spending) add(t results.Trial) {
	if t.Usage.CostUSD != nil {
		s.dollars += *t.Usage.CostUSD
	}
}

// noteIfUncosted takes an attempt that has just ended. An unknown cost is not free.
func (s *spending) noteIfUncosted(t results.Trial, plan results.Plan) {
	_, scanner := plan.Stamps(t.Key)
	if t.CostUnknown(scanner) && s.uncosted == nil {
		s.uncosted = &t
	}
}

// over returns why a run with this limit must stop, if it must.
func (s *spending) over(limit float64) string {
	switch {
	case limit == 0:
		return ""
	case s.dollars >= limit:
		return fmt.Sprintf("it reached --max-cost, with $%.2f spent", s.dollars)
	case s.uncosted != nil:
		return fmt.Sprintf("--max-cost cannot be kept, as scanner %s did not report its cost on %s; "+
			"at least $%.2f is spent. Have it update usage.json as it goes, or leave --max-cost out",
			s.uncosted.Scanner, s.uncosted.Challenge, s.dollars)
	}
	return ""
}
