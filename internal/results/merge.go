package results

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"flagrant/internal/files"
)

// conflictsDir is for a file that two shards hold with different contents. The
// first keeps its place, and the later one goes here, in a folder named by its digest.
const conflictsDir = "shards"

// CheckMerge refuses runs that are not separate parts of one plan, and an
// output folder that is in use.
func CheckMerge(out string, runs []*Run) error {
	if entries, _ := os.ReadDir(out); len(entries) > 0 {
		return fmt.Errorf("%s is not empty: name a new folder for the merged run", out)
	}
	owners, shards := map[Key]*Run{}, map[Shard]*Run{}
	for _, run := range runs {
		if files.Inside(realPath(run.Dir), realPath(out)) {
			return fmt.Errorf("%s is inside the run %s: name a folder outside it", out, run.Dir)
		}
		if err := checkSamePlan(runs[0], run); err != nil {
			return err
		}
		if shard := run.Plan.Shard; shard.Count > 0 && shards[shard] != nil {
			return fmt.Errorf("%s and %s overlap, as both are shard %d/%d: name only one of them",
				shards[shard].Dir, run.Dir, shard.Index, shard.Count)
		}
		shards[run.Plan.Shard] = run
		for _, t := range run.Trials() {
			if other := owners[t.Key]; other != nil {
				return fmt.Errorf("%s and %s overlap, as both hold replicate %d of %s on %s: name only one of them",
					other.Dir, run.Dir, t.Replicate, t.Scanner, t.Challenge)
			}
			owners[t.Key] = run
		}
	}
	return nil
}

// checkSamePlan refuses two runs whose plans differ in more than their shard.
func checkSamePlan(first, other *Run) error {
	found := Merging.Differences(first.Plan, other.Plan)
	if a, b := first.Plan.Shard.Count, other.Plan.Shard.Count; a > 0 && b > 0 && a != b {
		found = append(found, change("the number of shards", a, b))
	}
	if len(found) > 0 {
		return fmt.Errorf("%s and %s are not shards of one plan; run them with the same options but for --shard:\n  %s",
			first.Dir, other.Dir, strings.Join(found, "\n  "))
	}
	return nil
}

// realPath returns a path as files.Inside needs it: absolute, with its links followed.
func realPath(name string) string {
	absolute, _ := filepath.Abs(name) // It fails only without a working folder, and then so does the merge.
	return files.RealPath(absolute)
}

// Merge copies runs that passed CheckMerge into one whose plan is the whole, so
// an absent shard leaves it partial. It passes over the derived files that are
// named, and attempts that never finished. The folder appears whole or not at all.
func Merge(out string, runs []*Run, derived []string) error {
	out = filepath.Clean(out)
	if err := os.MkdirAll(filepath.Dir(out), 0o755); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(out), ".merge-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err := mergeRecords(draft, runs); err != nil {
		return err
	}
	skip := append([]string{PlanFile, JournalFile, StopFile, ReviewFile, lockFile}, derived...)
	for _, run := range runs {
		if err := copyRun(draft, run, skip); err != nil {
			return fmt.Errorf("merge %s: %w", run.Dir, err)
		}
	}
	if err := os.Chmod(draft, 0o755); err != nil {
		return err
	}
	if info, err := os.Lstat(out); err == nil && info.IsDir() {
		_ = os.Remove(out) // It is empty, or else the rename says what is wrong.
	}
	return os.Rename(draft, out)
}

// mergeRecords writes the files that the shards have in common.
func mergeRecords(dir string, runs []*Run) error {
	plan := runs[0].Plan
	plan.Shard = Shard{}
	var review Review
	var reasons []string
	var journal []byte
	for _, run := range runs {
		if run.Plan.Created.Before(plan.Created) {
			plan.Created = run.Plan.Created
		}
		plan.RescoredFrom = cmp.Or(plan.RescoredFrom, run.Plan.RescoredFrom)
		if run.Stop != nil && !slices.Contains(reasons, run.Stop.Reason) {
			reasons = append(reasons, run.Stop.Reason)
		}
		entries, err := os.ReadFile(filepath.Join(run.Dir, JournalFile))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		journal = append(journal, entries...)
		own, err := LoadReview(run.Dir)
		if err != nil {
			return err
		}
		review.Confirmed = append(review.Confirmed, own.Confirmed...)
		review.Rejected = append(review.Rejected, own.Rejected...)
	}
	if err := review.tidy(); err != nil {
		return fmt.Errorf("the shards' %s files disagree: %w", ReviewFile, err)
	}
	err := WriteJSON(filepath.Join(dir, PlanFile), plan)
	if len(journal) > 0 {
		err = errors.Join(err, WriteFile(filepath.Join(dir, JournalFile), journal))
	}
	if len(review.Confirmed)+len(review.Rejected) > 0 {
		err = errors.Join(err, WriteJSON(filepath.Join(dir, ReviewFile), review))
	}
	if len(reasons) > 0 {
		stop := Stop{Reason: strings.Join(reasons, "; ")}
		if len(runs) == 1 {
			stop = *runs[0].Stop
		}
		err = errors.Join(err, WriteJSON(filepath.Join(dir, StopFile), stop))
	}
	return err
}

// copyRun copies a run's files into dir, except those in skip and the attempts that never finished.
func copyRun(dir string, run *Run, skip []string) error {
	finished := make(map[string]bool, len(run.Attempts))
	for _, t := range run.Attempts {
		finished[t.Folder()] = true
	}
	source := os.DirFS(run.Dir)
	return fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		target := filepath.Join(dir, name)
		switch {
		case err != nil || slices.Contains(skip, name):
			return err
		case entry.IsDir() && path.Dir(name) == TrialsDir && !finished[name]:
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(target, 0o755)
		case !entry.Type().IsRegular():
			return fmt.Errorf("%s is a link or a special file, which no run holds: remove it", name)
		}
		if earlier, err := os.ReadFile(target); err == nil {
			data, err := fs.ReadFile(source, name)
			if err != nil || bytes.Equal(data, earlier) {
				return err
			}
			return WriteFile(filepath.Join(dir, conflictsDir, fmt.Sprintf("%.6x", sha256.Sum256(data)), name), data)
		}
		return files.Copy(filepath.Join(run.Dir, name), target)
	})
}
