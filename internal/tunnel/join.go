package tunnel

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"syscall"
	"time"
)

// bufferSize is also the size of the largest datagram that passes whole.
const bufferSize = 16 << 10

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// Join copies both ways until both are done or ctx ends, then closes both
// connections. The end of one direction, and a reset, are passed on as such.
// fromA and fromB, unless nil, see the bytes before they are passed on.
func Join(ctx context.Context, a, b net.Conn, fromA, fromB func([]byte)) {
	defer a.Close()
	defer b.Close()
	stop := context.AfterFunc(ctx, func() {
		Reset(a)
		Reset(b)
	})
	defer stop()
	var other sync.WaitGroup
	other.Go(func() { pass(b, a, fromA) })
	pass(a, b, fromB)
	other.Wait()
}

func pass(to, from net.Conn, see func([]byte)) {
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	for {
		n, err := from.Read(buffer[:])
		if n > 0 {
			if see != nil {
				see(buffer[:n])
			}
			// A server may reply and close before it has read everything. Its
			// reply is still on its way, so the other direction is left to end.
			if _, err := to.Write(buffer[:n]); err != nil {
				if _, datagrams := to.(*net.UDPConn); !datagrams {
					return
				}
			}
		}
		if half, ok := to.(interface{ CloseWrite() error }); ok && errors.Is(err, io.EOF) {
			_ = half.CloseWrite()
			return
		}
		if err != nil {
			Reset(to)
			return
		}
	}
}

// Reset closes a connection so that its other end sees a failure.
func Reset(c net.Conn) {
	switch c := c.(type) {
	case *conn:
		c.abort()
		return
	case *net.TCPConn:
		_ = c.SetLinger(0)
	}
	c.Close()
}

// Accept calls serve with each connection, in turn, until the listener is
// closed. failed is told of any other error.
func Accept(listener net.Listener, serve func(net.Conn), failed func(error)) {
	for {
		c, err := listener.Accept()
		if err == nil {
			serve(c)
			continue
		}
		if errors.Is(err, net.ErrClosed) {
			return
		}
		failed(err)
		time.Sleep(50 * time.Millisecond)
	}
}

var errExhausted = errors.New("the sidecar ran out of resources")

// Exhausted reports whether a connection failed for want of our own resources,
// here or in a sidecar, and so through no fault of either of its ends.
func Exhausted(err error) bool {
	ours := []error{
		errExhausted, syscall.EMFILE, syscall.ENFILE, syscall.ENOBUFS, syscall.ENOMEM, syscall.EADDRNOTAVAIL,
	}
	return slices.ContainsFunc(ours, func(cause error) bool { return errors.Is(err, cause) })
}
