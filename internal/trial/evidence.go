package trial

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"flagrant/internal/results"
	"flagrant/internal/scanner"
	"flagrant/internal/score"
)

// Limits on one trial's evidence. What lies past them is not stored.
const (
	maxEvidenceBytes = 16 << 30
	maxEvidenceFiles = 100_000
)

// store copies what the scanner left in its work folder into the trial's folder,
// redacted, and reads the findings from that copy.
func (t *trial) store(work string, outcome scanner.Outcome) error {
	copier := evidenceCopier{trial: t, work: work}
	err := copier.copyAll()
	slices.SortFunc(t.record.Evidence, func(a, b results.File) int { return strings.Compare(a.Path, b.Path) })
	if copier.skipped != nil {
		t.seen.Faults = append(t.seen.Faults, fault(results.PhaseScan, score.EvidenceLost, copier.skipped))
	}
	if err == nil {
		err = t.storeFindings(t.expectedReport(outcome))
	}
	if err != nil {
		return fmt.Errorf("store the evidence: %w", err)
	}
	return nil
}

// An evidenceCopier copies one work folder, within the limits.
type evidenceCopier struct {
	trial *trial
	work  string
	bytes int64
	// skipped says why a file was left out, if one was.
	skipped error
}

func (c *evidenceCopier) copyAll() error {
	// What the scanner printed is copied first, so that a flood of files cannot use up the limits before it.
	names := []string{results.StdoutFile, results.StderrFile}
	entries, err := os.ReadDir(c.work)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !slices.Contains(names[:2], entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	for _, name := range names {
		if err := filepath.WalkDir(filepath.Join(c.work, name), c.copyFile); err != nil {
			return err
		}
	}
	return nil
}

// copyFile is an fs.WalkDirFunc. Its error is a failure to write, which is not the scanner's.
func (c *evidenceCopier) copyFile(file string, entry fs.DirEntry, err error) error {
	var source *os.File
	if err == nil {
		source, err = openEvidence(file, entry)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.skipped = fmt.Errorf("some evidence could not be read: %w", err)
	}
	if source == nil {
		return nil
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	t := c.trial
	if c.bytes+info.Size() > maxEvidenceBytes || len(t.record.Evidence) == maxEvidenceFiles {
		c.skipped = fmt.Errorf("the evidence is over the limit of %d GiB or %d files; have the scanner write less",
			maxEvidenceBytes>>30, maxEvidenceFiles)
		return nil
	}
	c.bytes += info.Size()
	name := t.redactor.String(filepath.ToSlash(strings.TrimPrefix(file, c.work)))
	err = t.storeFile(path.Join(results.EvidenceDir, strings.ToValidUTF8(name, "_")), source)
	if errors.Is(err, syscall.ENAMETOOLONG) {
		// A path can fit in the work folder and not in the run's, as when a crawler mirrors a loop of links.
		c.skipped = errors.New("some evidence has a path too long to store")
		return nil
	}
	return err
}

// openEvidence opens a plain file, though the scanner left it or its folder
// unreadable. It returns nil for anything else: a link could lead to the
// corpus, or anywhere on this machine.
func openEvidence(file string, entry fs.DirEntry) (*os.File, error) {
	if entry.IsDir() {
		_ = os.Chmod(file, 0o700)
	}
	if !entry.Type().IsRegular() {
		return nil, nil
	}
	source, err := os.Open(file)
	// The mode is changed only if that is needed, as the file may be a hard link to one of the user's.
	if errors.Is(err, fs.ErrPermission) && os.Chmod(file, 0o600) == nil {
		return os.Open(file)
	}
	return source, err
}

// storeFile writes one file durably, and lists it in the record.
func (t *trial) storeFile(name string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Join(t.job.Dir, path.Dir(name)), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(t.job.Dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		// Two names were made alike, by us or by a file system that ignores case.
		return t.storeFile(name+"_", content)
	} else if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	if err := t.redactor.Copy(io.MultiWriter(file, hash), content); err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	if err == nil && size > 0 {
		err = file.Sync()
	}
	stored := results.File{Path: name, Size: size, SHA256: fmt.Sprintf("%x", hash.Sum(nil))}
	t.record.Evidence = append(t.record.Evidence, stored)
	return err
}
