package tunnel

import (
	"context"
	"io"
	"net"

	"github.com/hashicorp/yamux"
)

// maxConnections bounds what one listener has open, and with it the memory
// that a scanner or a target can make Flagrant use. Further ones wait.
const maxConnections = 4096

// Serve is the sidecar's end of a tunnel, and returns when the stream ends. It
// listens with listen, which is Listen or leads to it.
func Serve(stream io.ReadWriteCloser, listen func(network, address string) (net.Listener, error)) error {
	session, err := yamux.Server(stream, config())
	if err != nil {
		return err
	}
	acceptStreams(session, func(c *conn, request message) {
		var err error
		if request.Listener == 0 {
			err = dialFor(c, request)
		} else {
			var l net.Listener
			l, err = listen(request.Network, request.Address)
			if err == nil {
				acceptFor(c, l, request.Listener, session)
			}
		}
		if err != nil {
			_ = c.send(message{Error: err.Error(), Exhausted: Exhausted(err)})
		}
		c.Close()
	})
	return nil
}

func dialFor(c *conn, request message) error {
	far, err := net.Dial(request.Network, request.Address)
	if err == nil {
		_ = c.send(message{})
		Join(context.Background(), c, far, nil, nil)
	}
	return err
}

// acceptFor listens for as long as the stream that asked for it is open.
func acceptFor(c *conn, l net.Listener, id int64, session *yamux.Session) {
	defer l.Close()
	_ = c.send(message{Address: l.Addr().String()})
	slots := make(chan struct{}, maxConnections)
	serve := func(near net.Conn) {
		slots <- struct{}{}
		go func() {
			defer func() { <-slots }()
			if far, err := openStream(session, message{Listener: id}); err == nil {
				Join(context.Background(), near, far, nil, nil)
			} else {
				Reset(near)
			}
		}()
	}
	// A failed accept loses nothing: the kernel keeps the connection for the next try.
	go Accept(l, serve, func(error) {})
	_, _ = io.Copy(io.Discard, c)
}
