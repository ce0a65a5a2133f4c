package relay

import (
	"context"
	"net"
	"net/netip"
	"testing"

	"flagrant/internal/results"
	"flagrant/internal/testkit"
	"flagrant/internal/tunnel"
)

const flag = "flag{5f0c1d9e7a3b4c28b6e1f04a9d7c3e52}"

// serve starts a target that handles each connection, and returns its address.
func serve(tb testing.TB, network string, handle func(net.Conn)) string {
	listener, err := tunnel.Listen(network, "127.0.0.1:0")
	testkit.Must(tb, err)
	tb.Cleanup(func() { listener.Close() })
	go tunnel.Accept(listener, func(c net.Conn) {
		go func() { defer c.Close(); handle(c) }()
	}, func(error) {})
	return listener.Addr().String()
}

// A route puts something between a scanner and a target, and returns the scanner's address.
type route func(tb testing.TB, network, target string) string

// routes has the direct connection as the control of what the others must do.
var routes = map[string]route{
	"direct": func(_ testing.TB, _, target string) string { return target },
	"relay": func(tb testing.TB, network, target string) string {
		address, _ := relayed(tb, network, dialer(network, target))
		return address
	},
	"tunnels": tunnelled,
}

func dialer(network, address string) Dialer {
	return func(ctx context.Context) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, network, address) }
}

func relayed(tb testing.TB, network string, dial Dialer) (address string, end func() (results.Traffic, error)) {
	r, at := New(flag), netip.MustParseAddr("127.0.0.1")
	port, err := r.Listen(network, netip.AddrPortFrom(at, 0), dial)
	testkit.Must(tb, err)
	tb.Cleanup(func() { _, _ = r.Close() })
	return netip.AddrPortFrom(at, port).String(), r.Close
}

// tunnelled is a contained scanner's route, with both sidecars in this process.
func tunnelled(tb testing.TB, network, target string) string {
	sidecar := func() *tunnel.Tunnel {
		ours, theirs := net.Pipe()
		go tunnel.Serve(theirs, tunnel.Listen) //nolint:errcheck // it ends with the tunnel
		t, err := tunnel.Open(ours)
		testkit.Must(tb, err)
		tb.Cleanup(func() { t.Close() })
		return t
	}
	near, far := sidecar(), sidecar()
	relay, _ := relayed(tb, network, func(ctx context.Context) (net.Conn, error) {
		return far.Dial(ctx, network, target)
	})
	listener, err := near.Listen(tb.Context(), network, "127.0.0.1:0")
	testkit.Must(tb, err)
	go tunnel.Accept(listener, func(c net.Conn) {
		go func() {
			if onward, err := net.Dial(network, relay); err == nil {
				tunnel.Join(tb.Context(), c, onward, nil, nil)
			}
		}()
	}, func(error) {})
	return listener.Addr().String()
}
