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

	"flagrant/internal/owner"
)

const (
	messagesFD = 3
	// linger lets a process that outlives the command, such as a tee, finish writing.
	linger = 250 * time.Millisecond
)

// Serve is the supervisor's side of Run. It stops the command when ctx ends.
func Serve(ctx context.Context) error {
	var job Job
	if err := gob.NewDecoder(os.Stdin).Decode(&job); err != nil {
		return fmt.Errorf("read the job; only flagrant run can give one: %w", err)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	syscall.CloseOnExec(messagesFD)
	messages := gob.NewEncoder(os.NewFile(messagesFD, "messages"))

	// This fails only if Flagrant has died, and ctx then ends too.
	_ = messages.Encode(message{})
	return messages.Encode(supervise(ctx, job))
}

// supervise runs the job to its end.
func supervise(ctx context.Context, job Job) message {
	neverStarted := func(err error) message { return message{Error: "the scanner never started: " + err.Error()} }
	me, err := owner.Claim()
	if err != nil {
		return neverStarted(err)
	}
	defer me.Release() //nolint:errcheck // a later sweep removes what stays
	if err := errors.Join(me.Bear(job.Mark), adoptOrphans()); err != nil {
		return neverStarted(err)
	}
	cmd := exec.Command(job.Args[0], job.Args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = job.Dir, os.Stdout, os.Stderr
	cmd.Env = append(job.Env, "PWD="+job.Dir)
	// In a group of its own, a script's `kill 0` spares the supervisor.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if job.Terminal != (Size{}) {
		terminal, err := openTerminal(job.Terminal, cmd)
		if err != nil {
			return neverStarted(err)
		}
		defer terminal.drain()
	}
	tree, err := start(cmd)
	if err != nil {
		return neverStarted(err)
	}
	return watch(ctx, job, tree)
}

func start(cmd *exec.Cmd) (*tree, error) {
	err := cmd.Start()
	if errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ENOEXEC) {
		return nil, fmt.Errorf("%w; a script must begin with a #! line that names an installed program, "+
			"and have Unix line endings", err)
	}
	if err != nil {
		return nil, err
	}
	// Without a tether, the mark still leads to the processes.
	_ = tether(cmd.Process.Pid)
	return newTree(cmd.Process.Pid), nil
}

// watch waits until the command ends, its time is up or ctx ends, and then kills what is left.
func watch(ctx context.Context, job Job, tree *tree) message {
	var limit <-chan time.Time
	if job.Timeout > 0 {
		limit = time.After(job.Timeout)
	}
	var last message
	select {
	case last.Result.Code = <-tree.exited:
		last.Result.LeftRunning = !tree.wait(linger)
	case <-limit:
		last.Result.TimedOut = true
		tree.stop(job.Stop)
	case <-ctx.Done():
		tree.stop(job.Stop)
	}
	if !tree.kill() {
		last.Error = "some of the scanner's processes could not be killed: do not run it as another user"
	}
	last.Result.Interrupted = ctx.Err() != nil
	return last
}
