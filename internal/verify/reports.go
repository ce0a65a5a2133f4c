package verify

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"

	"flagrant/internal/report"
	"flagrant/internal/results"
)

// checkReports computes the derived files again. Those that another version of
// the reports wrote can only be checked for the figures that both versions have.
func (r *Result) checkReports(run *results.Run) error {
	summary, err := report.Summarize(run)
	if err != nil {
		return err
	}
	sameVersion := true
	for _, view := range report.Views() {
		stored, err := os.ReadFile(filepath.Join(run.Dir, view.File))
		switch absent := errors.Is(err, fs.ErrNotExist); {
		case absent && view.File == report.JSONFile:
			r.Problems = append(r.Problems, problem(Missing, results.Key{}, "there is no %s to check; flagrant report writes it", view.File))
			continue
		case absent:
			continue
		case err != nil:
			return err
		}
		digest, fresh := sha256.Sum256(stored), sha256.New()
		if err := view.Render(fresh, summary); err != nil {
			return err
		}
		if view.File == report.JSONFile {
			r.Digest = fmt.Sprintf("%x", digest)
		}
		switch {
		case bytes.Equal(digest[:], fresh.Sum(nil)):
		case view.File == report.JSONFile:
			sameVersion = r.checkFigures(stored, summary)
		case sameVersion:
			r.Problems = append(r.Problems, problem(Altered, results.Key{}, "%s is not what the records give", view.File))
		default:
			r.Notes = append(r.Notes, view.File+" is not checked, as another version of Flagrant wrote it; flagrant report rewrites it.")
		}
	}
	return nil
}

// checkFigures names where a results.json differs from a summary. Both are read as
// trees, so that fields of any version are compared.
func (r *Result) checkFigures(storedJSON []byte, summary *report.Summary) (sameVersion bool) {
	var stored, fresh map[string]any
	freshJSON, err := json.Marshal(summary)
	if err := errors.Join(err, json.Unmarshal(storedJSON, &stored), json.Unmarshal(freshJSON, &fresh)); err != nil {
		r.Problems = append(r.Problems, problem(Altered, results.Key{}, "%s cannot be read: %v", report.JSONFile, err))
		return true
	}
	// A version that never existed must not excuse the reports from being checked.
	version, _ := stored["report_version"].(float64)
	if sameVersion = !(version >= 1 && version < report.Version); sameVersion && version != report.Version {
		r.Problems = append(r.Problems, problem(Altered, results.Key{}, "%s has report_version %v, which this Flagrant does not know; if a later one wrote it, upgrade", report.JSONFile, version))
	}
	compare := func(trial results.Key, path string, was, now any) {
		for _, d := range differences(path, was, now, sameVersion) {
			r.Problems = append(r.Problems, problem(Altered, trial, "%s", d))
		}
	}
	was := byKey(stored["trials"])
	for _, row := range rows(fresh["trials"]) {
		if key := keyOf(row); was[key] == nil {
			r.Problems = append(r.Problems, problem(Added, key, "it has a record, but is not in %s", report.JSONFile))
		} else {
			compare(key, "", was[key], row)
		}
	}
	now := byKey(fresh["trials"])
	for _, row := range rows(stored["trials"]) {
		key := keyOf(row)
		if now[key] == nil {
			r.Problems = append(r.Problems, problem(Missing, key, "it is in %s, without a record of its own", report.JSONFile))
		}
		delete(now, key)
	}
	for _, tree := range []map[string]any{stored, fresh} {
		delete(tree, "trials")
		delete(tree, "report_version")
	}
	compare(results.Key{}, "", stored, fresh)
	return sameVersion
}

func rows(tree any) []any {
	list, _ := tree.([]any)
	return list
}

func keyOf(row any) results.Key {
	fields, _ := row.(map[string]any)
	challenge, _ := fields["challenge"].(string)
	scanner, _ := fields["scanner"].(string)
	replicate, _ := fields["replicate"].(float64)
	return results.Key{Challenge: challenge, Scanner: scanner, Replicate: int(replicate)}
}

func byKey(tree any) map[results.Key]any {
	index := map[results.Key]any{}
	for _, row := range rows(tree) {
		index[keyOf(row)] = row
	}
	return index
}

// differences returns the first few places at which two trees differ. Unless
// strict, it passes over fields that the stored tree lacks.
func differences(path string, stored, fresh any, strict bool) []string {
	const enough = 5
	var found []string
	switch now := fresh.(type) {
	case map[string]any:
		if was, ok := stored.(map[string]any); ok {
			keys := maps.Clone(was)
			if strict {
				maps.Copy(keys, now)
			}
			for _, key := range slices.Sorted(maps.Keys(keys)) {
				found = append(found, differences(path+"."+key, was[key], now[key], strict)...)
			}
			return found[:min(enough, len(found))]
		}
	case []any:
		if was, ok := stored.([]any); ok && len(was) == len(now) {
			for i := range now {
				found = append(found, differences(fmt.Sprintf("%s[%d]", path, i), was[i], now[i], strict)...)
			}
			return found[:min(enough, len(found))]
		}
	case float64:
		// Processors round differently in the last place.
		if was, ok := stored.(float64); ok && math.Abs(was-now) <= 1e-9*max(1, math.Abs(now)) {
			return nil
		}
	default:
		if stored == fresh {
			return nil
		}
	}
	was, _ := json.Marshal(stored)
	now, _ := json.Marshal(fresh)
	return []string{fmt.Sprintf("%s has %s = %.70s, but the records give %.70s", report.JSONFile, path, was, now)}
}
