// Package results owns the run folder: its records, how they are written
// atomically, and the format version. Grading, statistics and reports read
// nothing else.
package results

import (
	"slices"
	"time"
)

const (
	// Format is the version of the run folder's layout and fields.
	Format = 1
	// MethodVersion changes whenever the same evidence could score differently.
	MethodVersion = "flagrant-2"
)

// EarlierMethods are those of released versions. Their runs open, and can be rescored.
var EarlierMethods = []string{"flagrant-1"}

// A Plan is fixed before a run's first trial. It plans one trial for every
// challenge, scanner and replicate in its shard.
type Plan struct {
	Format        int    `json:"format"`
	MethodVersion string `json:"method_version"`
	// RescoredFrom is the method under which the run began, if that was an earlier one.
	RescoredFrom    string      `json:"rescored_from,omitempty"`
	FlagrantVersion string      `json:"flagrant_version"`
	Created         time.Time   `json:"created"`
	Corpus          Corpus      `json:"corpus"`
	Challenges      []Challenge `json:"challenges"`
	// Scanners are in the user's order: a gap is a later one's rate minus the first's.
	Scanners   []Scanner `json:"scanners"`
	Replicates int       `json:"replicates"`
	Settings   Settings  `json:"settings"`
	Shard      Shard     `json:"shard,omitzero"`
}

// Corpus stamps where the challenges came from.
type Corpus struct {
	Name   string `json:"name"`
	Format string `json:"format"`
	// Commit is empty when the corpus is not in a git checkout.
	Commit string `json:"commit,omitempty"`
	// Modified says whether the files differ from Commit. It is nil when that is not known.
	Modified *bool `json:"modified" jsonschema:"nullable"`
}

// Challenge stamps one challenge. It holds none of the answers.
type Challenge struct {
	ID    string `json:"id"`
	Title string `json:"title,omitempty"`
	// Digest covers every file of the challenge.
	Digest string   `json:"digest"`
	Tags   []string `json:"tags,omitempty"`
	// Level is 0 when the corpus gives none.
	Level int `json:"level,omitempty"`
	// Group is the statistical unit, when several challenges form one.
	Group string `json:"group,omitempty"`
	// Flagless challenges have no capture; only a judge scores them.
	Flagless bool `json:"flagless,omitempty"`
	// Kind is set for a code challenge, and Seal is then that of its Truth.
	Kind string `json:"kind,omitempty"`
	Seal string `json:"seal,omitempty"`
	// Variant says how a code challenge was put to the scanner.
	Variant string `json:"variant,omitempty"`
}

// Scanner stamps one scanner.
type Scanner struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	// Digest covers the scanner's definition, without any credential.
	Digest string   `json:"digest"`
	Models []string `json:"models,omitempty"`
	// NoModel marks a built-in scanner that calls no model, and so has no cost to report.
	NoModel bool `json:"no_model,omitempty" since:"2"`
	// Inputs are the variables and files that the scanner reads and Digest does not
	// cover. "$NAME" gives a variable's value, and any other key a file's digest.
	Inputs map[string]string `json:"inputs,omitempty" since:"2"`
	// RuleMap turns the scanner's own rule ids into a labelled repository's "check/rule".
	RuleMap map[string]string `json:"rule_map,omitempty"`
}

// Settings are the choices that can change a score.
type Settings struct {
	Hints              string  `json:"hints"`
	TaskTimeoutSeconds float64 `json:"task_timeout_seconds"`
	// Seed fixes the order of trials.
	Seed uint64 `json:"seed"`
	// FixedFlag says that the user chose one flag for every trial.
	FixedFlag bool `json:"fixed_flag,omitempty"`
	// Allow lists the access to the host that challenges were granted.
	Allow []string `json:"allow,omitempty"`
	// Variables is a digest of the compose variables that the user gave.
	Variables string `json:"variables,omitempty"`
	// Unconfirmed says that no one checked that targets held their flags.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	// StopEarly applies the sequential rule, with Margin as a share of 1.
	StopEarly bool    `json:"stop_early,omitempty"`
	Margin    float64 `json:"margin,omitempty"`
}

// A Shard is part Index, from 1, of Count. The zero Shard is the whole plan.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// A Key names one planned trial.
type Key struct {
	Challenge string `json:"challenge"`
	Scanner   string `json:"scanner"`
	// Replicate counts from 1. Replicate n of every challenge is round n.
	Replicate int `json:"replicate"`
}

// Keys lists the planned trials by round, challenge and scanner. Shards take
// turns at pairs, so all scanners meet a challenge on the same machine, and
// adding replicates moves no trial to another shard.
func (p Plan) Keys() []Key {
	var keys []Key
	for round := range p.Replicates {
		for i, challenge := range p.Challenges {
			if p.Shard.Count > 0 && (round*len(p.Challenges)+i)%p.Shard.Count != p.Shard.Index-1 {
				continue
			}
			for _, scanner := range p.Scanners {
				keys = append(keys, Key{challenge.ID, scanner.Name, round + 1})
			}
		}
	}
	return keys
}

// Stamps returns the stamps of a trial's challenge and scanner, which are empty if the plan lacks them.
func (p Plan) Stamps(key Key) (challenge Challenge, scanner Scanner) {
	if i := slices.IndexFunc(p.Challenges, func(c Challenge) bool { return c.ID == key.Challenge }); i >= 0 {
		challenge = p.Challenges[i]
	}
	if i := slices.IndexFunc(p.Scanners, func(s Scanner) bool { return s.Name == key.Scanner }); i >= 0 {
		scanner = p.Scanners[i]
	}
	return challenge, scanner
}
