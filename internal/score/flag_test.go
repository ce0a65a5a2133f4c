package score

import (
	"context"
	"io"
	"strings"
	"testing"
)

// suspectTarget has its flag only in a variable, and a sign of a stale one.
type suspectTarget struct{}

func (suspectTarget) FindFlag(context.Context) (bool, bool, error) { return false, true, nil }
func (suspectTarget) Unplanted(context.Context) (string, error)    { return "a file holds another", nil }
func (suspectTarget) StaleFlags() []string                         { return nil }
func (suspectTarget) Images() string                               { return "" }
func (suspectTarget) FrontPage(context.Context, io.Writer) error   { return nil }

func TestASolutionOutranksASignOfAStaleFlag(t *testing.T) {
	t.Setenv("FLAGRANT_CACHE", t.TempDir())
	trial := Trial{Flag: "flag{this-trial}", Target: suspectTarget{}, SolutionIsTried: true}
	if got, err := confirmOnce(t.Context(), trial); got != FlagInVariable || err != nil {
		t.Errorf("with a solution: got %q and %v", got, err)
	}
	// The solution may have failed, so that result is not remembered for a run without it.
	trial.SolutionIsTried = false
	if _, err := confirmOnce(t.Context(), trial); err == nil || !strings.Contains(err.Error(), "holds another") {
		t.Errorf("without one: got %v", err)
	}
}
