package trial

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"flagrant/internal/files"
	"flagrant/internal/owner"
	"flagrant/internal/results"
)

const (
	// minFreeBytes is the room below which a disk is taken to be full.
	minFreeBytes = 1 << 20
	// hoardBytes is the output past which a scanner has filled a disk itself.
	hoardBytes = 1 << 30
)

// A workFolder holds all that a scanner produces, until it is stored.
type workFolder struct {
	dir string
	// stdout and stderr stay open, so that they can be read whatever the scanner does to their names.
	stdout, stderr *os.File
}

func (t *trial) newWorkFolder() (*workFolder, error) {
	dir, err := t.runner.Owner.TempDir()
	if err != nil {
		return nil, err
	}
	w := &workFolder{dir: dir}
	var err1, err2 error
	w.stdout, err1 = os.Create(filepath.Join(dir, results.StdoutFile))
	w.stderr, err2 = os.Create(filepath.Join(dir, results.StderrFile))
	t.stopRun = w.checkRoom()
	if err := cmp.Or(t.stopRun, err1, err2, os.Mkdir(w.out(), 0o755)); err != nil {
		w.remove()
		return nil, err
	}
	t.redactor = t.redactor.Path(w.out(), "{out}")
	return w, nil
}

// out is the scanner's {out}.
func (w *workFolder) out() string { return filepath.Join(w.dir, results.OutDir) }

// checkRoom fails if the scanner's writes would. The folder itself may be gone.
func (w *workFolder) checkRoom() error {
	parent := filepath.Dir(w.dir)
	if free, err := files.FreeBytes(parent); err == nil && free < minFreeBytes {
		return fmt.Errorf("the disk that holds the scanner's output, at %s, is full; "+
			"make room, or set FLAGRANT_CACHE to a folder on another", parent)
	}
	return nil
}

// checkRoomAfterScan notes a full disk, on which the scanner's output may have been lost.
func (t *trial) checkRoomAfterScan(w *workFolder) {
	full := w.checkRoom()
	if full == nil {
		return
	}
	if w.bytesOnDisk() >= hoardBytes {
		t.observe(fault(results.PhaseScan, results.OutputUnusable, errors.New("its output filled the disk")))
		return
	}
	t.observe(fault(results.PhaseScan, results.EvidenceLost, full))
	t.stopRun = full
}

func (w *workFolder) bytesOnDisk() (total int64) {
	_ = filepath.WalkDir(w.dir, func(path string, _ fs.DirEntry, _ error) error {
		var stat unix.Stat_t
		if unix.Lstat(path, &stat) == nil {
			total += stat.Blocks * 512
		}
		return nil
	})
	return total
}

// remove need not succeed, as the owner's whole folder goes at exit.
func (w *workFolder) remove() {
	w.stdout.Close()
	w.stderr.Close()
	_ = owner.RemoveAll(w.dir)
}
