package testkit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

var (
	scratch string
	builds  sync.Map // of package path to func() (string, error)
)

// Main is the TestMain of a package that runs binaries.
func Main(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "flagrant-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

// Build compiles one of this module's programs, once, and returns its path.
func Build(tb testing.TB, pkg string, env ...string) string {
	tb.Helper()
	Slow(tb)
	build, _ := builds.LoadOrStore(pkg, sync.OnceValues(func() (string, error) {
		path := filepath.Join(scratch, filepath.Base(pkg))
		cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, pkg)
		cmd.Env = append(os.Environ(), env...)
		if out, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("build %s: %w\n%s", pkg, err, out)
		}
		return path, nil
	}))
	path, err := build.(func() (string, error))()
	Must(tb, err)
	return path
}

// Binary returns the path of the flagrant binary, which has the race detector if the tests do.
func Binary(tb testing.TB) string {
	tb.Helper()
	info, _ := debug.ReadBuildInfo()
	if slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		// A race then makes the binary exit with code 66, which no test expects.
		return Build(tb, "flagrant/cmd/flagrant", "GOFLAGS=-race")
	}
	return Build(tb, "flagrant/cmd/flagrant")
}

// A CLI runs the binary in a folder of its own, outside the checkout.
type CLI struct {
	tb testing.TB
	// Dir is the working directory.
	Dir string
	// Cache is Flagrant's cache folder.
	Cache string
	// Env is added to the environment; later entries win.
	Env []string
}

// NewCLI returns a CLI that sees none of the developer's own Flagrant settings.
func NewCLI(tb testing.TB, env ...string) *CLI {
	tb.Helper()
	cache := filepath.Join(scratch, "cache")
	return &CLI{tb, tb.TempDir(), cache, append([]string{"FLAGRANT_CACHE=" + cache}, env...)}
}

// Environ returns the environment that the binary gets.
func (c *CLI) Environ() (env []string) {
	for _, entry := range os.Environ() {
		if prefix, _, _ := strings.Cut(entry, "_"); prefix != "JUDGE" && prefix != "ARTEX" && prefix != "FLAGRANT" && prefix != "MODEL" {
			env = append(env, entry)
		}
	}
	return append(env, c.Env...)
}

// A Process is a started binary.
type Process struct {
	tb             testing.TB
	Cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
}

// Start starts the binary, and interrupts it if it outlives the test.
func (c *CLI) Start(args ...string) *Process {
	c.tb.Helper()
	p := &Process{tb: c.tb, Cmd: exec.Command(Binary(c.tb), args...)}
	p.Cmd.Env = c.Environ()
	p.Cmd.Dir, p.Cmd.Stdout, p.Cmd.Stderr, p.Cmd.WaitDelay = c.Dir, &p.stdout, &p.stderr, time.Second
	Must(c.tb, p.Cmd.Start())
	c.tb.Cleanup(func() {
		if p.Cmd.ProcessState == nil {
			_ = p.Cmd.Process.Signal(syscall.SIGTERM)
			_ = p.Cmd.Wait()
		}
	})
	return p
}

// Wait waits for the binary to end.
func (p *Process) Wait() Result {
	p.tb.Helper()
	err := p.Cmd.Wait()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited && !errors.Is(err, exec.ErrWaitDelay) {
		Must(p.tb, err)
	}
	return Result{p.tb, p.Cmd.Args[1:], p.Cmd.ProcessState.ExitCode(), p.stdout.String(), p.stderr.String()}
}

// Run runs the binary to its end.
func (c *CLI) Run(args ...string) Result {
	c.tb.Helper()
	return c.Start(args...).Wait()
}

// A Result is what a run of the binary left. Its checks end the test when they fail.
type Result struct {
	tb             testing.TB
	args           []string
	Code           int
	Stdout, Stderr string
}

func (r Result) String() string {
	return fmt.Sprintf("flagrant %q exited %d\nstdout: %s\nstderr: %s", r.args, r.Code, r.Stdout, r.Stderr)
}

// Exits checks the exit code.
func (r Result) Exits(code int) Result {
	r.tb.Helper()
	if r.Code != code {
		r.tb.Fatalf("want exit %d, but %s", code, r)
	}
	return r
}

// Says checks that each text is in stdout or stderr.
func (r Result) Says(texts ...string) Result {
	r.tb.Helper()
	for _, text := range texts {
		if !strings.Contains(r.Stdout+r.Stderr, text) {
			r.tb.Fatalf("want %q, but %s", text, r)
		}
	}
	return r
}

// JSON decodes stdout.
func (r Result) JSON(into any) {
	r.tb.Helper()
	if err := json.Unmarshal([]byte(r.Stdout), into); err != nil {
		r.tb.Fatalf("%v: %s", err, r)
	}
}

// Eventually polls until the condition holds, and ends the test at the limit.
func Eventually(tb testing.TB, limit time.Duration, what string, holds func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(limit); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("waited %s for %s", limit, what)
		}
	}
}
