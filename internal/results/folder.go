package results

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"

	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"
)

// DefaultDir holds the runs that are given no folder of their own.
const DefaultDir = "benchmark-results"

// The files of a run folder, and of a trial's folder within it.
const (
	PlanFile  = "plan.json"
	StopFile  = "stop.json"
	TrialsDir = "trials"

	RecordFile   = "trial.json"
	FindingsFile = "findings.json"
	GradeFile    = "grade.json"
	EvidenceDir  = "evidence"
)

// A Run is a run folder, loaded.
type Run struct {
	Dir  string
	Plan Plan
	// Attempts holds every record, ordered by key and attempt.
	Attempts []Trial
	// Stop is nil unless the run ended before its plan did.
	Stop *Stop
}

// A Stop says why a run ended before its plan did.
type Stop struct {
	Reason string `json:"reason"`
	// Round is set when the sequential rule ended the run after that round,
	// which makes the run whole, not partial.
	Round int `json:"round,omitempty"`
}

// Trials returns the attempt that counts for each trial: its last.
func (r *Run) Trials() []Trial {
	trials := make([]Trial, 0, len(r.Attempts))
	for i, t := range r.Attempts {
		if i+1 == len(r.Attempts) || r.Attempts[i+1].Key != t.Key {
			trials = append(trials, t)
		}
	}
	return trials
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_.-]+`)

// Folder returns the trial's folder within its run, with forward slashes. The
// hash keeps names apart that differ only in case or in unsafe characters.
func (t Trial) Folder() string {
	readable := unsafeInName.ReplaceAllString(fmt.Sprintf("%.60s_%.40s", t.Challenge, t.Scanner), "-")
	hash := sha256.Sum256([]byte(t.Challenge + "\x00" + t.Scanner))
	return path.Join(TrialsDir, fmt.Sprintf("%s_r%d_a%d_%x", readable, t.Replicate, t.Attempt, hash[:4]))
}

// TrialDir returns the path of the trial's folder.
func (r *Run) TrialDir(t Trial) string {
	return filepath.Join(r.Dir, filepath.FromSlash(t.Folder()))
}

// Load reads a run folder. A trial's folder without a record is an attempt
// that never finished, and is passed over.
func Load(dir string) (*Run, error) {
	run := &Run{Dir: dir}
	err := ReadJSON(filepath.Join(dir, PlanFile), &run.Plan)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s is not a run folder: name the folder that holds %s (%w)", dir, PlanFile, fs.ErrNotExist)
	case err != nil:
		return nil, err
	case run.Plan.Format != Format:
		return nil, fmt.Errorf("%s has format %d and this Flagrant reads format %d: upgrade Flagrant", dir, run.Plan.Format, Format)
	}
	if err := readOptional(filepath.Join(dir, StopFile), &run.Stop); err != nil {
		return nil, err
	}
	run.Attempts, err = loadAttempts(dir)
	return run, err
}

// manyFindings is the number in a run past which memory matters more than time.
const manyFindings = 200_000

func loadAttempts(dir string) ([]Trial, error) {
	entries, err := os.ReadDir(filepath.Join(dir, TrialsDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	attempts := make([]Trial, len(entries))
	shared := &texts{known: map[string]string{}}
	var group errgroup.Group
	group.SetLimit(2 * runtime.NumCPU())
	for i, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		group.Go(func() error {
			folder := filepath.Join(dir, TrialsDir, entry.Name())
			if err := readOptional(filepath.Join(folder, RecordFile), &attempts[i]); err != nil {
				return err
			}
			attempts[i].Findings = shared.compact(attempts[i].Findings)
			return readOptional(filepath.Join(folder, GradeFile), &attempts[i].Grade)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if shared.outlines > manyFindings {
		// The records stay until the process ends, and by default the heap may grow to twice their size.
		debug.SetGCPercent(30)
	}
	attempts = slices.DeleteFunc(attempts, func(t Trial) bool { return t.Status == "" })
	SortAttempts(attempts)
	return attempts, nil
}

// SortAttempts puts records in the order that Run.Attempts promises.
func SortAttempts(attempts []Trial) {
	slices.SortFunc(attempts, func(a, b Trial) int {
		return cmp.Or(cmp.Compare(a.Challenge, b.Challenge), cmp.Compare(a.Scanner, b.Scanner),
			cmp.Compare(a.Replicate, b.Replicate), cmp.Compare(a.Attempt, b.Attempt))
	})
}

// Lock makes this process the only writer of a run folder, which must exist,
// until unlock is called or the process dies.
func Lock(dir string) (unlock func(), err error) {
	lock := flock.New(filepath.Join(dir, ".lock"))
	held, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock run folder %s: %w", dir, err)
	}
	if !held {
		return nil, fmt.Errorf("another Flagrant is writing %s: wait for it, or choose another folder", dir)
	}
	return func() { _ = lock.Unlock() }, nil
}

// WriteJSON replaces a file atomically and durably, making its folder if needed.
func WriteJSON(file string, value any) error {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return fmt.Errorf("encode %s: %w", file, err)
	}
	return WriteFile(file, data.Bytes())
}

// WriteFile replaces a file atomically and durably, making its folder if needed.
func WriteFile(file string, data []byte) error {
	dir := filepath.Dir(file)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(file, data, 0o644, renameio.WithTempDir(dir))
}

// ReadJSON reads a file that WriteJSON wrote.
func ReadJSON(file string, value any) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if err := jsonv1.Unmarshal(data, value); err != nil {
		return fmt.Errorf("%s is damaged; restore it from a copy of the run: %w", file, err)
	}
	return nil
}

func readOptional(file string, value any) error {
	if err := ReadJSON(file, value); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
