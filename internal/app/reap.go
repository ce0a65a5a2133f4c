package app

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"flagrant/deploy/engine"
)

// startReaper starts a process that cleans up if this one is killed. It waits on
// a pipe, which closes however we end; a byte first says that we ended in order.
func startReaper(ctx context.Context) (dismiss func(), err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	reaper := exec.Command(self, "reap")
	// A scanner can read the reaper's environment, so it has only what finds the engine and the cache.
	reaper.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains(strings.Fields(`HOME XDG_CACHE_HOME FLAGRANT_CACHE
			DOCKER_HOST DOCKER_CONTEXT DOCKER_CONFIG DOCKER_CERT_PATH DOCKER_TLS_VERIFY DOCKER_API_VERSION`), name)
	})
	// In a session of its own, it outlives a signal to our process group.
	reaper.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pipe, err := reaper.StdinPipe()
	if err == nil {
		err = reaper.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start the process that cleans up after a crash: %w", err)
	}
	return func() {
		// A build that was interrupted can still finish on the engine, so the reaper then stays.
		if ctx.Err() == nil {
			_, _ = pipe.Write([]byte{0})
			_ = reaper.Wait()
		}
	}, nil
}

// Reap is the process that startReaper starts. If the pipe closes with no byte on it, Reap cleans
// until the engine has stayed clean for a while, since the engine finishes what a dead process asked for.
func Reap(ctx context.Context, pipe io.Reader) error {
	const quiet, limit = 5 * time.Second, 2 * time.Minute
	if n, _ := io.CopyN(io.Discard, pipe, 1); n == 1 {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	docker, err := engine.Connect(ctx, nil)
	if err != nil {
		return err
	}
	began, busy := time.Now(), time.Now()
	for time.Since(busy) < quiet && time.Since(began) < limit {
		var removed []engine.Leftover
		removed, _, err = docker.Clean(ctx, false)
		if err != nil || len(removed) > 0 {
			busy = time.Now()
		}
		time.Sleep(500 * time.Millisecond)
	}
	return err
}
