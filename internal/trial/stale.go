package trial

import (
	"errors"
	"io"
	"net"
	"sync/atomic"

	"flagrant/flags"
	"flagrant/internal/tunnel"
)

// A staleFlag is one of the corpus's default flags, and what the relay saw of it.
type staleFlag struct {
	text   string
	finder *flags.Finder
	// sent says that the scanner sent it first, so that the target may only be repeating it.
	sent, served atomic.Bool
}

func newStaleFlags(texts []string) (stale []*staleFlag) {
	for _, text := range texts {
		stale = append(stale, &staleFlag{text: text, finder: flags.NewFinder(text)})
	}
	return stale
}

// A staleConn is a TCP connection to the target that notices one stale flag.
type staleConn struct {
	net.Conn
	flag             *staleFlag
	in, out          *flags.Watch
	readAll, sentAll atomic.Bool
}

func (f *staleFlag) watch(conn net.Conn) net.Conn {
	return &staleConn{Conn: conn, flag: f, in: f.finder.Watch(), out: f.finder.Watch()}
}

func (c *staleConn) Read(data []byte) (int, error) {
	n, err := c.Conn.Read(data)
	_, _ = c.in.Write(data[:n])
	if c.in.Match != nil && !c.flag.sent.Load() {
		c.flag.served.Store(true)
	}
	c.readAll.Store(errors.Is(err, io.EOF))
	return n, err
}

func (c *staleConn) Write(data []byte) (int, error) {
	_, _ = c.out.Write(data)
	if c.out.Match != nil {
		c.flag.sent.Store(true)
	}
	return c.Conn.Write(data)
}

// CloseWrite passes on the end of what the scanner sends.
func (c *staleConn) CloseWrite() error {
	c.sentAll.Store(true)
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return nil
}

// Close lets the target see a failure, as it would directly, unless both sides had finished.
func (c *staleConn) Close() error {
	if c.readAll.Load() && c.sentAll.Load() {
		return c.Conn.Close()
	}
	tunnel.Reset(c.Conn)
	return nil
}
