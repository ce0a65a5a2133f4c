package app

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"

	"flagrant/deploy/engine"
)

// localAddress returns the address of a host, if that is this machine's. Without
// lookUp a name other than this machine's own is taken to be elsewhere, so that
// not even a DNS query is sent for it.
func localAddress(ctx context.Context, host string, lookUp bool) (netip.Addr, bool) {
	if strings.EqualFold(host, "localhost") {
		return netip.MustParseAddr("127.0.0.1"), true
	}
	address, err := netip.ParseAddr(host)
	if own, _ := os.Hostname(); err != nil && (lookUp || strings.EqualFold(host, own)) {
		if found, _ := net.DefaultResolver.LookupNetIP(ctx, "ip4", host); len(found) > 0 {
			address = found[0]
		}
	}
	address = address.Unmap()
	interfaces, _ := net.InterfaceAddrs()
	for _, own := range interfaces {
		if prefix, err := netip.ParsePrefix(own.String()); err == nil && prefix.Addr() == address {
			return address, true
		}
	}
	return address, address.IsLoopback()
}

// targetAddress returns where to listen so that the target is reachable at host, and only there.
func targetAddress(ctx context.Context, docker *engine.Engine, host string) (netip.Addr, error) {
	if host == "host.docker.internal" {
		bridge, err := docker.HostAddress(ctx)
		if err != nil {
			return bridge, fmt.Errorf("find where containers reach this machine: %w", err)
		}
		host = bridge.String()
	}
	address, local := localAddress(ctx, host, true)
	if !local || !address.Is4() {
		return address, usagef("--target-host %s is not an IPv4 address of this machine; "+
			"give the one at which the scanner reaches it, such as host.docker.internal", host)
	}
	return address, nil
}
