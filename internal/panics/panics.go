// Package panics turns a panic into an error, so that a bug in one trial still
// lets every trial tear down.
package panics

import (
	"fmt"
	"runtime/debug"
)

// Catch returns the error of f or, if f panics, an error with the stack.
func Catch(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("a bug in Flagrant: %v\n%s", value, debug.Stack())
		}
	}()
	return f()
}
