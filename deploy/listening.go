package deploy

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/moby/moby/api/types/container"
)

// listening returns the TCP ports that a container accepts connections on from
// outside itself. It sends no traffic, which a service might count or log.
// known is false if the container has no program to list its sockets with.
func (r *readiness) listening(ctx context.Context, state container.InspectResponse) (ports []uint16, known bool) {
	if ports, known := localListeners(state); known {
		return ports, true
	}
	r.nextProbe = time.Now().Add(100 * time.Millisecond)
	return r.askListeners(ctx, state)
}

// localListeners reads a container's sockets directly, which it can if the engine shares our kernel.
func localListeners(state container.InspectResponse) (ports []uint16, known bool) {
	proc := fmt.Sprintf("/proc/%d/", state.State.Pid)
	if cgroup, _ := os.ReadFile(proc + "cgroup"); !strings.Contains(string(cgroup), state.ID) {
		return nil, false
	}
	v4, _ := os.ReadFile(proc + "net/tcp")
	v6, _ := os.ReadFile(proc + "net/tcp6")
	return parseListeners(string(v4) + string(v6)), true
}

// askListeners has the container list its own sockets.
func (t *Target) askListeners(ctx context.Context, state container.InspectResponse) (ports []uint16, known bool) {
	command := []string{"cat", "/proc/net/tcp", "/proc/net/tcp6"}
	code, tables, err := t.engine.Exec(ctx, state.ID, command, 10*time.Second)
	// The engine reports a program that is not there as 126 or 127.
	return parseListeners(tables), err != nil || code < 126
}

// parseListeners reads the kernel's socket tables, whose addresses are
// hexadecimal words in little-endian order.
func parseListeners(tables string) (ports []uint16) {
	const listen, loopback6 = "0A", "00000000000000000000000001000000"
	for line := range strings.Lines(tables) {
		fields := strings.Fields(line)
		if len(fields) < 4 || fields[3] != listen {
			continue
		}
		address, port, _ := strings.Cut(fields[1], ":")
		onLoopback := address == loopback6 || strings.HasSuffix(address, "7F")
		if number, err := strconv.ParseUint(port, 16, 16); err == nil && !onLoopback {
			ports = append(ports, uint16(number))
		}
	}
	return ports
}
