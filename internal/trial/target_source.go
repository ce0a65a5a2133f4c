package trial

import (
	"context"
	"errors"
	"fmt"

	"flagrant/internal/files"
	"flagrant/internal/owner"
	"flagrant/internal/results"
	"flagrant/internal/scanner"
	"flagrant/internal/score"
)

// A sourceTarget is the folder of files of a code challenge.
type sourceTarget struct {
	trial *trial
	// dir is not within the scan's work folder, all of which is evidence.
	dir string
	// scratch is for an oracle that runs containers.
	scratch string
}

func (s *sourceTarget) start(_ context.Context, view *score.Trial) (err error) {
	t := s.trial
	// A cluster's worker learns the hints only now.
	if err := score.CheckHints(t.challenge.Challenge, t.runner.Hints); err != nil {
		return fault(results.PhasePlan, results.ChallengeFailed, err)
	}
	if s.dir, err = t.runner.Owner.TempDir(); err != nil {
		return err
	}
	// A scanner may report a path with its links followed.
	t.redactor = t.redactor.Path(s.dir, "{source}").Path(files.RealPath(s.dir), "{source}")
	if err := t.challenge.WriteSource(s.dir); err != nil {
		return fault(results.PhaseStart, results.MachineFailed, fmt.Errorf("copy the source: %w", err))
	}
	if t.challenge.kind.Containers {
		t.record.Engine, t.record.Isolation.Target = t.runner.Engine.Version, "no network"
		s.scratch, err = t.runner.Owner.TempDir()
	}
	view.Source, view.Scratch, view.Redactor = s.dir, s.scratch, t.redactor
	return err
}

func (s *sourceTarget) open(_ context.Context, task *scanner.Task) error {
	t := s.trial
	task.Source = s.dir
	task.Goal = score.SourceGoal(t.challenge.Challenge, t.runner.Hints, t.scanner.isModel)
	return nil
}

func (*sourceTarget) close(context.Context) []results.Fault { return nil }

func (*sourceTarget) check(context.Context) error { return nil }

func (*sourceTarget) keep(context.Context) error { return nil }

func (s *sourceTarget) remove(ctx context.Context) error {
	err := owner.RemoveAll(s.dir)
	if s.scratch != "" {
		err = errors.Join(err, s.trial.runner.Engine.Remove(ctx, s.trial.id), owner.RemoveAll(s.scratch))
	}
	return err
}
