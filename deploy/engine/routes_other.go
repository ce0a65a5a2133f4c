//go:build !linux

package engine

import (
	"net"
	"net/netip"
)

// hostRoutes lists the networks that this machine is on. Off Linux the engine
// is in a virtual machine, so its subnets never displace this machine's routes.
func hostRoutes() ([]netip.Prefix, error) {
	addresses, err := net.InterfaceAddrs()
	var prefixes []netip.Prefix
	for _, address := range addresses {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			prefixes = append(prefixes, prefix.Masked())
		}
	}
	return prefixes, err
}
