package supervise

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// A Size is a terminal's, in characters.
type Size struct{ Rows, Columns uint16 }

// A terminal stands between a command and the supervisor's stdout.
type terminal struct {
	// ours is kept open to the end, as closing it would hang the supervisor's session up.
	ours, theirs *os.File
	copied       chan struct{}
}

// openTerminal makes a terminal the session's own, with cmd in its foreground.
func openTerminal(size Size, cmd *exec.Cmd) (*terminal, error) {
	ours, theirs, err := pty.Open()
	if err == nil {
		err = pty.Setsize(theirs, &pty.Winsize{Rows: size.Rows, Cols: size.Columns})
	}
	if err == nil {
		err = unix.IoctlSetInt(int(theirs.Fd()), unix.TIOCSCTTY, 0)
	}
	if err != nil {
		return nil, fmt.Errorf("open a terminal: %w; remove tty from the scanner's file", err)
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs, theirs, theirs
	cmd.SysProcAttr.Foreground, cmd.SysProcAttr.Ctty = true, int(theirs.Fd())
	t := &terminal{ours: ours, theirs: theirs, copied: make(chan struct{})}
	go func() {
		defer close(t.copied)
		// A terminal's output ends with an error.
		_, _ = io.Copy(os.Stdout, ours)
	}()
	return t, nil
}

// drain waits for the last of the output, once the command's processes are gone.
func (t *terminal) drain() {
	t.theirs.Close()
	select {
	case <-t.copied:
	case <-time.After(Grace):
		// The command handed its terminal to a process that goes on.
	}
}
