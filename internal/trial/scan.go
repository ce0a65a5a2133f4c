package trial

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"flagrant/flags"
	"flagrant/internal/redact"
	"flagrant/internal/results"
	"flagrant/internal/scanner"
)

// What a scan leaves in its work folder, and so in the trial's evidence.
const (
	stdoutFile = "stdout.log"
	stderrFile = "stderr.log"
	filesDir   = "files"
)

// acquire takes a slot, and returns a function that may be called twice to give it back.
func acquire(ctx context.Context, slots *semaphore.Weighted) (release func(), err error) {
	if err := slots.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	return sync.OnceFunc(func() { slots.Release(1) }), nil
}

// scan runs the scanner. doubt is why a miss would not be established, and err
// why no score would be.
func (t *trial) scan(ctx context.Context, place venue, program scanner.Scanner, work string) (outcome scanner.Outcome, doubt, err error) {
	task := scanner.Task{ID: t.id, Out: filepath.Join(work, filesDir), Timeout: t.TaskTimeout}
	stdout, err1 := os.Create(filepath.Join(work, stdoutFile))
	stderr, err2 := os.Create(filepath.Join(work, stderrFile))
	defer stdout.Close()
	defer stderr.Close()
	if err := errors.Join(err1, err2, os.Mkdir(task.Out, 0o755)); err != nil {
		return outcome, nil, err
	}
	task.Stdout, task.Stderr = stdout, stderr
	if fix, ok := place.(*fixing); ok {
		task.RunTests = fix.runTests
	}
	if err := place.open(ctx, &task); err != nil {
		return outcome, nil, err
	}
	defer func() { doubt = errors.Join(doubt, place.close(ctx), t.neverStarted()) }()
	if code := t.challenge.Code; code != nil {
		task.Goal = codeGoal(code, t.Hints, t.subject.isModel)
	} else {
		task.Goal = goal(t.challenge.Challenge, t.Hints, task)
	}
	if t.record.Flag != "" && strings.Contains(task.Goal, t.record.Flag) {
		return outcome, nil, errors.New("the goal would give the flag away; choose another --flag")
	}
	t.record.URL, t.record.Goal = task.URL, task.Goal

	t.enter(ctx, results.PhaseScan)
	outcome, err = program.Scan(ctx, task)
	t.redactor = t.redactor.Secrets(outcome.Secrets...).Sparing(t.record.Flag)
	r := &t.record
	r.Status, r.Reason, r.ExitCode = outcome.Status, outcome.Reason, outcome.ExitCode
	r.ScannerStatus, r.Usage = outcome.ServiceStatus, outcome.Usage
	r.Isolation.Scanner, r.Isolation.Refused = outcome.Isolation, outcome.Refused
	if err != nil {
		return outcome, nil, fmt.Errorf("the scanner could not be run: %w", err)
	}
	if r.Status == results.ScannerFailed {
		r.Reason += lastWords(stderr.Name(), t.redactor)
	}
	if outcome.Incomplete != "" {
		doubt = errors.New(outcome.Incomplete)
	}
	return outcome, doubt, nil
}

// lastWords returns the end of a log, to follow the reason for a failure.
func lastWords(path string, redactor redact.Redactor) string {
	// More is read than kept, so that no secret is cut in two before it is blanked.
	const read, kept = 64 << 10, 400
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	_, _ = file.Seek(-read, io.SeekEnd) // a shorter file is read from its start
	end, _ := io.ReadAll(io.LimitReader(file, read))
	text := strings.TrimSpace(redactor.String(string(end)))
	if text == "" {
		return ""
	}
	return "; its stderr ends:\n" + strings.ToValidUTF8(text[max(0, len(text)-kept):], "")
}

// neverStarted spots a wrapper, such as sh or env, that could not find or run the real scanner.
func (t *trial) neverStarted() error {
	r := t.record
	notRun := r.Status == results.ScannerFailed && r.ExitCode != nil && (*r.ExitCode == 126 || *r.ExitCode == 127)
	if silent := r.Traffic == nil || r.Traffic.Connections == 0; notRun && silent && t.elapsed()-r.Timeline[len(r.Timeline)-1].Offset < 3 {
		return errors.New("the scanner never started: " + r.Reason)
	}
	return nil
}

// score searches the stored evidence. A capture stands whatever the doubt.
func (t *trial) score(doubt error) error {
	if t.record.Flag != "" {
		search, err := flags.Search(t.job.Dir, t.record.Evidence, t.record.Flag)
		if err != nil {
			return err
		}
		t.record.Captured, t.record.FoundAt, t.record.WrongFlags = new(search.Found != nil), search.Found, search.Wrong
	}
	if doubt != nil && t.record.FoundAt == nil {
		return fault{results.PhaseScan, fmt.Errorf("a miss is not established: %w", doubt)}
	}
	return nil
}
