package verify

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"flagrant/internal/analysis"
	"flagrant/internal/report"
	"flagrant/internal/results"
)

// checkReports computes the derived files again. Of those that an earlier version of
// the reports wrote, only the figures in results.json can be checked.
func (r *Result) checkReports(run *results.Run) error {
	summary, err := analysis.Summarize(run)
	if err != nil {
		return err
	}
	sameVersion := true
	for _, view := range report.Views() {
		stored, err := os.ReadFile(filepath.Join(run.Dir, view.File))
		switch absent := errors.Is(err, fs.ErrNotExist); {
		case absent && view.File == report.JSONFile:
			r.reportProblem(Missing, results.Key{}, "there is no %s to check; flagrant report writes it", view.File)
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
			sameVersion = r.checkFigures(stored, summary) == report.Version
		case sameVersion:
			r.reportProblem(Altered, results.Key{}, "%s is not what the records give", view.File)
		default:
			const why = " is not checked, as another version of Flagrant wrote it; flagrant report rewrites it."
			r.Notes = append(r.Notes, view.File+why)
		}
	}
	return nil
}

func (r *Result) reportProblem(kind string, trial results.Key, format string, args ...any) {
	r.add(kind, trial, format, args...)
}

// A resultsFile is a results.json of any version. Its trials are matched by their
// keys, and not by their places.
type resultsFile struct {
	Version int        `json:"report_version"`
	Trials  []trialRow `json:"trials"`
	// Rest holds every other field.
	Rest jsontext.Value `json:",embed"`
}

type trialRow struct {
	results.Key
	Rest jsontext.Value `json:",embed"`
}

// checkFigures names where a results.json differs from a summary, and returns the
// version of the reports that it was held to.
func (r *Result) checkFigures(storedJSON []byte, summary *analysis.Summary) int {
	var stored, fresh resultsFile
	freshJSON, err := jsonv1.Marshal(summary)
	if err := errors.Join(err, json.Unmarshal(storedJSON, &stored), json.Unmarshal(freshJSON, &fresh)); err != nil {
		r.reportProblem(Altered, results.Key{}, "%s cannot be read: %v", report.JSONFile, err)
		return report.Version
	}
	// A version that never existed must not excuse the reports from being checked.
	if stored.Version < 1 || stored.Version > report.Version {
		const text = "%s has report_version %d, which this Flagrant does not know; if a later one wrote it, upgrade"
		r.reportProblem(Altered, results.Key{}, text, report.JSONFile, stored.Version)
		stored.Version = report.Version
	}
	compare := func(trial results.Key, rules tolerance, was, now jsontext.Value) {
		for _, d := range rules.differences(was, now) {
			r.reportProblem(Altered, trial, "%s", d)
		}
	}

	unmatched := map[results.Key]jsontext.Value{}
	for _, row := range stored.Trials {
		if _, twice := unmatched[row.Key]; twice {
			r.reportProblem(Missing, row.Key, "it is in %s twice, with one record", report.JSONFile)
		}
		unmatched[row.Key] = row.Rest
	}
	trialRules := toleranceFor(reflect.TypeFor[analysis.Trial](), stored.Version)
	for _, row := range fresh.Trials {
		if was, found := unmatched[row.Key]; found {
			compare(row.Key, trialRules, was, row.Rest)
		} else {
			r.reportProblem(Added, row.Key, "it has a record, but is not in %s", report.JSONFile)
		}
		delete(unmatched, row.Key)
	}
	for _, row := range stored.Trials {
		if _, left := unmatched[row.Key]; left {
			r.reportProblem(Missing, row.Key, "it is in %s, without a record of its own", report.JSONFile)
		}
	}
	compare(results.Key{}, toleranceFor(reflect.TypeFor[analysis.Summary](), stored.Version), stored.Rest, fresh.Rest)
	return stored.Version
}
