package app

import (
	"errors"
	"fmt"
	"slices"
)

// A Class says what sort of trouble an error is.
type Class int

// The classes.
const (
	// Failed means that the job could not be done. An error with no class is of this one.
	Failed Class = iota
	// WrongUsage means that the user must change the command or its configuration.
	WrongUsage
	// Invalid means that the job finished, but trials are invalid or checks failed.
	Invalid
	// MissedThreshold means that a result is under a threshold that the user set.
	MissedThreshold
)

// An Error is an error with its class.
type Error struct {
	Class Class
	error
}

func (e Error) Unwrap() error { return e.error }

// ClassOf returns the class of an error that is not nil.
func ClassOf(err error) Class {
	classed, _ := errors.AsType[Error](err)
	return classed.Class
}

// Usage marks an error as WrongUsage, unless it is nil or already has a class.
func Usage(err error) error {
	if _, classed := errors.AsType[Error](err); classed || err == nil {
		return err
	}
	return Error{WrongUsage, err}
}

func usagef(format string, args ...any) error { return Error{WrongUsage, fmt.Errorf(format, args...)} }

func invalidf(format string, args ...any) error { return Error{Invalid, fmt.Errorf(format, args...)} }

// usageIf marks an error as wrong usage if it is one of the given ones.
func usageIf(err error, causes ...error) error {
	if slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) }) {
		return Usage(err)
	}
	return err
}
