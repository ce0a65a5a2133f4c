package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/events"
	"github.com/moby/moby/client"
)

// stopGrace is how long a command has, once it is asked to stop, before it is killed.
const stopGrace = 5 * time.Second

// An Exit says how a sandbox's command ended.
type Exit struct {
	// Code is 128 plus the signal's number when a signal ended the command.
	Code     int
	TimedOut bool
	// OutOfMemory says that one of its processes was killed for want of memory.
	OutOfMemory bool
	// Lost says that someone else stopped the container, or the one whose network it shares, through the engine.
	Lost bool
}

// Run runs the command, and returns once all its processes are gone. A timeout
// of zero is no limit. An error means that the command never started, or was
// not left to finish; Remove then stops it.
func (s *Sandbox) Run(ctx context.Context, timeout time.Duration, stdout, stderr io.Writer) (Exit, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	api := s.engine.API()
	filters := client.Filters{}.Add("container", s.id).
		Add("event", string(events.ActionKill), string(events.ActionPause))
	if s.options.Network != "" {
		filters.Add("container", s.options.Network)
	}
	kills := api.Events(ctx, client.EventsListOptions{Filters: filters})
	output := client.ContainerAttachOptions{Stream: true, Stdout: true, Stderr: true}
	stream, err := api.ContainerAttach(ctx, s.id, output)
	if err != nil {
		return Exit{}, fmt.Errorf("attach to the container: %w", err)
	}
	defer stream.Close()
	if err := s.engine.StartContainer(ctx, s.id); err != nil {
		return Exit{}, fmt.Errorf("start the container: %w", err)
	}
	context.AfterFunc(ctx, stream.Close)
	start := &streamStart{}
	copied := make(chan error, 1)
	go func() {
		var err error
		if s.options.Columns > 0 {
			// A terminal has one stream, which the engine sends as it is.
			_, err = io.Copy(io.MultiWriter(start, stdout), stream.Reader)
		} else {
			_, err = stdcopy.StdCopy(stdout, io.MultiWriter(start, stderr), stream.Reader)
		}
		copied <- err
	}()
	if s.options.Columns > 0 {
		// Before API 1.42 a terminal can be sized only once it is open. This fails if the command has ended.
		size := client.ContainerResizeOptions{Height: s.options.Rows, Width: s.options.Columns}
		_, _ = api.ContainerResize(ctx, s.id, size)
	}
	exit, err := s.await(ctx, timeout, copied, kills.Messages)
	if err != nil {
		return exit, cmp.Or(context.Cause(ctx), fmt.Errorf("follow the container: %w", err))
	}
	// When init cannot start the command, it prints "[FATAL tini (7)] exec" and the reason.
	_, why, found := bytes.Cut(start.text, []byte(")] exec "))
	if found && exit.Code != 0 && bytes.HasPrefix(start.text, []byte("[FATAL tini (")) {
		return exit, fmt.Errorf("the command did not start in its image: %s", bytes.TrimSpace(why))
	}
	return exit, nil
}

// await waits for the end of the output, which the engine's init holds open while the container runs.
func (s *Sandbox) await(
	ctx context.Context, timeout time.Duration, copied <-chan error, kills <-chan events.Message,
) (exit Exit, err error) {
	var alarm <-chan time.Time
	if timeout > 0 {
		alarm = time.After(timeout)
	}
	// After the timeout the kills are our own.
	noteKill := func() {
		if !exit.TimedOut {
			exit.Lost = true
		}
	}
	signal := cmp.Or(s.options.StopSignal, "SIGTERM")
	for running := true; running; {
		select {
		case <-kills:
			noteKill()
		case <-alarm:
			// This fails if the command has just ended by itself.
			_, err := s.engine.API().ContainerKill(ctx, s.id, client.ContainerKillOptions{Signal: signal})
			if err == nil {
				exit.TimedOut = true
			}
			signal = "SIGKILL"
			alarm = time.After(stopGrace)
		case err := <-copied:
			if err != nil {
				return exit, err
			}
			running = false
		}
	}
	wait := s.engine.API().ContainerWait(ctx, s.id, client.ContainerWaitOptions{})
	select {
	case err := <-wait.Error:
		return exit, err
	case <-wait.Result:
	}
	state, err := s.engine.Inspect(ctx, s.id)
	if err != nil {
		return exit, err
	}
	select {
	case <-kills:
		noteKill()
	default:
	}
	exit.Code, exit.OutOfMemory = state.State.ExitCode, state.State.OOMKilled
	return exit, nil
}

// A streamStart keeps the start of a stream, where init says why it could not start a command.
type streamStart struct{ text []byte }

func (s *streamStart) Write(data []byte) (int, error) {
	s.text = append(s.text, data[:min(len(data), 512-len(s.text))]...)
	return len(data), nil
}
