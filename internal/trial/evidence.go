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

// store copies what the scanner left into the trial's folder, redacted, and
// reads its findings from that copy. incomplete says what could not be stored.
func (t *trial) store(work string, outcome scanner.Outcome) (incomplete, err error) {
	var total int64
	visit := func(file string, entry fs.DirEntry, err error) error {
		var source *os.File
		if err == nil {
			source, err = openEvidence(file, entry)
		}
		if err != nil {
			incomplete = fmt.Errorf("some evidence could not be read: %w", err)
		}
		if source == nil {
			return nil
		}
		defer source.Close()
		info, err := source.Stat()
		if err != nil {
			return err
		}
		if total+info.Size() > maxEvidenceBytes || len(t.record.Evidence) == maxEvidenceFiles {
			incomplete = fmt.Errorf("the evidence is over the limit of %d GiB or %d files; have the scanner write less", maxEvidenceBytes>>30, maxEvidenceFiles)
			return nil
		}
		total += info.Size()
		name := strings.ToValidUTF8(t.redactor.String(filepath.ToSlash(strings.TrimPrefix(file, work))), "_")
		// A crawler that mirrors a loop of links makes paths that fit only where they are.
		if err = t.storeFile(path.Join(results.EvidenceDir, name), source); errors.Is(err, syscall.ENAMETOOLONG) {
			incomplete, err = errors.New("some evidence has a path too long to store"), nil
		}
		return err
	}
	// Backward, the output comes before the files, so that a flood of those cannot crowd it out.
	entries, err := os.ReadDir(work)
	for _, entry := range slices.Backward(entries) {
		if err == nil {
			err = filepath.WalkDir(filepath.Join(work, entry.Name()), visit)
		}
	}
	slices.SortFunc(t.record.Evidence, func(a, b results.File) int { return strings.Compare(a.Path, b.Path) })
	if report := t.expectedReport(outcome); err == nil && report != "" {
		err = t.storeFindings(report)
	}
	if err != nil {
		return incomplete, fmt.Errorf("store the evidence: %w", err)
	}
	return incomplete, nil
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
	// Only then is its mode changed, as it may be a hard link to a file of the user's.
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
	t.record.Evidence = append(t.record.Evidence, results.File{Path: name, Size: size, SHA256: fmt.Sprintf("%x", hash.Sum(nil))})
	return err
}
