package engine

import (
	"errors"
	"net/netip"
	"strings"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// hostRoutes lists the IPv4 ranges that this machine routes, in every table,
// apart from default routes and the engine's own bridges.
func hostRoutes() ([]netip.Prefix, error) {
	anyTable := &netlink.Route{Table: unix.RT_TABLE_UNSPEC}
	routes, err := netlink.RouteListFiltered(netlink.FAMILY_V4, anyTable, netlink.RT_FILTER_TABLE)
	// The listing is interrupted whenever the engine makes a network, but is still usable.
	if err != nil && !errors.Is(err, netlink.ErrDumpInterrupted) {
		return nil, err
	}
	var prefixes []netip.Prefix
	for _, route := range routes {
		prefix, err := netip.ParsePrefix(route.Dst.String())
		// A prefix shorter than /8 is the default route, or one of the parts that a VPN splits it into.
		if err != nil || prefix.Bits() < 8 || route.Table == unix.RT_TABLE_LOCAL {
			continue
		}
		if route.LinkIndex != 0 {
			link, err := netlink.LinkByIndex(route.LinkIndex)
			if err != nil || isEngineBridge(link.Attrs().Name) {
				continue
			}
		}
		prefixes = append(prefixes, prefix)
	}
	return prefixes, nil
}

// The engine names a bridge after the first 12 digits of its network's id.
func isEngineBridge(name string) bool {
	id, named := strings.CutPrefix(name, "br-")
	return named && len(id) == 12 && strings.Trim(id, "0123456789abcdef") == ""
}
