package main

import (
	"errors"
	"syscall"

	"flagrant/internal/app"
)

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
