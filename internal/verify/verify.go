// Package verify checks, offline and without writing, that a run folder agrees
// with itself: evidence with records, records with the plan, reports with both.
package verify

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"flagrant/internal/analysis"
	"flagrant/internal/inert"
	"flagrant/internal/report"
	"flagrant/internal/rescore"
	"flagrant/internal/results"
)

// Scope says what a verified run does and does not prove.
const Scope = `A run that verifies agrees with itself: its figures follow from its evidence.
That cannot prove how the evidence came about, that an invalid trial was not a
miss, that a judge was right, or that no other run was held back.`

// The kinds of problem.
const (
	Missing = "missing"
	Added   = "added"
	Altered = "altered"
)

// A Result is what a verification found.
type Result struct {
	Verified bool      `json:"verified"`
	Trials   int       `json:"trials"`
	Files    int       `json:"files"`
	Problems []Problem `json:"problems"`
	// Rescored names the trials of an earlier method's run that today's method scores differently.
	Rescored []Change `json:"would_score_differently,omitempty"`
	// Notes name what could not be checked.
	Notes []string `json:"notes,omitempty"`
	// Digest is the SHA-256 of results.json, which covers all the evidence.
	Digest string `json:"digest,omitempty"`
}

// A Problem is one thing that is missing, added or altered.
type Problem struct {
	Kind string `json:"kind"`
	// Trial is absent when the problem is with the run as a whole.
	Trial  results.Key `json:"trial,omitzero"`
	Detail string      `json:"detail"`
}

func problem(kind string, trial results.Key, format string, args ...any) Problem {
	return Problem{kind, trial, fmt.Sprintf(format, args...)}
}

func (r *Result) add(kind string, trial results.Key, format string, args ...any) {
	r.Problems = append(r.Problems, problem(kind, trial, format, args...))
}

// Run verifies a run. Its error means that the checks could not be made.
func Run(ctx context.Context, run *results.Run) (*Result, error) {
	trials, missing := run.Planned()
	r := &Result{Trials: len(trials), Problems: []Problem{}}
	for _, key := range missing {
		r.add(Missing, key, "it is planned, but has no record")
	}
	if len(missing) > 0 && run.Stop != nil {
		r.Notes = append(r.Notes, "The run says that it stopped: "+run.Stop.Reason)
	}
	r.checkMethod(run.Plan)
	r.checkJournal(run)
	r.checkAttempts(run)
	r.checkStop(run)
	r.checkCalls(run)
	if err := r.checkFolders(run); err != nil {
		return nil, err
	}
	if err := r.checkTrials(ctx, run); err != nil {
		return nil, err
	}
	if err := r.checkReports(run); err != nil {
		return nil, err
	}
	r.Verified = len(r.Problems) == 0
	return r, nil
}

// checkAttempts finds trials outside the plan, second chances and reused flags.
func (r *Result) checkAttempts(run *results.Run) {
	planned := map[results.Key]bool{}
	for _, key := range run.Plan.Keys() {
		planned[key] = true
	}
	owners := map[string]results.Trial{}
	for i, t := range run.Attempts {
		if !planned[t.Key] {
			r.add(Added, t.Key, "it is not in the plan")
		}
		expected := 1
		if i > 0 && run.Attempts[i-1].Key == t.Key {
			earlier := run.Attempts[i-1]
			expected = earlier.Attempt + 1
			if earlier.Status != results.Invalid {
				r.add(Added, t.Key, "it has another record after a valid one, and only an invalid trial is retried")
			}
		}
		if t.Attempt > expected {
			r.add(Missing, t.Key, "attempt %d has no record, though attempt %d has", expected, t.Attempt)
		}
		if t.Flag == "" || t.Status == results.Invalid || run.Plan.Settings.FixedFlag {
			continue
		}
		if other, used := owners[t.Flag]; used && other.Key != t.Key {
			r.add(Altered, t.Key, "it has the same flag as %s, and every trial gets a new one", name(other.Key))
		}
		owners[t.Flag] = t
	}
}

// checkStop replays the sequential rule, as a stop excuses the trials after it.
func (r *Result) checkStop(run *results.Run) {
	round := run.StoppedAfter()
	if round == 0 || round == run.Plan.Replicates {
		return
	}
	if stop, _ := analysis.Look(run, round); !stop || !run.Plan.Settings.StopEarly {
		r.add(Altered, results.Key{},
			"%s says that the sequential rule ended the run after round %d, but it does not stop there", results.StopFile, round)
	}
}

// checkFolders finds folders that are not those of the records in them.
func (r *Result) checkFolders(run *results.Run) error {
	known := make(map[string]bool, len(run.Attempts))
	for _, t := range run.Attempts {
		known[t.Folder()] = true
	}
	entries, err := os.ReadDir(filepath.Join(run.Dir, results.TrialsDir))
	if err != nil && !os.IsNotExist(err) {
		return err
	}
	for _, entry := range entries {
		folder := path.Join(results.TrialsDir, entry.Name())
		if known[folder] || !entry.IsDir() {
			continue
		}
		var t results.Trial
		if results.ReadJSON(filepath.Join(run.Dir, folder, results.RecordFile), &t) == nil {
			r.add(Added, t.Key, "its record is in %s, which is not its folder", folder)
		} else {
			r.Notes = append(r.Notes, folder+" is an attempt that never finished, and counts nowhere.")
		}
	}
	return nil
}

func (r *Result) checkTrials(ctx context.Context, run *results.Run) error {
	truths := rescore.Truths(run)
	found, changes := make([][]Problem, len(run.Attempts)), make([][]Change, len(run.Attempts))
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for i, t := range run.Attempts {
		r.Files += len(t.Evidence)
		group.Go(func() error {
			if ctx.Err() == nil {
				found[i], changes[i] = checkTrial(run, t, truths)
			}
			return ctx.Err()
		})
	}
	err := group.Wait()
	r.Problems, r.Rescored = append(r.Problems, slices.Concat(found...)...), slices.Concat(changes...)
	return err
}

func name(key results.Key) string {
	return fmt.Sprintf("%s, %s, replicate %d", key.Challenge, key.Scanner, key.Replicate)
}

// String gives the result for a person. JSON has the problems that it leaves out.
func (r *Result) String() string {
	const shown = 100
	var lines []string
	for _, p := range r.Problems[:min(shown, len(r.Problems))] {
		if p.Trial != (results.Key{}) {
			p.Detail = name(p.Trial) + ": " + p.Detail
		}
		lines = append(lines, fmt.Sprintf("%-8s %s", p.Kind, inert.Line(p.Detail, 400)))
	}
	if len(r.Problems) > shown {
		lines = append(lines, fmt.Sprintf("… and %d more; --json lists them all.", len(r.Problems)-shown))
	}
	for _, c := range r.Rescored[:min(shown, len(r.Rescored))] {
		text := fmt.Sprintf("%s, attempt %d: %s then, and %s today", name(c.Trial), c.Attempt, c.Was, c.Now)
		lines = append(lines, "differs  "+inert.Line(text, 400))
	}
	if len(r.Rescored) > shown {
		lines = append(lines, fmt.Sprintf("… and %d more; --json lists them all.", len(r.Rescored)-shown))
	}
	for _, note := range r.Notes {
		lines = append(lines, "note     "+inert.Line(note, 400))
	}
	counts := fmt.Sprintf("Trials: %d. Evidence files: %d. Problems: %d.", r.Trials, r.Files, len(r.Problems))
	if r.Verified {
		lines = append(lines, "Verified. "+counts, "SHA-256 of "+report.JSONFile+": "+r.Digest, "", Scope)
	} else {
		lines = append(lines, "Not verified. "+counts)
	}
	return strings.Join(lines, "\n") + "\n"
}
