package judge

import "slices"

// An edge says that a finding matches an entry, for so many points.
type edge struct{ entry, finding, points int }

// assign gives each entry at most one finding and each finding at most one
// entry: as many detections as possible and, of those ways, the most points.
// It returns each entry's edge as an index, or -1. Ties go to earlier edges.
//
// Each round adds one detection along the most profitable alternating path,
// found by Bellman-Ford, which keeps the assignment the best of its size.
func assign(entries int, edges []edge) []int {
	chosen := slices.Repeat([]int{-1}, entries)
	owner := map[int]int{} // of a finding: the entry that holds it
	for {
		// A path starts at an entry with no finding. That entry takes the finding of a second,
		// which takes that of a third, and so on, until one takes a finding that nobody holds.
		// For each entry, gain is the points won by the best path to it, and via is the edge
		// by which that path takes its finding away.
		gain, via := map[int]int{}, map[int]int{}
		for entry, i := range chosen {
			if i < 0 {
				gain[entry] = 0
			}
		}
		last, best := -1, 0
		for changed := true; changed; {
			changed = false
			for i, e := range edges {
				profit, reached := gain[e.entry]
				if !reached || chosen[e.entry] == i {
					continue
				}
				profit += e.points
				holder, held := owner[e.finding]
				if !held {
					if last < 0 || profit > best {
						last, best = i, profit
					}
					continue
				}
				profit -= edges[chosen[holder]].points
				if old, seen := gain[holder]; !seen || profit > old {
					gain[holder], via[holder], changed = profit, i, true
				}
			}
		}
		if last < 0 {
			return chosen
		}
		// Walk the path backwards: each entry takes its new finding, and its old one goes to the entry before it.
		for i, more := last, true; more; {
			e := edges[i]
			chosen[e.entry], owner[e.finding] = i, e.entry
			i, more = via[e.entry]
		}
	}
}
