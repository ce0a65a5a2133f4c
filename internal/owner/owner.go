// Package owner says which Flagrant process owns a thing, and whether that
// process still lives. The proof of life is a file lock, which the system
// releases however the process ends.
package owner

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/gofrs/flock"

	"flagrant/internal/cachedir"
)

const lockFile = "lock"

// An Owner is this process, with a private folder for its temporary files.
type Owner struct {
	dir  string
	lock *flock.Flock
}

// Claim makes the folder and locks it until Release or death.
func Claim() (*Owner, error) {
	parent, err := parentDir()
	if err != nil {
		return nil, err
	}
	// Sweep removes a folder that is not locked, unless its name starts with a dot.
	// So the folder has a dot until its lock is held.
	draft, err := os.MkdirTemp(parent, ".")
	if err != nil {
		return nil, err
	}
	name := strings.TrimPrefix(filepath.Base(draft), ".")
	o := &Owner{dir: filepath.Join(parent, name), lock: flock.New(filepath.Join(draft, lockFile))}
	if err := o.lock.Lock(); err != nil {
		return nil, fmt.Errorf("lock %s: %w; set FLAGRANT_CACHE to a folder on a local disk", draft, err)
	}
	return o, os.Rename(draft, o.dir)
}

// parentDir differs for each host: hosts may share a home folder, but not see each other's locks.
func parentDir() (string, error) {
	host, _ := os.Hostname()
	return cachedir.Path("processes", host)
}

// TempDir makes a folder that goes when the owner does.
func (o *Owner) TempDir() (string, error) { return os.MkdirTemp(o.dir, "") }

// Release removes the owner's folder.
func (o *Owner) Release() error { return errors.Join(RemoveAll(o.dir), o.lock.Unlock()) }

// Label identifies the owner to other processes.
func (o *Owner) Label() string { return fmt.Sprintf("%s|%d|%s", processSpace(), os.Getpid(), o.dir) }

// processSpace names where process ids mean what they mean here.
func processSpace() string {
	host, _ := os.Hostname()
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return host + " " + namespace
}

// State says what is known of a label's owner. One that cannot be seen from
// here, such as another user's or another container's, is neither.
func State(label string) (running, dead bool) {
	parts := strings.SplitN(label, "|", 3)
	if len(parts) != 3 {
		return false, false
	}
	space, dir := parts[0], parts[2]
	free, err := unlocked(dir)
	if !errors.Is(err, fs.ErrNotExist) {
		return err == nil && !free, free
	}
	// The folder is gone or out of sight, so only the process id can tell.
	pid, _ := strconv.Atoi(parts[1])
	return false, space == processSpace() && pid > 0 && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}

func unlocked(dir string) (bool, error) {
	lock := flock.New(filepath.Join(dir, lockFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	return lock.TryRLock()
}

// Sweep ends the marked processes of owners that died, and removes their folders.
func Sweep() error {
	parent, err := parentDir()
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(parent)
	for _, entry := range entries {
		dir := filepath.Join(parent, entry.Name())
		if free, _ := unlocked(dir); !free || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		// The folder holds the mark, so it stays for as long as the processes do.
		failure := endMarked(dir)
		if failure == nil {
			failure = RemoveAll(dir)
		}
		err = errors.Join(err, failure)
	}
	return err
}

// RemoveAll removes a folder, even if a scanner made parts of it read-only.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
