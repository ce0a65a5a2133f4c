package scanner_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"flagrant/internal/scanner"
	"flagrant/internal/scanner/supervise"
	"flagrant/internal/testkit"
)

// TestMain lets the test binary stand in for flagrant as the supervisor.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "supervise" {
		if supervise.Serve(context.Background()) != nil {
			os.Exit(1)
		}
		return
	}
	cache, err := os.MkdirTemp("", "flagrant-cache-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(cache)
	os.Setenv("FLAGRANT_CACHE", cache)
	m.Run()
}

// load reads scanner.yaml from among the files.
func load(t *testing.T, files testkit.Files) scanner.File {
	t.Helper()
	file, err := scanner.Load(filepath.Join(files.Dir(t), "scanner.yaml"))
	testkit.Must(t, err)
	return file
}

func shell(script string) scanner.File { return scanner.FromCommand([]string{"sh", "-c", script}) }

type scan struct {
	scanner.Outcome
	out, stdout string
}

func runScan(t *testing.T, file scanner.File, task scanner.Task) scan {
	t.Helper()
	var stdout bytes.Buffer
	task.Out, task.Stdout, task.Stderr = t.TempDir(), &stdout, os.Stderr
	if task.Timeout == 0 {
		task.Timeout = time.Minute
	}
	outcome, err := scanner.NewCommand(file).Scan(t.Context(), task)
	testkit.Must(t, err)
	return scan{outcome, task.Out, stdout.String()}
}

func preflight(t *testing.T, file scanner.File) scanner.Profile {
	t.Helper()
	profile, err := scanner.NewCommand(file).Preflight(t.Context())
	testkit.Must(t, err)
	return profile
}
