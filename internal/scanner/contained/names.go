package contained

import (
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"golang.org/x/net/dns/dnsmessage"
)

// maxNames bounds the hosts that a wildcard can stand for in one scan.
const maxNames = 1024

// names gives each allowed host a loopback address of its own, whose ports lead
// to that host. So programs that ignore the proxy variables reach it too. No
// query is passed on, which would be a way out.
type names struct {
	sync.Mutex
	known []string
}

func (g *gate) serveNames() error {
	listener, err := g.inside.Listen(g.ctx, "udp", "127.0.0.1:53")
	if err != nil {
		return err
	}
	g.serve(listener, func(c net.Conn) {
		defer c.Close()
		query := make([]byte, 4096)
		for {
			// A resolver sends its few queries together, from a socket that it uses once.
			_ = c.SetReadDeadline(time.Now().Add(time.Second))
			n, err := c.Read(query)
			if err != nil {
				return
			}
			_, _ = c.Write(g.answer(query[:n]))
		}
	})
	return nil
}

// answer is empty for what is not a query.
func (g *gate) answer(query []byte) []byte {
	var parser dnsmessage.Parser
	header, err := parser.Start(query)
	if err != nil {
		return nil
	}
	question, err := parser.Question()
	if err != nil {
		return nil
	}
	reply := dnsmessage.Message{
		Header: dnsmessage.Header{
			ID: header.ID, Response: true, Authoritative: true,
			RecursionDesired: header.RecursionDesired, RecursionAvailable: true,
		},
		Questions: []dnsmessage.Question{question},
	}
	host := plainName(question.Name.String())
	switch address, allowed := g.addressFor(host); {
	case !allowed:
		reply.RCode = dnsmessage.RCodeNameError
		if question.Type != dnsmessage.TypePTR && host != "localhost" {
			g.refuse(host)
		}
	case question.Type == dnsmessage.TypeA:
		reply.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: 3600},
			Body:   &dnsmessage.AResource{A: address},
		}}
	}
	packed, _ := reply.Pack()
	return packed
}

// addressFor opens a host's allowed ports when it is first asked for.
func (g *gate) addressFor(host string) (address [4]byte, allowed bool) {
	nth := func(n int) [4]byte { return [4]byte{127, 1, byte((n + 1) >> 8), byte(n + 1)} }
	g.names.Lock()
	defer g.names.Unlock()
	if n := slices.Index(g.names.known, host); n >= 0 {
		return nth(n), true
	}
	if len(g.names.known) == maxNames {
		return address, false
	}
	address = nth(len(g.names.known))
	var failure error
	for _, r := range g.rules {
		if !r.names(host) || r.loopback() || r.address.IsValid() {
			continue
		}
		for _, port := range r.ports() {
			// An earlier rule, or the scanner itself, may listen on one of them.
			failure = g.forward(r, host, netip.AddrFrom4(address), port)
			if failure == nil {
				allowed = true
			}
		}
	}
	if allowed {
		g.names.known = append(g.names.known, host)
	} else if failure != nil {
		g.fail(failure)
	}
	return address, allowed
}
