package results

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"unique"

	"golang.org/x/sync/errgroup"
)

// ErrOtherFolder marks a folder whose plan.json is another program's.
var ErrOtherFolder = errors.New("name another folder")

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
	case run.Plan.Format < 1 || run.Plan.MethodVersion == "":
		return nil, fmt.Errorf("%s is not a run folder, as its %s is not Flagrant's: %w", dir, PlanFile, ErrOtherFolder)
	case run.Plan.Format != Format:
		return nil, fmt.Errorf("%s has format %d and this Flagrant reads format %d: upgrade Flagrant",
			dir, run.Plan.Format, Format)
	}
	if err := readOptional(filepath.Join(dir, StopFile), &run.Stop); err != nil {
		return nil, err
	}
	if run.Journal, err = LoadJournal(dir); err != nil {
		return nil, err
	}
	run.Attempts, err = loadAttempts(filepath.Join(dir, TrialsDir))
	return run, err
}

func loadAttempts(dir string) ([]Trial, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	attempts := make([]Trial, len(entries))
	// A text is shared only for as long as one of its handles lives.
	handles := new(sync.Map)
	var group errgroup.Group
	group.SetLimit(2 * runtime.NumCPU())
	for i, entry := range entries {
		if entry.IsDir() {
			group.Go(func() error {
				err := loadAttempt(filepath.Join(dir, entry.Name()), &attempts[i])
				shareTexts(&attempts[i], handles)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	attempts = slices.DeleteFunc(attempts, func(t Trial) bool { return t.Status == "" })
	SortAttempts(attempts)
	return attempts, nil
}

func loadAttempt(dir string, t *Trial) error {
	if err := readOptional(filepath.Join(dir, RecordFile), t); err != nil {
		return err
	}
	return readOptional(filepath.Join(dir, GradeFile), &t.Grade)
}

// shareTexts shrinks a record's findings, which are most of a large run's memory. It drops the spare
// capacity that decoding leaves, and shares the texts that replicates repeat. A location does not
// repeat, as it holds its trial's port.
func shareTexts(t *Trial, handles *sync.Map) {
	t.Findings = slices.Clone(t.Findings)
	for i := range t.Findings {
		f := &t.Findings[i]
		for _, text := range []*string{&f.Title, &f.Class, &f.CWE, &f.Severity, &f.Summary} {
			if *text != "" {
				handle := unique.Make(*text)
				handles.LoadOrStore(handle, nil)
				*text = handle.Value()
			}
		}
	}
}
