package practice_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"flagrant/corpus/practice"
	"flagrant/internal/testkit"
)

func TestDirIsCompleteForEveryCallerAndRepairsItself(t *testing.T) {
	t.Setenv("FLAGRANT_CACHE", t.TempDir())
	var callers errgroup.Group
	for i := range 6 {
		callers.Go(func() error {
			dir, err := practice.Dir(t.Context(), i%2 == 0, practice.ToRun)
			if err == nil {
				_, err = os.Stat(filepath.Join(dir, "uptime", "app", "practice"))
			}
			return err
		})
	}
	testkit.Must(t, callers.Wait())

	dir, err := practice.Dir(t.Context(), false, practice.ToRun)
	testkit.Must(t, err)
	testkit.Must(t, os.RemoveAll(filepath.Join(dir, "ledger", "app")))
	testkit.Files{"bookshop/compose.yaml": "changed"}.Write(t, dir)
	_, err = practice.Dir(t.Context(), false, practice.ToRun)
	testkit.Must(t, err)
	twins, err := practice.Dir(t.Context(), true, practice.ToRun)
	testkit.Must(t, err)

	first, err := os.Stat(filepath.Join(twins, "bookshop", "app", "practice"))
	testkit.Must(t, err)
	for _, id := range practice.IDs() {
		for _, name := range []string{"compose.yaml", "flagrant.yaml", "ground-truth.json", "app/Dockerfile"} {
			if testkit.ReadFile(t, dir, id, name) != testkit.ReadFile(t, "challenges", id, name) {
				t.Errorf("%s/%s differs from its source", id, name)
			}
		}
		if binary, err := os.Stat(filepath.Join(dir, id, "app", "practice")); err != nil || !os.SameFile(first, binary) {
			t.Errorf("%s does not share the binary: %v", id, err)
		}
		if !strings.Contains(testkit.ReadFile(t, twins, id, "compose.yaml"), "serve-patched") {
			t.Errorf("the twin of %s is not patched", id)
		}
	}
}

func TestEveryChallengeAndTwinHasItsOwnDigest(t *testing.T) {
	digests := map[string]bool{}
	for _, id := range practice.IDs() {
		digests[practice.Digest(id, false)], digests[practice.Digest(id, true)] = true, true
	}
	if len(digests) != 16 || !digests[practice.Digest("ledger", true)] {
		t.Errorf("want 16 stable digests, got %v", digests)
	}
}
