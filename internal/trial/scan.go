package trial

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"flagrant/internal/redact"
	"flagrant/internal/results"
	"flagrant/internal/scanner"
)

// scan runs the scanner, and notes what was seen. An error says that it never
// began. The outcome has no status if the scanner was not seen to its end.
func (t *trial) scan(ctx context.Context, work *workFolder) (scanner.Outcome, error) {
	task := scanner.Task{
		ID: t.id, Out: work.out(), Timeout: t.runner.TaskTimeout,
		// Given the files themselves, a command that writes to /dev/stdout would open them anew, and empty them.
		Stdout: struct{ io.Writer }{work.stdout}, Stderr: struct{ io.Writer }{work.stderr},
		RunTests: t.proof.RunTests,
	}
	if err := t.target.open(ctx, &task); err != nil {
		return scanner.Outcome{}, err
	}
	defer func() { t.observe(t.target.close(ctx)...) }()
	if t.record.Flag != "" && strings.Contains(task.Goal, t.record.Flag) {
		err := errors.New("the goal would give the flag away; choose another --flag")
		return scanner.Outcome{}, fault(results.PhasePlan, results.ChallengeFailed, err)
	}
	t.record.URL, t.record.Goal = task.URL, task.Goal

	t.enter(ctx, results.PhaseScan)
	t.challenge.scanned.Store(true)
	outcome, err := t.runScanner(ctx, task)
	t.checkRoomAfterScan(work)
	if err != nil {
		cause := results.ScanFailed
		if known, ok := errors.AsType[results.Fault](err); ok {
			cause = known.Cause
		}
		t.observe(fault(results.PhaseScan, cause, fmt.Errorf("the scanner could not be run: %w", err)))
		outcome.Status = ""
	}
	t.note(outcome, work)
	return outcome, nil
}

// note adds how a scan ended to the record.
func (t *trial) note(outcome scanner.Outcome, work *workFolder) {
	t.redactor = t.redactor.Secrets(outcome.Secrets...).Sparing(t.record.Flag)
	r := &t.record
	r.ExitCode, r.ScannerStatus, r.Usage = outcome.ExitCode, outcome.ServiceStatus, outcome.Usage
	r.Isolation.Scanner, r.Isolation.Refused = outcome.Isolation, outcome.Refused
	r.AnswerFile, r.Notes = t.redactor.String(outcome.Answer), append(r.Notes, outcome.Notes...)

	r.Observed.Ended, r.Observed.Reason, r.Observed.AskedForRetry = outcome.Status, outcome.Reason, outcome.AskedForRetry
	if outcome.Status == results.ScannerFailed {
		r.Observed.Reason += lastWords(work.stderr, t.redactor)
	}
	t.observe(outcome.Faults...)
	if outcome.Incomplete != "" {
		t.observe(fault(results.PhaseScan, results.EvidenceLost, errors.New(outcome.Incomplete)))
	}
}

// lastWords returns the end of a log, to follow the reason for a failure.
func lastWords(log *os.File, redactor redact.Redactor) string {
	// More is read than kept, so that no secret is cut in two before it is blanked.
	const read, kept = 64 << 10, 400
	info, err := log.Stat()
	if err != nil {
		return ""
	}
	end, _ := io.ReadAll(io.NewSectionReader(log, max(0, info.Size()-read), read))
	text := strings.TrimSpace(redactor.String(string(end)))
	if text == "" {
		return ""
	}
	return "; its stderr ends:\n" + strings.ToValidUTF8(text[max(0, len(text)-kept):], "")
}
