// Flagrant measures security scanners against deliberately vulnerable challenges.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"flagrant/internal/inert"
)

func stopSignals() []os.Signal {
	// Under nohup a sweep must outlive its terminal, and asking for the signal would undo that.
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{syscall.SIGINT, syscall.SIGTERM}
	}
	return []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP}
}

func main() {
	// Package conceal overwrites secrets in the original arguments, so we work on copies.
	for i, arg := range os.Args {
		os.Args[i] = strings.Clone(arg)
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, stopSignals()...)
	// A reader that goes away must not kill us before teardown.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		cancel(interrupted{(<-signals).(syscall.Signal)})
		started := time.Now()
		// The reaper finishes the teardown for a user who will not wait.
		for again := range signals {
			if again == syscall.SIGINT && time.Since(started) > time.Second {
				os.Exit(exitCode(nil, context.Cause(ctx)))
			}
		}
	}()

	err := newRootCommand().ExecuteContext(ctx)
	if errors.Is(err, errDrained) {
		return
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		fmt.Fprintln(os.Stderr, "flagrant:", inert.Text(err.Error()))
	}
	os.Exit(exitCode(err, context.Cause(ctx)))
}
