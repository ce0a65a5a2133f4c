package supervise

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

const (
	pollInterval = 20 * time.Millisecond
	killLimit    = 10 * time.Second
	// flushLimit is how long the later commands of a pipeline have to end by themselves.
	flushLimit = time.Second
)

// A tree is a command's process and all that it has started.
type tree struct {
	// leader is the supervisor, and root the command.
	leader, root int
	// exited gives the root's exit code.
	exited chan int
	// childless closes when the supervisor has reaped its last child.
	childless chan struct{}
	// members are the processes last seen in the tree. Where orphans are not
	// adopted, this is all that ties them to it once their parent has died.
	members map[int]bool
}

func newTree(root int) *tree {
	t := &tree{leader: os.Getpid(), root: root, exited: make(chan int, 1), childless: make(chan struct{})}
	go t.reap()
	return t
}

// reap collects every child that ends, adopted orphans too, until none is left.
func (t *tree) reap() {
	defer close(t.childless)
	reported := false
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if errors.Is(err, syscall.ECHILD) {
			return
		}
		if pid == t.root && !reported {
			reported = true
			t.exited <- exitCode(status)
		}
	}
}

func exitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// survey lists the tree anew: the processes of the supervisor's session, those
// seen before, and the descendants of both.
func (t *tree) survey() {
	pids, _ := process.Pids()
	children := map[int][]int{}
	var queue []int
	for _, pid := range pids {
		if parent, err := (&process.Process{Pid: pid}).Ppid(); err == nil {
			children[int(parent)] = append(children[int(parent)], int(pid))
		}
		session, _ := unix.Getsid(int(pid))
		remembered := !adoptsOrphans && t.members[int(pid)]
		if session == t.leader || int(pid) == t.leader || remembered {
			queue = append(queue, int(pid))
		}
	}
	t.members = map[int]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		if pid := queue[0]; !t.members[pid] {
			t.members[pid] = true
			queue = append(queue, children[pid]...)
		}
	}
	delete(t.members, t.leader)
}

func (t *tree) signal(signal syscall.Signal) {
	t.survey()
	for pid := range t.members {
		_ = syscall.Kill(pid, signal)
	}
}

// stop asks the tree to end, and gives it time to. A process that reads another's output,
// as grep does in `curl | grep`, is asked last: the signal would lose what it has not yet
// written, while the end of its input makes it write that and exit.
func (t *tree) stop(signal syscall.Signal) {
	t.survey()
	outputs := map[string]bool{}
	for pid := range t.members {
		outputs[pipeAt(pid, syscall.Stdout)] = true
	}
	readers := map[int]bool{}
	// Parents, which as a rule have the lower ids, come first. A shell that saw its
	// child end before its own signal arrived would exit without running its trap.
	for _, pid := range slices.Sorted(maps.Keys(t.members)) {
		if input := pipeAt(pid, syscall.Stdin); input != "" && outputs[input] {
			readers[pid] = true
		} else {
			_ = syscall.Kill(pid, signal)
		}
	}
	if len(readers) > 0 && !t.wait(flushLimit) {
		t.survey()
		for pid := range readers {
			if t.members[pid] {
				_ = syscall.Kill(pid, signal)
			}
		}
	}
	t.wait(Grace)
}

// pipeAt names the pipe that a process has open under a descriptor, where /proc shows one.
func pipeAt(pid, descriptor int) string {
	name, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", pid, descriptor))
	if !strings.HasPrefix(name, "pipe:") {
		return ""
	}
	return name
}

// wait reports whether the whole tree ended within the limit.
func (t *tree) wait(limit time.Duration) bool {
	deadline := time.After(limit)
	select {
	case <-t.childless:
	case <-deadline:
		return false
	}
	for !adoptsOrphans {
		t.survey()
		if len(t.members) == 0 {
			break
		}
		select {
		case <-time.After(pollInterval):
		case <-deadline:
			return false
		}
	}
	return true
}

// kill ends what is left of the tree, which may be forking meanwhile.
func (t *tree) kill() bool {
	deadline := time.Now().Add(killLimit)
	for !t.wait(pollInterval) {
		if time.Now().After(deadline) {
			return false
		}
		t.signal(syscall.SIGKILL)
	}
	return true
}
