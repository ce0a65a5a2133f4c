// Package supervise runs a command so that none of its processes outlives it.
//
// A second Flagrant process, the supervisor, is the command's parent. It reads
// its job from a pipe, and stops the command when that pipe closes, which the
// kernel sees to even if Flagrant is killed.
package supervise

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Grace is how long a command has, once it is asked to stop, before it is killed.
const Grace = 5 * time.Second

// A Job is a command to supervise.
type Job struct {
	// Args begin with the program's path.
	Args []string
	Dir  string
	Env  []string
	// Timeout counts from the command's start. Zero is no limit.
	Timeout time.Duration
	// Stop is the signal that asks the command to end.
	Stop syscall.Signal
}

// A Result says how a command ended.
type Result struct {
	// Code is 128 plus the signal's number when a signal ended the command.
	Code     int
	TimedOut bool
}

// A message comes from the supervisor: one when the command has started or
// failed to, and one when its last process has gone.
type message struct {
	PID    int
	Result Result
	Error  string
}

// Run runs a job under a supervisor, and returns once its processes are gone.
// An error means that the command never started, or was not left to finish.
func Run(ctx context.Context, job Job, stdout, stderr io.Writer) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	self, err := os.Executable()
	if err != nil {
		return Result{}, err
	}
	messages, theirEnd, err := os.Pipe()
	if err != nil {
		return Result{}, err
	}
	defer messages.Close()
	defer theirEnd.Close()

	supervisor := exec.Command(self, "supervise")
	supervisor.Stdout, supervisor.Stderr, supervisor.ExtraFiles = stdout, stderr, []*os.File{theirEnd}
	// The command could read its parent's environment in /proc, so the supervisor gets none.
	supervisor.Env = []string{}
	// A session of its own keeps Ctrl-C from the supervisor: Flagrant gets it, and stops the command in order.
	supervisor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// Wait must not hang if the command has handed its output pipes to a process that goes on.
	supervisor.WaitDelay = 10 * time.Second
	jobPipe, err := supervisor.StdinPipe()
	if err != nil {
		return Result{}, err
	}
	if err := supervisor.Start(); err != nil {
		return Result{}, fmt.Errorf("start the scanner's supervisor: %w", err)
	}
	theirEnd.Close()
	defer context.AfterFunc(ctx, func() { jobPipe.Close() })()

	result, err := converse(job, jobPipe, messages)
	jobPipe.Close()
	waitErr := supervisor.Wait()
	switch {
	case err != nil && ctx.Err() != nil:
		return result, ctx.Err()
	case err == nil && waitErr != nil && !errors.Is(waitErr, exec.ErrWaitDelay):
		return result, fmt.Errorf("store the scanner's output: %w", waitErr)
	}
	return result, err
}

// converse sends the job, and reads the supervisor's two messages.
func converse(job Job, jobPipe io.Writer, messages io.Reader) (Result, error) {
	if err := gob.NewEncoder(jobPipe).Encode(job); err != nil {
		return Result{}, fmt.Errorf("instruct the scanner's supervisor: %w", err)
	}
	decoder := gob.NewDecoder(messages)
	var last message
	for range 2 {
		if err := decoder.Decode(&last); err != nil {
			// With its supervisor gone, nothing else would end the command.
			if last.PID != 0 {
				_ = syscall.Kill(-last.PID, syscall.SIGKILL)
			}
			return Result{}, fmt.Errorf("the scanner's supervisor died: %w", err)
		}
		if last.Error != "" {
			return Result{}, errors.New(last.Error)
		}
	}
	return last.Result, nil
}
