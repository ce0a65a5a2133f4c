// Package supervise runs a command so that none of its processes outlives it.
//
// A second Flagrant process, the supervisor, is the command's parent. It reads
// its job from a pipe, and stops the command when that pipe closes, which the
// kernel sees to even if Flagrant is killed. If the supervisor is killed, the
// kernel kills the command's process group, and the rest are found by their mark.
package supervise

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"flagrant/internal/cachedir"
	"flagrant/internal/owner"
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
	// Terminal, unless zero, gives the command a terminal. All its output then goes to stdout.
	Terminal Size
	// Mark is set by Run.
	Mark owner.Mark
}

// A Result says how a command ended.
type Result struct {
	// Code is 128 plus the signal's number when a signal ended the command.
	Code     int
	TimedOut bool
	// Interrupted says that the supervisor got a signal, which the command can
	// send as well as anyone. Code then means nothing.
	Interrupted bool
	// LeftRunning says that the command ended before some of its processes, which were killed.
	LeftRunning bool
}

// A message comes from the supervisor: an empty one just before it starts the
// command, and one when that has failed or the last process has gone.
type message struct {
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
	cache, err := cachedir.Path()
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
	// The command could read its parent's environment in /proc, so the supervisor gets only what it needs.
	supervisor.Env = []string{"FLAGRANT_CACHE=" + cache}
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

	done := make(chan struct{})
	defer close(done)
	go killIfStopped(supervisor.Process, done)

	job.Mark = owner.NewMark()
	result, err := converse(job, supervisor.Process, jobPipe, messages)
	jobPipe.Close()
	waitErr := supervisor.Wait()
	// A signal may end the supervisor at any time, so its own exit code says nothing.
	_, exited := errors.AsType[*exec.ExitError](waitErr)
	if exited {
		// It may have left its folder, which a later sweep removes if this one cannot.
		_ = owner.Sweep()
	}
	switch {
	case (err != nil || result.Interrupted) && ctx.Err() != nil:
		return result, ctx.Err()
	case err == nil && waitErr != nil && !exited && !errors.Is(waitErr, exec.ErrWaitDelay):
		return result, fmt.Errorf("store the scanner's output: %w", waitErr)
	}
	return result, err
}

// converse sends the job, and reads the supervisor's two messages.
func converse(job Job, supervisor *os.Process, jobPipe io.Writer, messages io.Reader) (Result, error) {
	if err := gob.NewEncoder(jobPipe).Encode(job); err != nil {
		return Result{}, fmt.Errorf("instruct the scanner's supervisor: %w", err)
	}
	decoder := gob.NewDecoder(messages)
	var last message
	if err := decoder.Decode(&last); err != nil {
		return Result{}, fmt.Errorf("the scanner's supervisor died: %w", err)
	}
	if err := decoder.Decode(&last); err != nil {
		// Nothing else would end the command. The supervisor has not been waited
		// for, so no other session can have its id.
		_ = supervisor.Kill()
		(&tree{leader: supervisor.Pid}).signal(syscall.SIGKILL)
		return Result{Interrupted: true}, job.Mark.End()
	}
	if last.Error != "" {
		return Result{}, errors.New(last.Error)
	}
	return last.Result, nil
}

// killIfStopped watches the supervisor until done closes. One that SIGSTOP has halted would never answer.
func killIfStopped(supervisor *os.Process, done <-chan struct{}) {
	for {
		select {
		case <-done:
			return
		case <-time.After(500 * time.Millisecond):
		}
		status, _ := (&process.Process{Pid: int32(supervisor.Pid)}).Status()
		if slices.Contains(status, process.Stop) {
			_ = supervisor.Kill()
		}
	}
}
