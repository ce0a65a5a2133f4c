// Package relay stands between a scanner and its target, and witnesses what
// passes. It copies bytes and understands no protocol, so malformed requests,
// smuggling and WebSockets behave as they would directly.
package relay

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"flagrant/flags"
	"flagrant/internal/results"
	"flagrant/internal/tunnel"
)

// A Relay serves the ports of one trial.
type Relay struct {
	finder *flags.Finder
	ctx    context.Context
	cancel context.CancelFunc
	active sync.WaitGroup

	connections, sent, received atomic.Int64
	served, firstSent           atomic.Pointer[time.Time]
	fault                       atomic.Pointer[error]
}

// A Dialer opens a connection to one of the target's ports.
type Dialer func(context.Context) (net.Conn, error)

// New returns a relay that watches for a flag, which may be empty.
func New(flag string) *Relay {
	ctx, cancel := context.WithCancel(context.Background())
	return &Relay{finder: flags.NewFinder(flag), ctx: ctx, cancel: cancel}
}

// Listen relays a tcp or udp address, whose port may be 0 for any, and returns
// its port. Over UDP each sender counts as a connection.
func (r *Relay) Listen(network string, address netip.AddrPort, dial Dialer) (uint16, error) {
	for try := 1; ; try++ {
		listener, err := tunnel.Listen(network, address.String())
		if err != nil {
			return 0, err
		}
		port := tunnel.Port(listener)
		if address.Addr().IsLoopback() {
			// "localhost" also means ::1, where the port must not be someone else's.
			twin, err := tunnel.Listen(network, netip.AddrPortFrom(netip.IPv6Loopback(), port).String())
			if errors.Is(err, syscall.EADDRINUSE) {
				listener.Close()
				if try == 10 {
					return 0, err
				}
				continue
			}
			if err == nil {
				r.active.Go(func() { r.accept(twin, dial) })
			}
		}
		r.active.Go(func() { r.accept(listener, dial) })
		return port, nil
	}
}

func (r *Relay) accept(listener net.Listener, dial Dialer) {
	context.AfterFunc(r.ctx, func() { listener.Close() })
	tunnel.Accept(listener, func(scanner net.Conn) {
		r.connections.Add(1)
		r.active.Go(func() { r.serve(scanner, dial) })
	}, r.fail)
}

func (r *Relay) serve(scanner net.Conn, dial Dialer) {
	target, err := dial(r.ctx)
	if err != nil {
		r.fail(err)
		tunnel.Reset(scanner)
		return
	}
	watch := r.finder.Watch()
	fromScanner := func(data []byte) {
		size := int64(len(data))
		if isFirst := r.sent.Add(size) == size; isFirst {
			r.firstSent.Store(new(time.Now()))
		}
	}
	fromTarget := func(data []byte) {
		r.received.Add(int64(len(data)))
		if r.served.Load() != nil {
			return
		}
		_, _ = watch.Write(data)
		if watch.Match != nil {
			r.served.CompareAndSwap(nil, new(time.Now().UTC()))
		}
	}
	tunnel.Join(r.ctx, scanner, target, fromScanner, fromTarget)
}

// fail notes a connection that was lost for want of this machine's resources.
// A target that refuses one would have refused it directly too.
func (r *Relay) fail(err error) {
	if tunnel.Exhausted(err) {
		r.fault.CompareAndSwap(nil, new(fmt.Errorf("the relay dropped a connection: %w", err)))
	}
}

// SentBy reports whether the scanner had sent anything by a moment. The zero time stands for now.
func (r *Relay) SentBy(moment time.Time) bool {
	first := r.firstSent.Load()
	return first != nil && (moment.IsZero() || !first.After(moment))
}

// Close ends every connection. Its error says that the relay itself failed the
// scanner at some point, so that a miss is not established.
func (r *Relay) Close() (results.Traffic, error) {
	r.cancel()
	r.active.Wait()
	traffic := results.Traffic{
		Connections: r.connections.Load(),
		BytesSent:   r.sent.Load(), BytesReceived: r.received.Load(), FlagServed: r.served.Load(),
	}
	if fault := r.fault.Load(); fault != nil {
		return traffic, *fault
	}
	return traffic, nil
}
