package owner

import "golang.org/x/sys/unix"

// A mark is kept as the soft limit on file locks, which Linux hands down and does
// not enforce. Unlike a variable, it survives `env -i` and a rewritten process title.
func (m Mark) putOnSelf() error {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_LOCKS, &limit); err != nil {
		return err
	}
	if limit.Max < uint64(m) {
		// The system's hard limit leaves no room for a mark, and a scan can do without.
		return nil
	}
	limit.Cur = uint64(m)
	return unix.Setrlimit(unix.RLIMIT_LOCKS, &limit)
}

func (m Mark) isOn(pid int) bool {
	var limit unix.Rlimit
	return unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) == nil && limit.Cur == uint64(m)
}
