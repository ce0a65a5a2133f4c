package contained

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"flagrant/deploy/engine"
	"flagrant/internal/owner"
	"flagrant/internal/results"
	"flagrant/internal/scanner"
	"flagrant/internal/testkit"
)

func TestAMisfitsFaultsAreItsOwn(t *testing.T) {
	cli := testkit.NewDockerCLI(t)
	t.Setenv("FLAGRANT_CACHE", cli.Cache)
	me, err := owner.Claim()
	testkit.Must(t, err)
	e, err := engine.Connect(t.Context(), me)
	testkit.Must(t, err)
	id, recipe := engine.NewID(), t.TempDir()
	defer func() { testkit.Must(t, e.Remove(t.Context(), id)) }()
	program := testkit.Build(t, "flagrant/internal/scanner/contained/testdata/misfit", "CGO_ENABLED=0", "GOOS=linux")
	testkit.Must(t, os.Link(program, filepath.Join(recipe, "misfit")))
	image, err := e.BuildImage(t.Context(), id, recipe, "FROM scratch\nCOPY misfit /\nENV PERL5OPT=-w\n")
	testkit.Must(t, err)

	scan := func(t *testing.T, way, dir string) (scanner.Outcome, string) {
		s := New(e, scanner.File{
			Name: "misfit", Image: image, Command: []string{"/misfit", way}, Dir: dir,
			TTY: way == "terminal", SetEnv: map[string]string{"LINES": "7"},
		})
		_, err := s.Preflight(t.Context())
		testkit.Must(t, err)
		var stdout, stderr strings.Builder
		task := scanner.Task{
			ID: engine.NewID(), Source: t.TempDir(), Out: t.TempDir(),
			Timeout: time.Minute, Stdout: &stdout, Stderr: &stderr,
		}
		outcome, err := s.Scan(t.Context(), task)
		testkit.Must(t, err)
		folder := map[string]string{"{out}": task.Out, "{source}": task.Source}[dir]
		if outcome.Incomplete != "" {
			t.Errorf("got %+v and %q", outcome, &stderr)
		}
		if kept := testkit.ReadFile(t, folder, "a/small") + testkit.ReadFile(t, folder, "z"); kept != "keptkept" {
			t.Errorf("the small files hold %q", kept)
		}
		return outcome, stdout.String()
	}

	t.Run("exit 137", func(t *testing.T) {
		got, _ := scan(t, "exit", "{out}")
		if got.Status != results.ScannerFailed || strings.Contains(got.Reason, "memory") || len(got.Faults) > 0 {
			t.Errorf("got %+v", got)
		}
	})
	for _, c := range [][2]string{{"sparse", "{out}"}, {"sparse", "{source}"}, {"deep", "{out}"}} {
		t.Run(c[0]+" in "+c[1], func(t *testing.T) {
			got, _ := scan(t, c[0], c[1])
			if len(got.Faults) != 1 || got.Faults[0].Cause != results.OutputUnusable {
				t.Errorf("got %+v", got)
			}
		})
	}
	t.Run("a terminal, and whose variables win", func(t *testing.T) {
		if got, stdout := scan(t, "terminal", "{out}"); got.Status != results.Completed || stdout != "1000 1 -w 7\r\n" {
			t.Errorf("got %+v and %q", got, stdout)
		}
	})
}
