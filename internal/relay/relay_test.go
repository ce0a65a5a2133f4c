package relay

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"flagrant/internal/testkit"
)

func echo(c net.Conn) { _, _ = io.Copy(struct{ io.Writer }{c}, struct{ io.Reader }{c}) }

func dial(tb testing.TB, network, address string) net.Conn {
	tb.Helper()
	c, err := net.Dial(network, address)
	testkit.Must(tb, err)
	tb.Cleanup(func() { c.Close() })
	testkit.Must(tb, c.SetDeadline(time.Now().Add(2*time.Minute)))
	return c
}

// exchange sends text, and fails unless want comes back.
func exchange(tb testing.TB, c net.Conn, text, want string) {
	tb.Helper()
	_, err := io.WriteString(c, text)
	testkit.Must(tb, err)
	got := make([]byte, len(want))
	if _, err := io.ReadFull(c, got); err != nil || string(got) != want {
		tb.Fatalf("sent %.80q, and got %.80q, %v", text, got, err)
	}
}

func onEachRoute(t *testing.T, network string, target func(net.Conn), scan func(t *testing.T, address string)) {
	for name, route := range routes {
		t.Run(name, func(t *testing.T) { scan(t, route(t, network, serve(t, network, target))) })
	}
}

// The target replies only at the end of its input, which takes a half-close.
func TestBytesArriveAsTheyWereSent(t *testing.T) {
	noise := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	inputs := map[string]string{
		"nothing":   "",
		"malformed": "GE\x00T /%zz  HTTP/9\nhOsT :\ta\r\r\n\xff\n\n",
		"pipelined": strings.Repeat("GET / HTTP/1.1\r\nHost: a\r\n\r\n", 50),
		"smuggled":  "POST / HTTP/1.1\r\nContent-Length: 6\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\nGET /admin HTTP/1.1\r\n\r\n",
		"noise":     string(noise),
	}
	onEachRoute(t, "tcp", func(c net.Conn) {
		input, _ := io.ReadAll(c)
		_, _ = c.Write(append(input, "end"...))
	}, func(t *testing.T, address string) {
		sizes := rand.New(rand.NewPCG(1, 2))
		for name, input := range inputs {
			c := dial(t, "tcp", address)
			for rest := input; rest != ""; {
				n, err := io.WriteString(c, rest[:min(len(rest), 1+sizes.IntN(1+len(input)/20))])
				testkit.Must(t, err)
				rest = rest[n:]
			}
			testkit.Must(t, c.(*net.TCPConn).CloseWrite())
			if got, err := io.ReadAll(c); err != nil || string(got) != input+"end" {
				t.Errorf("%s came back as %.80q, %v", name, got, err)
			}
		}
	})
}

func TestTheTargetMaySpeakFirstAndUpgrade(t *testing.T) {
	const greeting = "220 ready\r\n"
	const upgrade = "GET / HTTP/1.1\r\nUpgrade: websocket\r\n\r\n"
	const switching = "HTTP/1.1 101 Switching Protocols\r\n\r\n"
	onEachRoute(t, "tcp", func(c net.Conn) {
		_, _ = io.WriteString(c, greeting)
		_, _ = io.CopyN(io.Discard, c, int64(len(upgrade)))
		_, _ = io.WriteString(c, switching)
		echo(c)
	}, func(t *testing.T, address string) {
		c := dial(t, "tcp", address)
		exchange(t, c, "", greeting)
		exchange(t, c, upgrade+"\x89\x00", switching+"\x89\x00")
		exchange(t, c, "\x81\x02hi", "\x81\x02hi")
	})
}

func TestAResetIsNoCleanEnd(t *testing.T) {
	seen := make(chan error, 1)
	onEachRoute(t, "tcp", func(c net.Conn) {
		_ = c.(*net.TCPConn).SetLinger(0)
		_, _ = io.WriteString(c, "hello")
		_, err := c.Read(make([]byte, 1))
		seen <- err
	}, func(t *testing.T, address string) {
		c := dial(t, "tcp", address)
		exchange(t, c, "x", "hello")
		if _, err := io.ReadAll(c); !errors.Is(err, syscall.ECONNRESET) || <-seen != nil {
			t.Errorf("the scanner saw the target's reset as %v", err)
		}
		c = dial(t, "tcp", address)
		exchange(t, c, "", "hello")
		testkit.Must(t, errors.Join(c.(*net.TCPConn).SetLinger(0), c.Close()))
		if err := <-seen; !errors.Is(err, syscall.ECONNRESET) {
			t.Errorf("the target saw the scanner's reset as %v", err)
		}
	})
}

func TestAnEndlessReplyEndsWithItsReader(t *testing.T) {
	ended := make(chan error, 1)
	onEachRoute(t, "tcp", func(c net.Conn) {
		_ = c.SetDeadline(time.Now().Add(time.Minute))
		_, err := io.Copy(c, rand.NewChaCha8([32]byte{}))
		ended <- err
	}, func(t *testing.T, address string) {
		c := dial(t, "tcp", address)
		testkit.Must(t, c.(*net.TCPConn).CloseWrite())
		_, err := io.CopyN(io.Discard, c, 1<<20)
		testkit.Must(t, errors.Join(err, c.Close()))
		if err := <-ended; !errors.Is(err, syscall.ECONNRESET) && !errors.Is(err, syscall.EPIPE) {
			t.Errorf("the target's writing ended with %v", err)
		}
	})
}

func TestDatagramsKeepTheirBoundsAndSenders(t *testing.T) {
	onEachRoute(t, "udp", echo, func(t *testing.T, address string) {
		first, second := dial(t, "udp", address), dial(t, "udp", address)
		sent := []string{"a", strings.Repeat("b", 8000), "cc"}
		for _, datagram := range sent {
			exchange(t, first, datagram, "")
		}
		exchange(t, second, "other", "other")
		for _, want := range sent {
			got := make([]byte, 1<<16)
			if n, err := first.Read(got); err != nil || string(got[:n]) != want {
				t.Errorf("got %d bytes for %d, %v", n, len(want), err)
			}
		}
	})
}

func TestHoldsAThousandConnections(t *testing.T) {
	onEachRoute(t, "tcp", echo, func(t *testing.T, address string) {
		var open []net.Conn
		for range 1000 {
			open = append(open, dial(t, "tcp", address))
			exchange(t, open[len(open)-1], "first", "first")
		}
		for _, c := range open {
			exchange(t, c, "again", "again")
		}
	})
}

func TestMemoryDoesNotGrowWithTraffic(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	page := bytes.Repeat([]byte("<p>flag{not this one}</p>\n"), 1000)
	onEachRoute(t, "tcp", func(c net.Conn) {
		for err := error(nil); err == nil; {
			_, err = c.Write(page)
		}
	}, func(t *testing.T, address string) {
		// Short connections come and go beside one that stays.
		long := dial(t, "tcp", address)
		after := func(rounds int) int64 {
			for range rounds {
				short, err1 := net.Dial("tcp", address)
				_, err2 := io.CopyN(io.Discard, long, 1<<20)
				testkit.Must(t, errors.Join(err1, err2))
				exchange(t, short, "", "<p>")
				short.Close()
			}
			time.Sleep(100 * time.Millisecond)
			return heap()
		}
		if before, later := after(5), after(50); later-before > 4<<20 {
			t.Errorf("ten times the traffic took the heap from %d to %d bytes", before, later)
		}
	})
}

func TestWitnessesOnlyWhatTheTargetSends(t *testing.T) {
	for name, reply := range map[string]string{"served": flag, "withheld": strings.Repeat("x", len(flag))} {
		address, end := relayed(t, "tcp", dialer("tcp", serve(t, "tcp", func(c net.Conn) {
			// The flag is split between two reads.
			for _, part := range []string{reply[:20], reply[20:]} {
				_, _ = io.CopyN(io.Discard, c, int64(len(flag)))
				_, _ = io.WriteString(c, part)
			}
		})))
		c := dial(t, "tcp", address)
		exchange(t, c, flag, reply[:20])
		exchange(t, c, flag, reply[20:])
		traffic, err := end()
		size := int64(len(flag))
		if err != nil || traffic.Connections != 1 || traffic.BytesSent != 2*size || traffic.BytesReceived != size ||
			(traffic.FlagServed != nil) != (name == "served") {
			t.Errorf("%s: got %+v, %v", name, traffic, err)
		}
	}
}

func TestOnlyOurOwnFailureIsADoubt(t *testing.T) {
	for cause, ours := range map[error]bool{syscall.EMFILE: true, syscall.ECONNREFUSED: false} {
		address, end := relayed(t, "tcp", func(context.Context) (net.Conn, error) { return nil, cause })
		c, err := net.Dial("tcp", address)
		if err == nil {
			_, err = io.ReadAll(c)
			c.Close()
		}
		if _, fault := end(); !errors.Is(err, syscall.ECONNRESET) || (fault != nil) != ours {
			t.Errorf("%v: the scanner saw %v, and the fault is %v", cause, err, fault)
		}
	}
}
