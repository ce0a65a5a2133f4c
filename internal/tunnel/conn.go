package tunnel

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hashicorp/yamux"
)

// A message opens a stream, or answers the one that did.
type message struct {
	// Listener is the id of the listener to make, or of the one that accepted
	// this connection. A request without one is for a dial.
	Listener         int64
	Network, Address string
	Error            string
	Exhausted        bool
}

// A conn is a connection within a tunnel. A yamux stream can end in only one
// way and keeps no boundaries, so data travels in chunks that start with their
// length. A chunk is a datagram, an empty one is a half-close, and a stream
// that ends without one was reset.
type conn struct {
	net.Conn

	length [2]byte
	// have counts the bytes of length that were read, and left those of the chunk that were not.
	have, left int
	readEnded  bool

	writing    sync.Mutex
	chunk      []byte
	writeEnded bool

	// gone is set once nobody will read what is written.
	gone atomic.Bool
}

func openStream(session *yamux.Session, m message) (*conn, error) {
	stream, err := session.OpenStream()
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: stream}
	return c, c.send(m)
}

// acceptStreams serves each stream, with its first message, until the session ends.
func acceptStreams(session *yamux.Session, serve func(*conn, message)) {
	for {
		stream, err := session.AcceptStream()
		if err != nil {
			return
		}
		go func() {
			c := &conn{Conn: stream}
			if m, err := c.receive(); err == nil {
				serve(c, m)
			} else {
				c.abort()
			}
		}()
	}
}

func (c *conn) send(m message) error {
	data, _ := json.Marshal(m)
	_, err := c.Write(data)
	return err
}

func (c *conn) receive() (m message, err error) {
	data := make([]byte, 1024)
	n, err := c.Read(data)
	if err == nil {
		err = json.Unmarshal(data[:n], &m)
	}
	return m, err
}

func (c *conn) Read(data []byte) (int, error) {
	if c.readEnded {
		return 0, io.EOF
	}
	if c.left == 0 {
		n, err := io.ReadFull(c.Conn, c.length[c.have:])
		c.have += n
		if err != nil {
			return 0, c.readError(err)
		}
		c.have = 0
		c.left = int(binary.BigEndian.Uint16(c.length[:]))
		if c.left == 0 {
			c.readEnded = true
			go c.awaitClose()
			return 0, io.EOF
		}
	}
	n, err := io.ReadFull(c.Conn, data[:min(len(data), c.left)])
	c.left -= n
	return n, c.readError(err)
}

// awaitClose keeps reading after a half-close, so that writes fail once the other end closes altogether.
func (c *conn) awaitClose() {
	_, err := c.Conn.Read(c.length[:])
	_ = c.readError(err)
}

// readError gives the error that a socket would. Any but a timeout ends the connection.
func (c *conn) readError(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, yamux.ErrTimeout) {
		return os.ErrDeadlineExceeded
	}
	c.abort()
	return syscall.ECONNRESET
}

func (c *conn) Write(data []byte) (n int, err error) {
	for piece := range slices.Chunk(data, bufferSize) {
		if err := c.writeChunk(piece); err != nil {
			return n, err
		}
		n += len(piece)
	}
	return n, nil
}

func (c *conn) writeChunk(data []byte) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	if c.writeEnded || c.gone.Load() {
		return syscall.EPIPE
	}
	c.writeEnded = len(data) == 0
	c.chunk = append(binary.BigEndian.AppendUint16(c.chunk[:0], uint16(len(data))), data...)
	_, err := c.Conn.Write(c.chunk)
	return err
}

func (c *conn) CloseWrite() error { return c.writeChunk(nil) }

// Close, like a socket's, returns at once and lets what was written arrive.
func (c *conn) Close() error {
	go func() {
		_ = c.CloseWrite()
		c.abort()
	}()
	return c.SetReadDeadline(time.Now())
}

func (c *conn) abort() {
	c.gone.Store(true)
	_ = c.SetDeadline(time.Now())
	_ = c.Conn.Close()
}
