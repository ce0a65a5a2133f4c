package cluster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"flagrant/internal/inert"
	"flagrant/internal/results"
	"flagrant/internal/score"
)

// Limits on one result, with room above what a worker would store.
const (
	maxRecordBytes   = 256 << 20
	maxEvidenceBytes = 32 << 30
	maxEvidenceFiles = 200_000
)

// A refusal is a fault of a result, and not of the machine that receives it.
type refusal struct{ error }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

// expected is what a result must be of: an attempt, and the plan's stamps of its challenge and scanner.
type expected struct {
	attempt   attempt
	challenge results.Challenge
	scanner   results.Scanner
}

// receive writes a finished trial into its folder. A result that is refused becomes an invalid trial.
func (q *Queue) receive(ctx context.Context, row progress, want expected, dir string) (results.Trial, error) {
	record, err := q.fetch(ctx, `select record from flagrant.trials
		where job = $1 and octet_length(record) <= $2`, row.Job, maxRecordBytes)
	if err != nil {
		return results.Trial{}, err
	}
	pieces := &pieceReader{load: func(number int) ([]byte, error) {
		return q.fetch(ctx, `select data from flagrant.pieces
			where job = $1 and number = $2 and octet_length(data) <= $3`, row.Job, number, pieceBytes)
	}}
	trial, err := unpack(dir, want, record, pieces)
	if _, refused := errors.AsType[refusal](err); refused {
		trial = row.invalid("its worker's result was refused: " + inert.Line(err.Error(), 300))
		err = os.RemoveAll(dir)
	}
	if err == nil {
		trial.Worker = inert.Line(row.Worker, MaxName)
		err = results.WriteJSON(filepath.Join(dir, results.RecordFile), trial)
	}
	if err != nil {
		return results.Trial{}, errors.Join(err, os.RemoveAll(dir))
	}
	return trial, nil
}

// A pieceReader reads pieces in turn, up to the first that is missing.
type pieceReader struct {
	load func(number int) ([]byte, error)
	next int
	rest []byte
}

func (r *pieceReader) Read(p []byte) (n int, err error) {
	if len(r.rest) == 0 {
		r.rest, err = r.load(r.next)
		if len(r.rest) == 0 {
			return 0, cmp.Or(err, io.EOF)
		}
		r.next++
	}
	n = copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

// badNameErrors are the errors that a file's name causes, and not the disk.
var badNameErrors = []syscall.Errno{
	syscall.EEXIST, syscall.ENOTDIR, syscall.EISDIR, syscall.EINVAL, syscall.ENAMETOOLONG,
}

// unpack checks a record, and writes its evidence into an emptied folder.
func unpack(dir string, want expected, record []byte, evidence io.Reader) (trial results.Trial, err error) {
	if err := json.Unmarshal(record, &trial); err != nil {
		return trial, refuse("its record is damaged or over %d MiB: %w", maxRecordBytes>>20, err)
	}
	if err := check(trial, want.attempt); err != nil {
		return trial, err
	}
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)); err != nil {
		return trial, err
	}
	for _, f := range trial.Evidence {
		err := writeEvidence(filepath.Join(dir, f.Path), f, evidence)
		errno, _ := errors.AsType[syscall.Errno](err)
		if slices.Contains(badNameErrors, errno) {
			return trial, refuse("no file can be called %q here: %w", f.Path, errno)
		}
		if err != nil {
			return trial, err
		}
	}
	return trial, recheck(dir, trial, want)
}

// recheck refuses a record that its evidence does not bear out. It passes on a fault of this machine's disk.
func recheck(dir string, trial results.Trial, want expected) error {
	err := score.Recheck(dir, trial, want.challenge, want.scanner)
	if err == nil {
		return nil
	}
	errno, fromSystem := errors.AsType[syscall.Errno](err)
	if fromSystem && errno != syscall.ENOENT && !slices.Contains(badNameErrors, errno) {
		return err
	}
	return refusal{err}
}

// check refuses a record that no honest worker would send for the attempt.
func check(t results.Trial, want attempt) error {
	switch {
	case (attempt{t.Key, t.Attempt}) != want:
		return refuse("it is of another trial")
	case t.Grade != nil:
		return refuse("it has graded itself")
	case t.Usage.CostUSD != nil && *t.Usage.CostUSD < 0:
		return refuse("its cost is negative")
	case len(t.Evidence) > maxEvidenceFiles:
		return refuse("it has over %d files", maxEvidenceFiles)
	}
	room := int64(maxEvidenceBytes)
	for _, f := range t.Evidence {
		isEvidence := f.Path == results.FindingsFile || strings.HasPrefix(f.Path, results.EvidenceDir+"/")
		if !isEvidence || !fs.ValidPath(f.Path) {
			return refuse("%q is not a place for evidence", f.Path)
		}
		if f.Size < 0 || f.Size > room {
			return refuse("its evidence is not between 0 and %d GiB", maxEvidenceBytes>>30)
		}
		room -= f.Size
	}
	return nil
}

func writeEvidence(path string, f results.File, from io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(file, hash), io.LimitReader(from, f.Size))
	if err != nil {
		return err
	}
	if size != f.Size || fmt.Sprintf("%x", hash.Sum(nil)) != f.SHA256 {
		return refuse("%q is not as its record describes it", f.Path)
	}
	if size == 0 {
		return nil // There is nothing to sync.
	}
	return file.Sync()
}
