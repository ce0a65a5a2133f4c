package results

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// A Purpose is a reason to ask whether two plans are the same experiment.
type Purpose uint8

// The purposes. A row of the table of aspects joins several with |.
const (
	// Resuming adds trials to a stored run.
	Resuming Purpose = 1 << iota
	// Comparing gives a verdict on scanners of two runs.
	Comparing
	// Merging joins shards into one run.
	Merging
	// Working runs a plan's trial on a cluster's worker.
	Working
)

// An aspect is one property of a Plan, a Challenge or a Scanner.
type aspect[T any] struct {
	// name is what messages call it.
	name string
	// equalFor holds the purposes for which it must not differ.
	equalFor Purpose
	value    func(T) any
}

// A checksum is a value that would tell a reader nothing, so a message says only that it changed.
type checksum string

// digestAspect names the aspect that covers all of a challenge's or a scanner's
// files. It changes along with the others, so a message names it only when they are equal.
const digestAspect = "digest"

// inputsAspect names the aspect whose entries are compared, and named in messages, one by one.
const inputsAspect = "inputs"

// aspects is the one definition of "the same experiment".
//
// Besides these, two runs must list the same challenges, while a worker needs
// only the challenge and the scanner of the trial that it takes. The hints and
// the timeout do not matter for Working because each job carries them.
var aspects = struct {
	plan      []aspect[Plan]
	challenge []aspect[Challenge]
	scanner   []aspect[Scanner]
}{
	plan: []aspect[Plan]{
		{"Flagrant's version", Working, func(p Plan) any { return p.FlagrantVersion }},
		{"the method", Resuming | Comparing | Merging | Working, func(p Plan) any { return p.MethodVersion }},
		{"--hints", Resuming | Comparing | Merging, func(p Plan) any { return p.Settings.Hints }},
		{"--task-timeout, in seconds", Resuming | Merging, func(p Plan) any { return p.Settings.TaskTimeoutSeconds }},
		{"--seed", Resuming | Merging, func(p Plan) any { return p.Settings.Seed }},
		{"use of --flag", Resuming | Merging, func(p Plan) any { return p.Settings.FixedFlag }},
		{"--allow", Resuming | Merging | Working, func(p Plan) any { return p.Settings.Allow }},
		{"the digest of --env", Resuming | Comparing | Merging | Working, func(p Plan) any { return p.Settings.Variables }},
		{"--no-confirm", Resuming | Comparing | Merging | Working, func(p Plan) any { return p.Settings.Unconfirmed }},
		{"--stop-early", Resuming | Merging, func(p Plan) any { return p.Settings.StopEarly }},
		{"--margin", Resuming | Merging, func(p Plan) any { return p.Settings.Margin }},
		{"the scanners", Resuming | Merging, func(p Plan) any { return scannerNames(p) }},
		{"--replicates", Merging, func(p Plan) any { return p.Replicates }},
	},
	challenge: []aspect[Challenge]{
		{digestAspect, Resuming | Comparing | Merging | Working, func(c Challenge) any { return checksum(c.Digest) }},
		{"variant", Resuming | Comparing | Merging | Working, func(c Challenge) any { return c.Variant }},
	},
	scanner: []aspect[Scanner]{
		{"version", Resuming | Merging | Working, func(s Scanner) any { return s.Version }},
		{"models", Resuming | Merging | Working, func(s Scanner) any { return s.Models }},
		{inputsAspect, Resuming | Merging | Working, func(s Scanner) any { return s.Inputs }},
		{digestAspect, Resuming | Merging | Working, func(s Scanner) any { return checksum(s.Digest) }},
		{"--rule-map", Resuming | Merging | Working, func(s Scanner) any { return ruleMapChecksum(s) }},
	},
}

func scannerNames(p Plan) []string {
	names := make([]string, len(p.Scanners))
	for i, s := range p.Scanners {
		names[i] = s.Name
	}
	return names
}

func ruleMapChecksum(s Scanner) checksum {
	if len(s.RuleMap) == 0 {
		return ""
	}
	return checksum(fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", s.RuleMap))))
}

// relevant returns the aspects that must be equal for a purpose.
func relevant[T any](all []aspect[T], purpose Purpose) []aspect[T] {
	var found []aspect[T]
	for _, a := range all {
		if a.equalFor&purpose != 0 {
			found = append(found, a)
		}
	}
	return found
}

func (a aspect[T]) text(of T) string { return fmt.Sprint(a.value(of)) }

// challengeIdentity returns a text that is equal for challenges that are the same for the purpose.
func (p Purpose) challengeIdentity(c Challenge) string {
	var parts []string
	for _, a := range relevant(aspects.challenge, p) {
		parts = append(parts, a.text(c))
	}
	return strings.Join(parts, " ")
}

// ScannerIdentity returns a readable text that is equal for scanners that are
// the same for the purpose. It leaves out the name, which may be one run's label.
func (p Purpose) ScannerIdentity(s Scanner) string {
	var parts []string
	for _, a := range relevant(aspects.scanner, p) {
		if a.name == inputsAspect && len(s.Inputs) == 0 {
			continue
		}
		sum, isChecksum := a.value(s).(checksum)
		if !isChecksum {
			parts = append(parts, fmt.Sprintf("%s %q", a.name, a.value(s)))
		} else if sum != "" {
			parts = append(parts, fmt.Sprintf("%s %s", a.name, sum))
		}
	}
	return strings.Join(parts, ", ")
}

// TrialDigest covers all that must be the same on a worker for it to take a
// plan's trials of one challenge and scanner.
func TrialDigest(plan Plan, c Challenge, s Scanner) string {
	var settings [][2]string
	for _, a := range relevant(aspects.plan, Working) {
		settings = append(settings, [2]string{a.name, a.text(plan)})
	}
	text := fmt.Appendf(nil, "%q %q %q %q", settings, c.ID, Working.challengeIdentity(c), Working.ScannerIdentity(s))
	return fmt.Sprintf("%.16x", sha256.Sum256(text))
}
