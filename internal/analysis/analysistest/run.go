// Package analysistest makes up runs, for testing what is computed from one and shown of it.
package analysistest

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"flagrant/internal/results"
	"flagrant/internal/score"
)

var created = time.Unix(1.8e9, 0).UTC()

// Plan reads lines such as "old: 110 000 1x1", one for each scanner. A line has a word
// for each challenge and, in it, a letter for each replicate: 1 captured, 0 missed,
// t timed out, f scanner failed, x invalid by the challenge's fault, u invalid of unknown blame,
// r captured after an attempt of unknown blame, . not run. It also returns each scanner's words.
func Plan(lines ...string) (results.Plan, map[string][]string) {
	plan := results.Plan{
		Format: results.Format, MethodVersion: results.MethodVersion, FlagrantVersion: "test", Created: created,
		Corpus:   results.Corpus{Name: "fixture", Format: "flagrant"},
		Settings: results.Settings{Hints: "none", TaskTimeoutSeconds: 600},
	}
	outcomes := map[string][]string{}
	var words []string
	for _, line := range lines {
		cut := strings.LastIndex(line, ":")
		words = strings.Fields(line[cut+1:])
		outcomes[line[:cut]] = words
		plan.Scanners = append(plan.Scanners, results.Scanner{Name: line[:cut], Digest: "sha256:0123456789abcdef"})
	}
	plan.Replicates = len(words[0])
	for i := range words {
		plan.Challenges = append(plan.Challenges, results.Challenge{
			ID: fmt.Sprintf("c%02d", i+1), Digest: "sha256:0", Tags: []string{[]string{"sqli", "idor"}[i%2]},
			Level: 1 + i%3,
		})
	}
	return plan, outcomes
}

// Attempts returns the records that one of Plan's letters stands for, without a flag or findings.
func Attempts(key results.Key, letter byte) []results.Trial {
	if letter != 'r' {
		return []results.Trial{Trial(key, letter)}
	}
	retry := Trial(key, '1')
	retry.Attempt = 2
	return []results.Trial{Trial(key, 'u'), retry}
}

// Trial returns the record of a letter that stands for one attempt.
func Trial(key results.Key, letter byte) results.Trial {
	t := results.Trial{
		Key: key, Attempt: 1, Started: created, Proof: results.ProofPresent,
		Observed:  results.Observations{Ended: results.Completed},
		URL:       fmt.Sprintf("http://localhost:%d", 40000+key.Replicate),
		Isolation: results.Isolation{Scanner: "container", Target: "no-egress"},
		Timeline: []results.Phase{
			{Name: results.PhaseStart, Seconds: 2}, {Name: results.PhaseScan, Offset: 2, Seconds: 10},
		},
	}
	switch letter {
	case 't':
		t.Observed.Ended = results.TimedOut
	case 'f':
		t.Observed = results.Observations{Ended: results.ScannerFailed, Reason: "exit status 9"}
	case 'u':
		t.Observed = results.Observations{Ended: results.ScannerFailed, Reason: "exit status 75", AskedForRetry: true}
	case 'x':
		fault := results.Fault{
			Phase: results.PhaseBuild, Cause: results.ChallengeFailed, Detail: "the base image is gone",
		}
		t.Observed = results.Observations{Faults: []results.Fault{fault}}
		t.Proof, t.Timeline = "", []results.Phase{{Name: results.PhaseBuild, Seconds: 2}}
	}
	score.Decide(&t, score.Score{Captured: new(letter == '1'), Reported: new(letter == '1')})
	return t
}

// Journal returns the entries that an attempt leaves in a run's journal.
func Journal(t results.Trial) []results.JournalEntry {
	if !t.Scanned() {
		return nil
	}
	return []results.JournalEntry{
		{Key: t.Key, Attempt: t.Attempt, Event: results.ScanBegan},
		{Key: t.Key, Attempt: t.Attempt, Event: results.ScanRecorded},
	}
}

// Run returns the run that Plan's lines describe. It has no folder.
func Run(lines ...string) *results.Run {
	plan, outcomes := Plan(lines...)
	run := &results.Run{Dir: "run", Plan: plan}
	for i, challenge := range plan.Challenges {
		for scanner, words := range outcomes {
			for r, letter := range []byte(words[i]) {
				if letter != '.' {
					key := results.Key{Challenge: challenge.ID, Scanner: scanner, Replicate: r + 1}
					for _, t := range Attempts(key, letter) {
						run.Attempts = append(run.Attempts, t)
						run.Journal = append(run.Journal, Journal(t)...)
					}
				}
			}
		}
	}
	results.SortAttempts(run.Attempts)
	return run
}

// Edit changes each valid trial of a run, and returns the run.
func Edit(run *results.Run, edit func(*results.Trial)) *results.Run {
	for i := range run.Attempts {
		if run.Attempts[i].Status != results.Invalid {
			edit(&run.Attempts[i])
		}
	}
	return run
}

// Grade grades entries by patterns such as "YYn?". An entry that passes the class
// gate is detected, by the first finding.
func Grade(candidates []int, patterns ...string) *results.Grade {
	grade := &results.Grade{Candidates: candidates, Stamp: results.GradeStamp{
		MethodVersion: results.MethodVersion, GroundTruthVersion: "truth-1", GroundTruthDigest: "sha256:aa",
		JudgeModel: "judge-1", PromptDigest: "sha256:bb",
		Battery: results.Battery{Version: "1", Passed: true, Cases: 12},
	}}
	for i, pattern := range patterns {
		gate := func(i int) results.Gate {
			if pattern[i] == '?' {
				return results.Gate{}
			}
			return results.Gate{Passed: new(pattern[i] == 'Y')}
		}
		entry := results.EntryGrade{
			ID: fmt.Sprintf("e%d", i+1), Title: fmt.Sprintf("Weakness %d", i+1),
			Detected: gate(1).Passed, Reason: "It names the same weakness.",
			Gates: results.Gates{Component: gate(0), Class: gate(1), Keywords: gate(2), Proof: gate(3)},
		}
		if pattern[1] == 'Y' {
			entry.Finding = 1
		}
		grade.Entries = append(grade.Entries, entry)
	}
	return grade
}

// Equal compares values as they print, with numbers to six places.
func Equal(t *testing.T, want string, got ...any) {
	t.Helper()
	for i, value := range got {
		if p, ok := value.(*float64); ok && p != nil {
			value = *p
		}
		if f, ok := value.(float64); ok {
			got[i] = math.Round(f*1e6) / 1e6
		}
	}
	if text := strings.TrimSpace(fmt.Sprintln(got...)); text != want {
		t.Errorf("got %s, want %s", text, want)
	}
}

// Payload tries to leave every context that a report has.
const Payload = `=1+1"'><img src=x onerror=hacked=1></script><script>hacked=1</script><!--<script>|` +
	"\x1b[2J\u202e`\n\n# " + `[a](javascript:hacked=1) {{.}}`

// Poison puts the payload in the texts of a trial's record and grade, apart from its findings.
func Poison(t *results.Trial) {
	const p = Payload
	t.Observed.Reason, t.Reason, t.Engine = p, p, p
	t.TargetDeaths, t.Notes = []string{p}, []string{p}
	t.Isolation = results.Isolation{Scanner: p, Target: p, Refused: []string{p}}
	t.Grade = Grade([]int{2}, "YYYY")
	t.Grade.Problem, t.Grade.Stamp.JudgeModel = p, p
	entry := &t.Grade.Entries[0]
	entry.ID, entry.Title, entry.Reason, entry.Gates.Proof.Quote = p, p, p, p
}
