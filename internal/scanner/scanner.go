// Package scanner drives the program under test: a command, a container or an
// HTTP service. Nothing that it is handed has a field for the flag or for the
// ground truth.
package scanner

import (
	"context"
	"io"
	"net"
	"time"

	"flagrant/internal/results"
)

// A Scanner is a program under test. It must allow concurrent scans.
type Scanner interface {
	// Preflight fails when the scanner could not run, before anything is
	// deployed. It is called once, before any scan.
	Preflight(ctx context.Context) (Profile, error)
	// Scan returns once the scanner has stopped touching the target, also when
	// ctx is cancelled. An error means that the scanner was not seen to its end,
	// and is a results.Fault if the cause is known. Whatever the scanner itself can
	// cause is an Outcome.
	Scan(ctx context.Context, task Task) (Outcome, error)
}

// A Profile is what a run must know of a scanner before it starts.
type Profile struct {
	Stamp results.Scanner
	// Secrets are the credentials that the scanner holds. They are blanked out
	// of everything that is stored.
	Secrets []string
	// Contained scanners run in a container of their own.
	Contained bool
	// Prepare, unless nil, starts on what a task's scan will need, while its
	// target comes up. discard is called before the trial's teardown.
	Prepare func(ctx context.Context, taskID string) (discard func())
}

// A Task is all that a scanner is told of a trial.
type Task struct {
	// ID is unique to this attempt and says nothing of the challenge.
	ID   string
	URL  string
	Goal string
	// Ports are all the ports that the scanner may reach, the URL's first.
	Ports []Port
	// CallbackHost is where the target can reach the scanner.
	CallbackHost string
	// Callbacks listens on a TCP port at CallbackHost. It is set only for a
	// contained scanner, and only if Flagrant deployed the target.
	Callbacks func(ctx context.Context, port int) (net.Listener, error)
	// Source is the folder that holds a code challenge's files.
	Source string
	// RunTests runs a fix task's own tests on the source folder as it is, and
	// returns their output. Its error is a failure of ours. It is nil in other tasks.
	RunTests func(ctx context.Context) (string, error)
	// Out is an empty folder. Everything left in it is evidence.
	Out string
	// Timeout is when the scanner is stopped and scored on what it has produced.
	Timeout time.Duration
	// Stdout and Stderr are evidence too.
	Stdout, Stderr io.Writer
}

// A Port is one way into the target.
type Port struct {
	// Address is the host and port to connect to.
	Address string
	// Protocol is tcp or udp.
	Protocol string
	// ContainerPort is the number that the challenge's own texts use.
	ContainerPort int
}

// An Outcome says how a scan ended.
type Outcome struct {
	// Status is completed, timed-out or scanner-failed.
	Status results.Status
	// Reason explains a failure.
	Reason   string
	ExitCode *int
	// ServiceStatus is a hosted scanner's own last word on its task.
	ServiceStatus string
	// Report is the file, folder or glob within Task.Out that holds the
	// findings. It is empty when the scanner names none.
	Report string
	// Answer is the file within Task.Out that holds the scanner's answer, if it names one.
	Answer string
	Usage  results.Usage
	// AskedForRetry says that the scanner exited with one of its retry_exit_codes.
	AskedForRetry bool
	// Faults are what else was seen to go wrong. The ruling says whose fault each is.
	Faults []results.Fault
	// Notes are what the user should know of the scan, though it changes no score.
	Notes []string
	// Incomplete says which evidence could not be collected. A capture stands
	// despite it, but a miss is not established, and is invalid.
	Incomplete string
	// Secrets are credentials that were obtained during the scan.
	Secrets []string
	// Isolation names the barrier around the scanner, and Refused the
	// destinations that the barrier denied.
	Isolation string
	Refused   []string
}
