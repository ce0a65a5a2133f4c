// Package rescore brings a run of an earlier method to today's, from its stored
// evidence, so that it can be compared with new runs and resumed.
package rescore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"flagrant/internal/analysis"
	"flagrant/internal/results"
	"flagrant/internal/scanner"
	"flagrant/internal/score"
	"flagrant/internal/trial"
)

// EarlierDir holds, under the name of their method, the files that rescoring replaced.
const EarlierDir = "earlier"

// Run rescores a locked run. The plan is written last, so one that is interrupted
// is finished by running it again. The caller then loads the run anew and rewrites its reports.
func Run(ctx context.Context, run *results.Run, reports []string) error {
	if run.Plan.MethodVersion == results.MethodVersion {
		return nil
	}
	if !slices.Contains(results.EarlierMethods, run.Plan.MethodVersion) {
		return fmt.Errorf("%s has the method %q, which this Flagrant does not know; upgrade it", run.Dir, run.Plan.MethodVersion)
	}
	r := rescoring{run: run, truths: Truths(run), earlier: filepath.Join(run.Dir, EarlierDir, run.Plan.MethodVersion)}
	for _, name := range append([]string{results.PlanFile, results.StopFile}, reports...) {
		if err := r.keep(name); err != nil {
			return err
		}
	}
	rescored := &results.Run{Dir: run.Dir, Plan: run.Plan}
	rescored.Plan.RescoredFrom, rescored.Plan.MethodVersion = run.Plan.MethodVersion, results.MethodVersion
	counted := map[results.Key]bool{}
	for _, record := range run.Attempts {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		// An earlier attempt at this trial counts now, so this one was a second chance.
		if counted[record.Key] {
			if err := r.setAside(record); err != nil {
				return err
			}
			continue
		}
		record, err := r.attempt(record)
		if err != nil {
			return fmt.Errorf("rescore %s: %w", run.TrialDir(record), err)
		}
		counted[record.Key] = record.Status != results.Invalid
		rescored.Attempts = append(rescored.Attempts, record)
	}
	// A stop by the sequential rule stands only if the rule still stops there.
	if round := run.StoppedAfter(); round > 0 {
		if stops, _ := analysis.Look(rescored, round); !stops {
			stop := results.Stop{Reason: "the sequential rule stopped it, and does not under today's method"}
			if err := results.WriteJSON(filepath.Join(run.Dir, results.StopFile), stop); err != nil {
				return err
			}
		}
	}
	return results.WriteJSON(filepath.Join(run.Dir, results.PlanFile), rescored.Plan)
}

type rescoring struct {
	run    *results.Run
	truths map[string]results.Truth
	// earlier is the folder for the files that are replaced.
	earlier string
}

// keep copies a file of the run, if there is one, to the earlier files, unless it is there already.
func (r rescoring) keep(name string) error {
	kept := filepath.Join(r.earlier, name)
	if _, err := os.Stat(kept); err == nil {
		return nil
	}
	data, err := os.ReadFile(filepath.Join(r.run.Dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return results.WriteFile(kept, data)
}

func (r rescoring) setAside(record results.Trial) error {
	kept := filepath.Join(r.earlier, record.Folder())
	if err := os.MkdirAll(filepath.Dir(kept), 0o755); err != nil {
		return err
	}
	return os.Rename(r.run.TrialDir(record), kept)
}

// attempt replaces one attempt's findings, usage and record.
func (r rescoring) attempt(record results.Trial) (results.Trial, error) {
	for _, name := range []string{results.RecordFile, results.FindingsFile} {
		if err := r.keep(path.Join(record.Folder(), name)); err != nil {
			return record, err
		}
	}
	dir := r.run.TrialDir(record)
	challenge, _ := r.run.Plan.Stamps(record.Key)
	if err := trial.ReadFindingsAgain(dir, &record, score.StoredKind(challenge)); err != nil {
		return record, err
	}
	out := path.Join(results.EvidenceDir, results.OutDir)
	if slices.ContainsFunc(record.Evidence, func(f results.File) bool { return f.Path == out+"/usage.json" }) {
		// What cannot be read of it is not measured, as it would be in a new run.
		usage, _ := scanner.ReadUsage(filepath.Join(dir, out))
		usage.InputTokens = cmp.Or(usage.InputTokens, record.Usage.InputTokens)
		usage.OutputTokens = cmp.Or(usage.OutputTokens, record.Usage.OutputTokens)
		if cost := record.Usage.CostUSD; usage.CostUSD == nil && cost != nil && *cost > 0 {
			usage.CostUSD = cost
		}
		usage.Models = record.Usage.Models
		record.Usage = usage
	}
	record, err := Record(r.run, record, r.truths)
	if err != nil {
		return record, err
	}
	if record.Scanned() {
		entry := results.JournalEntry{Key: record.Key, Attempt: record.Attempt, Event: results.ScanRecorded}
		if err := results.AppendJournal(r.run.Dir, entry); err != nil {
			return record, err
		}
	}
	// A grade has a file of its own.
	stored := record
	stored.Grade = nil
	return record, results.WriteJSON(filepath.Join(dir, results.RecordFile), stored)
}
