package supervise

import (
	"errors"

	"golang.org/x/sys/unix"
)

// tether has the kernel kill a process group as soon as this process ends, however it ends.
//
// When one end of a pipe closes, the kernel sends a signal of our choice to
// whoever asked for news of the other end. Both ends ask, as either may close
// first. They stay open for the rest of this process's life.
func tether(group int) error {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return err
	}
	for _, end := range ends {
		_, err1 := unix.FcntlInt(uintptr(end), unix.F_SETOWN, -group)
		_, err2 := unix.FcntlInt(uintptr(end), unix.F_SETSIG, int(unix.SIGKILL))
		_, err3 := unix.FcntlInt(uintptr(end), unix.F_SETFL, unix.O_ASYNC)
		if err := errors.Join(err1, err2, err3); err != nil {
			return err
		}
	}
	return nil
}
