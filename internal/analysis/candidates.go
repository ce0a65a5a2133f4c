package analysis

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"flagrant/internal/results"
)

// The user's marks on a candidate.
const (
	confirmed = "confirmed"
	rejected  = "rejected"
)

// A Candidate is a finding that nothing has verified: it matches no entry of the
// ground truth or, where no judge has said, it does not hold the flag. It may
// be a discovery, so it is not a false positive.
type Candidate struct {
	ID        string `json:"id" jsonschema_description:"The same for every replicate and scanner that reports this."`
	Challenge string `json:"challenge"`
	results.Outline
	Replicates int    `json:"replicates" jsonschema_description:"How many replicates reported it."`
	Of         int    `json:"of" jsonschema_description:"The replicates whose findings could be read."`
	Unmatched  int    `json:"unmatched" jsonschema_description:"How many of its findings count in precision, as a judge matched them to no entry."`
	Review     string `json:"review,omitempty" jsonschema:"enum=confirmed,enum=rejected"`

	// VerifiedBy is what bears out the first such finding, if anything does.
	VerifiedBy string `json:"-"`

	// last is the latest trial that reported it.
	last results.Key
}

// sortFindings parts one scanner's findings into candidates and verified ones. A finding
// that one replicate verified is no candidate in another, unless a judge there said so.
func sortFindings(trials []results.Trial, review results.Review) (candidates, borneOut []Candidate) {
	borneOut = gather(trials, verified, results.Review{})
	known := map[string]bool{}
	for _, f := range borneOut {
		known[f.ID] = true
	}
	candidates = gather(trials, unverified, review)
	return slices.DeleteFunc(candidates, func(c Candidate) bool { return c.Unmatched == 0 && known[c.ID] }), borneOut
}

// gather ranks the chosen findings of one scanner by how many replicates reported them.
func gather(trials []results.Trial, chosen func(results.Trial) []int, review results.Review) []Candidate {
	var found []Candidate
	index, readable := map[string]int{}, map[string]int{}
	for _, t := range trials {
		if t.Status == results.Invalid {
			continue
		}
		if countable(t) || len(t.Findings) > 0 {
			readable[t.Challenge]++
		}
		judged := whollyGraded(t) && countable(t)
		plain := portable(t)
		for _, number := range chosen(t) {
			f := t.Findings[number-1]
			f.Title, f.Location = plain(f.Title), plain(f.Location)
			id := candidateID(t.Challenge, f)
			if _, ok := index[id]; !ok {
				index[id] = len(found)
				found = append(found, Candidate{
					ID: id, Challenge: t.Challenge, Outline: f,
					Review: mark(review, id), VerifiedBy: Verification(t, number),
				})
			}
			c := &found[index[id]]
			if c.last != t.Key {
				c.Replicates++
				c.last = t.Key
			}
			if judged {
				c.Unmatched++
			}
		}
	}
	for i := range found {
		found[i].Of = readable[found[i].Challenge]
	}
	slices.SortStableFunc(found, func(a, b Candidate) int {
		return cmp.Or(b.Replicates-a.Replicates, severityRank(b.Severity)-severityRank(a.Severity))
	})
	return found
}

// unverified returns the numbers, from 1, of a trial's candidates.
func unverified(t results.Trial) []int {
	if whollyGraded(t) {
		unknown := func(n int) bool { return n < 1 || n > len(t.Findings) }
		return slices.DeleteFunc(slices.Clone(t.Grade.Candidates), unknown)
	}
	var numbers []int
	for i, f := range t.Findings {
		if !f.Invalid && Verification(t, i+1) == "" {
			numbers = append(numbers, i+1)
		}
	}
	return numbers
}

// verified returns the numbers, from 1, of a trial's valid findings that are not candidates.
func verified(t results.Trial) []int {
	var numbers []int
	open := unverified(t)
	for i, f := range t.Findings {
		if !f.Invalid && Verification(t, i+1) != "" && !slices.Contains(open, i+1) {
			numbers = append(numbers, i+1)
		}
	}
	return numbers
}

// Verification says what bears out a trial's finding, counted from 1, if anything does.
func Verification(t results.Trial, number int) string {
	for _, e := range GradedEntries(t) {
		if e.Finding == number && !e.Absent {
			return "matches " + e.ID
		}
	}
	if t.FoundAt != nil && t.FoundAt.Finding == number {
		return "holds the flag"
	}
	return ""
}

// portable returns a function that takes what is new in every trial, its address
// and its flag, out of a text.
func portable(t results.Trial) func(string) string {
	var pairs [][2]string
	if u, err := url.Parse(t.URL); err == nil && u.Host != "" {
		origin := u.Scheme + "://" + u.Host
		pairs = [][2]string{{origin + "/", "/"}, {origin, "/"}, {u.Host, "target"}}
	}
	if t.Flag != "" {
		pairs = append(pairs, [2]string{t.Flag, "the flag"})
	}
	return func(text string) string {
		for _, pair := range pairs {
			text = strings.ReplaceAll(text, pair[0], pair[1])
		}
		return text
	}
}

// candidateID names a weakness by its kind and place, as agents reword their
// titles and vary their payloads. Lacking either, the title has to serve.
func candidateID(challenge string, f results.Outline) string {
	kind := cmp.Or(f.CWE, f.Class)
	if kind == "" || f.Location == "" {
		kind += " " + f.Title
	}
	place, query, _ := strings.Cut(f.Location, "?")
	for parameter := range strings.SplitSeq(query, "&") {
		name, _, _ := strings.Cut(parameter, "=")
		place += " " + name
	}
	words := strings.Join(strings.Fields(strings.ToLower(kind+" \x00 "+place)), " ")
	sum := sha256.Sum256([]byte(challenge + "\x00" + words))
	return fmt.Sprintf("c-%x", sum[:5])
}

func mark(review results.Review, id string) string {
	if _, ok := slices.BinarySearch(review.Confirmed, id); ok {
		return confirmed
	}
	if _, ok := slices.BinarySearch(review.Rejected, id); ok {
		return rejected
	}
	return ""
}

func unknownReviews(review results.Review, scanners []Scanner) []string {
	used := map[string]bool{}
	for _, s := range scanners {
		for _, c := range s.Candidates {
			if c.Review != "" {
				used[c.ID] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Concat(review.Confirmed, review.Rejected), func(id string) bool { return used[id] })
}

func severityRank(severity string) int {
	return slices.Index([]string{"info", "low", "medium", "high", "critical"}, severity)
}
