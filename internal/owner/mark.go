package owner

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

const (
	markFile = "mark"
	// endLimit is how long killed processes may take to go.
	endLimit = 10 * time.Second
)

// A Mark is a random number that a process hands down to all its descendants.
// It proves whose they are after their parents have died, which a process id
// cannot, since ids are used again. Only Linux has marks.
type Mark uint64

// NewMark returns a mark that no process bears.
func NewMark() Mark { return Mark(1<<62 | rand.Uint64N(1<<62)) }

// Bear marks this process and all that it goes on to start. Sweep kills them if the owner dies.
func (o *Owner) Bear(mark Mark) error {
	if err := os.WriteFile(filepath.Join(o.dir, markFile), fmt.Append(nil, mark), 0o600); err != nil {
		return err
	}
	return mark.putOnSelf()
}

// End kills every process that bears the mark, and returns once none of them runs.
func (m Mark) End() error {
	deadline := time.Now().Add(endLimit)
	// They may be forking meanwhile.
	for m.kill() > 0 {
		if time.Now().After(deadline) {
			return fmt.Errorf("some of a scanner's processes still run %s after they were killed", endLimit)
		}
		time.Sleep(10 * time.Millisecond)
	}
	return nil
}

// kill returns how many of the processes were still running.
func (m Mark) kill() (running int) {
	pids, _ := process.Pids()
	for _, pid := range pids {
		if !m.isOn(int(pid)) {
			continue
		}
		// A handle stays with its process, so the mark is read again once it is held.
		handle, _ := os.FindProcess(int(pid))
		if m.isOn(int(pid)) {
			status, _ := (&process.Process{Pid: pid}).Status()
			if handle.Kill() == nil && !slices.Contains(status, process.Zombie) {
				running++
			}
		}
		_ = handle.Release()
	}
	return running
}

// endMarked ends the processes that a dead owner started, if it marked them.
func endMarked(dir string) error {
	text, _ := os.ReadFile(filepath.Join(dir, markFile))
	number, _ := strconv.ParseUint(string(text), 10, 64)
	// A file that is missing or damaged could name a number that other processes have.
	if number>>62 != 1 {
		return nil
	}
	return Mark(number).End()
}
