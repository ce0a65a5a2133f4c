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

	"flagrant/internal/app"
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

// interrupted is why the main context ends.
type interrupted struct{ signal syscall.Signal }

func (i interrupted) Error() string { return "interrupted (" + i.signal.String() + ")" }

// exitCode is the one place that turns how a command ended into the documented codes.
func exitCode(err, cancelCause error) int {
	if i, ok := errors.AsType[interrupted](cancelCause); ok {
		return 128 + int(i.signal)
	}
	if err == nil {
		return 0
	}
	switch app.ClassOf(err) {
	case app.WrongUsage:
		return 2
	case app.Invalid:
		return 3
	case app.MissedThreshold:
		return 4
	default:
		return 1
	}
}
