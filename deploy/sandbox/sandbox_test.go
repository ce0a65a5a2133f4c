package sandbox

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"flagrant/deploy/engine"
	"flagrant/internal/owner"
	"flagrant/internal/testkit"
)

func TestSandbox(t *testing.T) {
	cli := testkit.NewDockerCLI(t)
	t.Setenv("FLAGRANT_CACHE", cli.Cache)
	me, err := owner.Claim()
	testkit.Must(t, err)
	e, err := engine.Connect(t.Context(), me)
	testkit.Must(t, err)
	trial := engine.NewID()
	defer func() { testkit.Must(t, e.Remove(t.Context(), trial)) }()

	recipe := testkit.Files{"passwd": "app:x:1234:1235::/:/puppet\n"}.Dir(t)
	testkit.Must(t, os.Link(testkit.Puppet(t), filepath.Join(recipe, "puppet")))
	const dockerfile = "FROM scratch\nCOPY puppet /\nCOPY passwd /etc/\nUSER app\n"
	image, err := e.BuildImage(t.Context(), trial, recipe, dockerfile)
	testkit.Must(t, err)
	sandbox := func(name string, command ...string) *Sandbox {
		s, err := New(t.Context(), e, Options{Trial: trial, Name: name, Image: image, Command: command})
		testkit.Must(t, err)
		return s
	}

	t.Run("a user who is not root edits a folder", func(t *testing.T) {
		dir := testkit.Files{"old": "before", "deep/kept": "kept"}.Dir(t)
		testkit.Must(t, os.Symlink("deep/kept", filepath.Join(dir, "link")))
		s := sandbox("edit", "/puppet", "have=/a/src/link",
			"write=/a/src/old=after", "write=/a/src/deep/new=new", "write=/a/out/x=x", "exit=7")
		testkit.Must(t, s.CopyIn(t.Context(), Copy{From: dir, To: "/a/src"}, Copy{To: "/a/out"}))
		var output strings.Builder
		exit, err := s.Run(t.Context(), time.Minute, &output, &output)
		if err != nil || exit != (Exit{Code: 7}) || output.String() != "kept" {
			t.Fatalf("got %+v, %v and %q", exit, err, &output)
		}
		testkit.Must(t, s.CopyOut(t.Context(), "/a/src", dir))
		got := testkit.ReadFile(t, dir, "old") + testkit.ReadFile(t, dir, "deep/new") + testkit.ReadFile(t, dir, "link")
		if got != "afternewkept" {
			t.Errorf("the folder came back with %q", got)
		}
		testkit.Must(t, s.CopyOut(t.Context(), "/missing", dir))
		testkit.Must(t, s.Remove(t.Context()))
		if s.CopyOut(t.Context(), "/a/src", dir) == nil {
			t.Error("a lost container passed for an empty folder")
		}
	})
	t.Run("timeout", func(t *testing.T) {
		s := sandbox("slow", "/puppet", "sleep=1h")
		exit, err := s.Run(t.Context(), 200*time.Millisecond, io.Discard, io.Discard)
		if err != nil || exit != (Exit{Code: 143, TimedOut: true}) {
			t.Errorf("got %+v and %v", exit, err)
		}
	})
	t.Run("a missing program never started", func(t *testing.T) {
		_, err := sandbox("missing", "nowhere").Run(t.Context(), 0, io.Discard, io.Discard)
		if err == nil || !strings.Contains(err.Error(), "nowhere") {
			t.Errorf("got %v", err)
		}
	})
}
