// Package loopback names the address on which Flagrant listens unless it is
// told otherwise.
package loopback

import "net/netip"

// Address is 127.0.0.1.
var Address = netip.AddrFrom4([4]byte{127, 0, 0, 1})
