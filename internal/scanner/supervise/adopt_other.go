//go:build !linux

package supervise

// adoptsOrphans is false where the kernel hands orphans to process 1. One that
// has also left the session, as a daemon does, is then out of reach.
const adoptsOrphans = false

func adoptOrphans() error { return nil }
