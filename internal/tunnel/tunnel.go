// Package tunnel lets Flagrant dial and listen inside a container's network,
// over nothing but the standard input and output of a sidecar that runs there.
// The sidecar decides nothing: where a connection may lead is up to Flagrant.
//
// This folder is compiled into the sidecar, so it imports no other package of
// this module.
package tunnel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/yamux"
)

// A Tunnel is Flagrant's end. It is safe for concurrent use.
type Tunnel struct {
	session   *yamux.Session
	lastID    atomic.Int64
	listeners sync.Map
}

// config has no timeouts, as a busy machine must not cost a scanner its connections.
func config() *yamux.Config {
	c := yamux.DefaultConfig()
	c.LogOutput = io.Discard
	c.AcceptBacklog = maxConnections
	c.EnableKeepAlive = false
	c.ConnectionWriteTimeout = math.MaxInt64
	c.StreamOpenTimeout = 0
	c.StreamCloseTimeout = 0
	return c
}

// Open speaks to a sidecar, whose other end is in Serve.
func Open(stream io.ReadWriteCloser) (*Tunnel, error) {
	session, err := yamux.Client(stream, config())
	if err != nil {
		return nil, err
	}
	t := &Tunnel{session: session}
	go acceptStreams(session, func(c *conn, m message) {
		if l, ok := t.listeners.Load(m.Listener); !ok || !l.(*listener).offer(c) {
			Reset(c)
		}
	})
	return t, nil
}

// Close ends every connection and listener, and the sidecar.
func (t *Tunnel) Close() error { return t.session.Close() }

// Closed reports whether either end has ended the tunnel.
func (t *Tunnel) Closed() bool { return t.session.IsClosed() }

// Dial connects from the sidecar, over tcp or udp.
func (t *Tunnel) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	c, _, err := t.ask(ctx, message{Network: network, Address: address})
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Listen listens in the sidecar, as the function Listen does here.
func (t *Tunnel) Listen(ctx context.Context, network, address string) (net.Listener, error) {
	id := t.lastID.Add(1)
	l := newListener(t.session.CloseChan())
	t.listeners.Store(id, l)
	c, reply, err := t.ask(ctx, message{Listener: id, Network: network, Address: address})
	if err != nil {
		t.listeners.Delete(id)
		return nil, err
	}
	bound, err := netip.ParseAddrPort(reply.Address)
	l.address, l.release = net.TCPAddrFromAddrPort(bound), c
	return l, err
}

func (t *Tunnel) ask(ctx context.Context, request message) (*conn, message, error) {
	var reply message
	c, err := openStream(t.session, request)
	if err == nil {
		stop := context.AfterFunc(ctx, c.abort)
		reply, err = c.receive()
		if !stop() {
			return nil, reply, context.Cause(ctx)
		}
	}
	switch {
	case err != nil:
		err = fmt.Errorf("the sidecar does not answer: %w", err)
	case reply.Exhausted:
		err = fmt.Errorf("%w: %s", errExhausted, reply.Error)
	case reply.Error != "":
		err = errors.New(reply.Error)
	}
	if err != nil && c != nil {
		c.abort()
	}
	return c, reply, err
}
