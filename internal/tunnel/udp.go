package tunnel

import (
	"bytes"
	"errors"
	"net"
	"net/netip"
	"sync"
	"time"
)

// flowIdle is how long a UDP sender is remembered after the last datagram either way.
const flowIdle = 30 * time.Second

// Listen listens on tcp or udp. Over UDP each sender is a connection, whose
// reads and writes are datagrams.
func Listen(network, address string) (net.Listener, error) {
	if network != "udp" {
		return net.Listen(network, address)
	}
	socket, err := net.ListenPacket(network, address)
	if err != nil {
		return nil, err
	}
	l := newListener(nil)
	l.address, l.release = socket.LocalAddr(), socket
	go sortDatagrams(socket.(*net.UDPConn), l)
	return l, nil
}

// Port returns the port that a listener has.
func Port(l net.Listener) uint16 {
	return l.Addr().(interface{ AddrPort() netip.AddrPort }).AddrPort().Port()
}

// sortDatagrams hands each datagram to its sender's flow, and offers each new flow to the listener.
func sortDatagrams(socket *net.UDPConn, l *listener) {
	var flows sync.Map
	buffer := make([]byte, bufferSize)
	for {
		n, sender, err := socket.ReadFromUDPAddrPort(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			continue
		}
		known, ok := flows.Load(sender)
		if !ok {
			f := &flow{
				Conn: socket, sender: sender,
				queue: make(chan []byte, 64), closed: make(chan struct{}), idle: time.NewTimer(flowIdle),
			}
			f.end = sync.OnceFunc(func() {
				flows.Delete(sender)
				close(f.closed)
			})
			flows.Store(sender, f)
			known = f
			if !l.offer(f) {
				return
			}
		}
		select {
		case known.(*flow).queue <- bytes.Clone(buffer[:n]):
		default: // As a full socket would, this drops it.
		}
	}
}

// A flow is the datagrams of one sender. It shares the listener's socket.
type flow struct {
	net.Conn
	sender netip.AddrPort
	queue  chan []byte
	idle   *time.Timer
	closed chan struct{}
	end    func()
}

func (f *flow) Read(data []byte) (int, error) {
	select {
	case datagram := <-f.queue:
		f.idle.Reset(flowIdle)
		return copy(data, datagram), nil
	case <-f.idle.C:
	case <-f.closed:
	}
	return 0, net.ErrClosed
}

func (f *flow) Write(data []byte) (int, error) {
	f.idle.Reset(flowIdle)
	return f.Conn.(*net.UDPConn).WriteToUDPAddrPort(data, f.sender)
}

func (f *flow) Close() error {
	f.end()
	return nil
}
