package results

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"

	"github.com/gofrs/flock"
)

// DefaultDir holds the runs that are given no folder of their own.
const DefaultDir = "benchmark-results"

// The files of a run folder, and of a trial's folder within it.
const (
	PlanFile  = "plan.json"
	StopFile  = "stop.json"
	TrialsDir = "trials"
	lockFile  = ".lock"

	RecordFile   = "trial.json"
	FindingsFile = "findings.json"
	GradeFile    = "grade.json"
	EvidenceDir  = "evidence"
)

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

// IsRunFolder reports whether a folder is a run, or the one that holds runs by default.
// They land inside a challenge's folder when that is where Flagrant is started.
func IsRunFolder(dir string) bool {
	if filepath.Base(dir) == DefaultDir {
		return true
	}
	has := func(name string) bool {
		info, err := os.Stat(filepath.Join(dir, name))
		return err == nil && !info.IsDir()
	}
	if !has(PlanFile) {
		return false
	}
	// A run that was copied may have lost its lock file. An application may have a plan and trials of its own.
	trials, _ := fs.Glob(os.DirFS(dir), path.Join(TrialsDir, "*_r[0-9]*_a[0-9]*_*"))
	return has(lockFile) || has(JournalFile) || len(trials) > 0
}

// Lock makes this process the only writer of a run folder, which must exist,
// until unlock is called or the process dies.
func Lock(dir string) (unlock func(), err error) {
	lock := flock.New(filepath.Join(dir, lockFile))
	held, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock run folder %s: %w", dir, err)
	}
	if !held {
		return nil, fmt.Errorf("another Flagrant is writing %s: wait for it, or choose another folder", dir)
	}
	return func() { _ = lock.Unlock() }, nil
}
