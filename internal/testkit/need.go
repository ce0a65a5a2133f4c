// Package testkit supports tests: it finds the programs that they need, and
// runs the real binary.
package testkit

import (
	"os"
	"os/exec"
	"sync"
	"testing"
)

// Missing skips a test for want of something, or fails it when CI=true.
func Missing(tb testing.TB, format string, args ...any) {
	tb.Helper()
	if os.Getenv("CI") == "true" {
		tb.Fatalf(format, args...)
	}
	tb.Skipf(format, args...)
}

// Slow skips a test under -short, which runs only those that start no other program.
func Slow(tb testing.TB) {
	tb.Helper()
	if testing.Short() {
		tb.Skip("it needs the binary, Docker or another program, and -short is set")
	}
}

// NeedProgram returns the path of a program that the test cannot do without.
func NeedProgram(tb testing.TB, name string) string {
	tb.Helper()
	Slow(tb)
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(tb, "%s is not installed; .ci/run shows how to install it", name)
	}
	return path
}

var engineAnswers = sync.OnceValue(func() error { return exec.Command("docker", "version").Run() })

// NeedDocker requires an engine, and the docker command with which tests look
// at it independently of the code under test.
func NeedDocker(tb testing.TB) {
	tb.Helper()
	Slow(tb)
	if err := engineAnswers(); err != nil {
		Missing(tb, "no Docker engine answers `docker version`: %v", err)
	}
}
