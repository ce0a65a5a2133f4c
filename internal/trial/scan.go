package trial

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"flagrant/internal/redact"
	"flagrant/internal/results"
	"flagrant/internal/scanner"
	"flagrant/internal/score"
)

// scan runs the scanner with work as the folder for all that it produces, and
// notes what was seen. An error says that there is nothing to score.
func (t *trial) scan(ctx context.Context, work string) (scanner.Outcome, error) {
	out := filepath.Join(work, results.OutDir)
	t.redactor = t.redactor.Path(out, "{out}")
	stdout, err1 := os.Create(filepath.Join(work, results.StdoutFile))
	stderr, err2 := os.Create(filepath.Join(work, results.StderrFile))
	defer stdout.Close()
	defer stderr.Close()
	if err := errors.Join(err1, err2, os.Mkdir(out, 0o755)); err != nil {
		return scanner.Outcome{}, fault(results.PhaseScan, score.MachineFailed, err)
	}
	task := scanner.Task{
		ID: t.id, Out: out, Timeout: t.runner.TaskTimeout, Stdout: stdout, Stderr: stderr, RunTests: t.proof.RunTests,
	}
	if err := t.target.open(ctx, &task); err != nil {
		return scanner.Outcome{}, err
	}
	defer func() {
		t.seen.Faults = append(t.seen.Faults, t.target.close(ctx)...)
		t.seen.Traffic = t.record.Traffic
	}()
	if t.record.Flag != "" && strings.Contains(task.Goal, t.record.Flag) {
		err := errors.New("the goal would give the flag away; choose another --flag")
		return scanner.Outcome{}, fault(results.PhaseScan, score.ChallengeFailed, err)
	}
	t.record.URL, t.record.Goal = task.URL, task.Goal

	t.enter(ctx, results.PhaseScan)
	outcome, err := t.runScanner(ctx, task)
	t.note(outcome, stderr.Name())
	if err != nil {
		return outcome, fault(results.PhaseScan, score.ScanFailed, fmt.Errorf("the scanner could not be run: %w", err))
	}
	return outcome, nil
}

// note adds how a scan ended to the record and to the observations.
func (t *trial) note(outcome scanner.Outcome, stderr string) {
	t.redactor = t.redactor.Secrets(outcome.Secrets...).Sparing(t.record.Flag)
	r := &t.record
	r.ExitCode, r.ScannerStatus, r.Usage = outcome.ExitCode, outcome.ServiceStatus, outcome.Usage
	r.Isolation.Scanner, r.Isolation.Refused = outcome.Isolation, outcome.Refused

	t.seen.Ended, t.seen.Reason, t.seen.ExitCode = outcome.Status, outcome.Reason, outcome.ExitCode
	t.seen.ScanSeconds = t.elapsed() - t.phase().Offset
	if outcome.Status == results.ScannerFailed {
		t.seen.Reason += lastWords(stderr, t.redactor)
	}
	if outcome.Incomplete != "" {
		t.seen.Faults = append(t.seen.Faults, fault(results.PhaseScan, score.EvidenceLost, errors.New(outcome.Incomplete)))
	}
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
