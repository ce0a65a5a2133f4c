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
)

// Limits on one trial's evidence. What lies past them is not stored.
const (
	maxEvidenceBytes = 16 << 30
	maxEvidenceFiles = 100_000
)

// store copies what the scanner left in its work folder into the trial's folder,
// redacted, and reads the findings from that copy.
func (t *trial) store(work *workFolder, outcome scanner.Outcome) error {
	copier := evidenceCopier{trial: t, work: work}
	err := copier.copyAll()
	if copier.skipped != nil {
		t.observe(fault(results.PhaseScan, results.OutputUnusable, copier.skipped))
	}
	slices.SortFunc(t.record.Evidence, func(a, b results.File) int { return strings.Compare(a.Path, b.Path) })
	if err == nil {
		// The stored files' names are redacted, so the pattern must be too. In a glob, a bracket is special.
		report := t.redactor.String(t.expectedReport(outcome))
		t.record.Report = strings.ReplaceAll(report, "[redacted]", `\[redacted]`)
		err = t.storeFindings()
	}
	if err != nil {
		return fmt.Errorf("store the evidence: %w", err)
	}
	return nil
}

// An evidenceCopier copies one work folder, within the limits. Its errors are
// failures to write. What the scanner left in a form that cannot be stored is skipped.
type evidenceCopier struct {
	trial *trial
	work  *workFolder
	bytes int64
	// skipped says why a file was left out, if one was.
	skipped error
}

func (c *evidenceCopier) copyAll() error {
	// What the scanner printed is copied first, so that a flood of files cannot use up the limits before it.
	stdout, stderr := c.work.stdout, c.work.stderr
	if err := errors.Join(c.copy(stdout), c.copy(stderr)); err != nil {
		return err
	}
	return filepath.WalkDir(c.work.dir, func(name string, entry fs.DirEntry, err error) error {
		if name == stdout.Name() || name == stderr.Name() {
			return nil
		}
		var source *os.File
		if err == nil {
			source, err = openEvidence(name, entry)
		}
		if err != nil {
			c.skipped = fmt.Errorf("some evidence could not be read: %w", err)
		}
		if source == nil {
			return nil
		}
		defer source.Close()
		return c.copy(source)
	})
}

func (c *evidenceCopier) copy(source *os.File) error {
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
	name := t.redactor.String(filepath.ToSlash(strings.TrimPrefix(source.Name(), c.work.dir)))
	name = path.Join(results.EvidenceDir, strings.ToValidUTF8(name, "_"))
	err = t.storeFile(name, io.NewSectionReader(source, 0, info.Size()))
	// A name can fit in the work folder and not in the run's: it may be longer there, or be taken by a file of ours.
	errno, _ := errors.AsType[syscall.Errno](err)
	if slices.Contains([]syscall.Errno{syscall.ENAMETOOLONG, syscall.ENOTDIR, syscall.EINVAL, syscall.EILSEQ}, errno) {
		c.skipped = fmt.Errorf("some evidence has a path that cannot be stored: %w", errno)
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
