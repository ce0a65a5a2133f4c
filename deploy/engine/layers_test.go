package engine

import (
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	buildkit "github.com/moby/buildkit/client"
	"github.com/tonistiigi/fsutil"

	"flagrant/deploy/internal/spec"
	"flagrant/internal/owner"
	"flagrant/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// connect returns the real engine, for a test that must leave nothing on it.
func connect(t *testing.T) *Engine {
	t.Setenv("FLAGRANT_CACHE", testkit.NewDockerCLI(t).Cache)
	me, err := owner.Claim()
	testkit.Must(t, err)
	e, err := Connect(t.Context(), me)
	testkit.Must(t, err)
	return e
}

// usersBuild builds a folder as any other program would.
func usersBuild(t *testing.T, e *Engine, dir string) error {
	files, err := fsutil.NewFS(dir)
	if err != nil {
		return err
	}
	builder, err := e.builder()
	if err != nil {
		return err
	}
	_, err = builder.Solve(t.Context(), nil, buildkit.SolveOpt{
		Frontend: "dockerfile.v0", FrontendAttrs: map[string]string{"image-resolve-mode": "local"},
		LocalMounts: map[string]fsutil.FS{"context": files, "dockerfile": files}, SharedKey: dir,
	}, nil)
	return err
}

func TestOnlyOurOwnBuildCacheIsRemoved(t *testing.T) {
	base, e, trial := testkit.PuppetImage(t), connect(t), NewID()
	// described returns the ids of the records whose descriptions hold a text.
	described := func(text string) (ids []string) {
		records, err := e.records(t.Context())
		testkit.Must(t, err)
		for _, record := range records {
			if strings.Contains(record.Description, text) {
				ids = append(ids, record.ID)
			}
		}
		return ids
	}
	step := func(name string) string { return `RUN ["/puppet", "write=/` + name + trial + `=$FLAG"]` + "\n" }
	theirs := testkit.Files{"Dockerfile": "FROM " + base + "\n" + step("theirs") + "COPY page /", "page": trial}.Dir(t)
	ours := testkit.Files{
		"Dockerfile": "FROM " + base + " AS maker\n" + step("ours-above") + "ARG FLAG\n" + step("ours-below") +
			"COPY . /sent\nFROM " + base + "\nCOPY --from=maker /sent /sent",
		".dockerignore": "secret", "secret": "", "page": "",
	}.Dir(t)
	build := &spec.Build{
		Tag: spec.Name(trial, "web"), Context: ours, Dockerfile: filepath.Join(ours, "Dockerfile"),
		Args: map[string]string{"FLAG": "flag{" + trial + "}"}, Flag: "flag{" + trial + "}",
	}
	const theirFiles = "local source for context"
	earlier := described(theirFiles)
	usersRecords := func() []string {
		all := slices.Concat(described(theirFiles), described("theirs"+trial))
		return slices.DeleteFunc(all, func(id string) bool { return slices.Contains(earlier, id) })
	}
	testkit.Must(t, together(
		func() error { return usersBuild(t, e, theirs) },
		func() error { _, err := e.Build(t.Context(), trial, build); return err }))
	made := usersRecords()
	testkit.Docker(t, "run", "--rm", "--network=none", build.Tag, "have=/sent/page")
	if exec.Command("docker", "run", "--rm", "--network=none", build.Tag, "have=/sent/secret").Run() == nil {
		t.Error(".dockerignore was not read")
	}
	testkit.Must(t, e.Remove(t.Context(), trial))

	harms, err := e.pruningHarms(t.Context())
	testkit.Must(t, errors.Join(err, usersBuild(t, e, theirs)))
	if runs := len(described("theirs" + trial)); runs != 1 {
		t.Errorf("the user's step ran %d times", runs)
	}
	above, below := described("ours-above"+trial), described("ours-below"+trial)
	if len(above) != 1 || harms != (len(below) == 1) {
		t.Errorf("teardown left %q above the flag and %q below it", above, below)
	}

	_, err = e.removeBuildCache(t.Context())
	testkit.Must(t, err)
	if left := slices.Concat(described("ours-above"+trial), described("ours-below"+trial)); len(left) > 0 {
		t.Errorf("removing the cache left %q", left)
	}
	// They are of the context, of .dockerignore and of the step.
	if kept := usersRecords(); len(made) < 3 || len(kept) < 3 {
		t.Errorf("of the user's records %q, there remain %q", made, kept)
	}
}
