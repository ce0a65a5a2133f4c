package trial

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"flagrant/internal/owner"
	"flagrant/internal/results"
	"flagrant/internal/scanner"
	"flagrant/internal/score"
)

// labelled is the venue of a code challenge that the scanner only reads: a folder of files.
type labelled struct {
	*trial
	// source is not within the work folder, all of which is evidence.
	source string
}

func (l *labelled) prepare(context.Context) error {
	if err := l.makeSource(); err != nil {
		return err
	}
	if err := l.challenge.WriteSource(l.source); err != nil {
		return fault{results.PhaseStart, fmt.Errorf("copy the source: %w", err)}
	}
	return nil
}

func (l *labelled) makeSource() (err error) {
	if l.source, err = l.Owner.TempDir(); err != nil {
		return err
	}
	// A scanner may report a path with its links followed.
	resolved, err := filepath.EvalSymlinks(l.source)
	l.redactor = l.redactor.Path(l.source, "{source}").Path(resolved, "{source}")
	return err
}

func (l *labelled) open(_ context.Context, task *scanner.Task) error {
	task.Source = l.source
	return nil
}

func (*labelled) close(context.Context) error { return nil }

func (l *labelled) remove(context.Context) error {
	if l.source == "" {
		return nil
	}
	return owner.RemoveAll(l.source)
}

// expectedReport returns where a scan's findings must be. Saying nothing of a
// repository is no answer, unless that is how the scanner says that it is secure.
func (t *trial) expectedReport(outcome scanner.Outcome) string {
	isRepository := t.challenge.Code != nil && t.challenge.Code.Truth.Kind == results.KindRepository
	if isRepository && outcome.Report == "" && (!t.subject.FindingsOptional || outcome.Status != results.Completed) {
		return results.FindingsFile
	}
	return outcome.Report
}

// scoreCode has the oracle read the stored evidence. Part of the evidence could
// hold another answer than the whole, so no score stands with a doubt.
func (t *trial) scoreCode(doubt error) error {
	if doubt != nil {
		return fault{results.PhaseScan, errors.Join(errors.New("the answer is not established"), doubt)}
	}
	r, truth := &t.record, t.challenge.Code.Truth
	answer, solved, err := score.Score(t.job.Dir, *r, truth, t.subject.Stamp.RuleMap)
	if err != nil {
		return err
	}
	r.Solved, r.Code = &solved, &results.Code{Truth: truth, Answer: answer}
	if answer.Problem != "" && r.Status == results.Completed {
		r.Status, r.Reason = results.ScannerFailed, "no usable answer: "+answer.Problem
	}
	return nil
}
