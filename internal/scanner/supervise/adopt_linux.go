package supervise

import "golang.org/x/sys/unix"

// adoptsOrphans says that a process whose parent dies becomes the supervisor's
// child, so the tree is gone exactly when the supervisor has no children.
const adoptsOrphans = true

func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }
