//go:build !linux

package supervise

// tether does nothing where the kernel cannot be asked to kill a process group.
func tether(int) error { return nil }
