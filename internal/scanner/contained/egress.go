package contained

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"flagrant/internal/scanner"
	"flagrant/internal/tunnel"
)

// thisMachine is the name by which containers usually know the engine's host.
const thisMachine = "host.docker.internal"

// A rule allows one destination.
type rule struct {
	// host is a name in lower case, "*." and a domain, or an address.
	host    string
	address netip.Addr
	// port is 0 for 80 and 443.
	port    uint16
	network string
	// target says that it leads to the target, which may be anywhere.
	target bool
}

func newRule(host string, port uint16, network string) rule {
	address, _ := netip.ParseAddr(host)
	return rule{host: plainName(host), address: address, port: port, network: network}
}

func plainName(host string) string { return strings.ToLower(strings.TrimSuffix(host, ".")) }

func targetRule(port scanner.Port) (rule, error) {
	host, digits, err1 := net.SplitHostPort(port.Address)
	number, err2 := strconv.ParseUint(digits, 10, 16)
	r := newRule(host, uint16(number), port.Protocol)
	r.target = true
	return r, errors.Join(err1, err2)
}

// parseEgress takes a URL too, as people paste their API's.
func parseEgress(entries []string) (rules []rule, err error) {
	name := regexp.MustCompile(`^(\*\.)?[\w-]+(\.[\w-]+)*$`)
	for _, entry := range entries {
		text := strings.TrimSpace(entry)
		if !strings.Contains(text, "://") {
			text = "//" + text
		}
		u, err := url.Parse(text)
		// A range such as 10.0.0.0/8 parses as an address with a path. An empty URL is refused below.
		if err != nil || u.Scheme == "" && u.Path != "" {
			u = &url.URL{}
		}
		port, err := strconv.ParseUint(u.Port(), 10, 16)
		r := newRule(u.Hostname(), uint16(port), "tcp")
		badPort := u.Port() != "" && (err != nil || port == 0)
		badHost := !r.address.IsValid() && !name.MatchString(r.host)
		switch {
		case badPort || badHost:
			return nil, fmt.Errorf("egress %q is not a host: "+
				"write one such as api.example.com, \"*.example.com\" or localhost:11434", entry)
		case port == 0 && (r.loopback() || r.host == thisMachine):
			return nil, fmt.Errorf("egress %q is this machine, where other trials listen: "+
				"add the one port that the scanner needs", entry)
		}
		rules = append(rules, r)
	}
	return rules, nil
}

func (r rule) loopback() bool { return r.host == "localhost" || r.address.IsLoopback() }

func (r rule) ports() []uint16 {
	if r.port == 0 {
		return []uint16{443, 80}
	}
	return []uint16{r.port}
}

func (r rule) names(host string) bool {
	if domain, wild := strings.CutPrefix(r.host, "*"); wild {
		return strings.HasSuffix(host, domain)
	}
	// Programs that are given localhost often say 127.0.0.1.
	return host == r.host || r.host == "localhost" && (host == "127.0.0.1" || host == "::1")
}

// A place is how near an address is to Flagrant.
type place int

const (
	elsewhere place = iota
	// here is an address of this machine.
	here
	// beside is a container's address, or a link-local one such as a cloud's metadata service.
	beside
)

// admits decides whether a rule may lead to the address that its host resolved
// to. Whoever runs the host's name server chooses that address, and could point
// it at us. So this machine needs an exact name and a port, and what is beside
// it needs an address and a port.
func (r rule) admits(where place) bool {
	precise := r.port != 0 && !strings.HasPrefix(r.host, "*")
	switch where {
	case here:
		return precise
	case beside:
		return precise && r.address.IsValid()
	}
	return true
}

func locate(address netip.Addr) (place, error) {
	address = address.Unmap().WithZone("")
	if address.IsLoopback() || address.IsUnspecified() {
		return here, nil
	}
	where := elsewhere
	if address.IsLinkLocalUnicast() {
		where = beside
	}
	interfaces, err := net.Interfaces()
	for _, device := range interfaces {
		// An interface that cannot be read has just gone, with its trial.
		own, _ := device.Addrs()
		for _, a := range own {
			prefix, _ := netip.ParsePrefix(a.String())
			if prefix.Addr() == address {
				return here, nil
			}
			if prefix.Contains(address) && (device.Name == "docker0" || strings.HasPrefix(device.Name, "br-")) {
				where = beside
			}
		}
	}
	return where, err
}

var errRefused = errors.New("the scanner's file does not list it under egress")

// dialAddress connects to a host and port that the scanner named, if a rule allows them.
func (g *gate) dialAddress(ctx context.Context, _, address string) (net.Conn, error) {
	host, digits, _ := net.SplitHostPort(address)
	port, _ := strconv.ParseUint(digits, 10, 16)
	for _, r := range g.rules {
		if r.network == "tcp" && r.names(plainName(host)) && slices.Contains(r.ports(), uint16(port)) {
			return g.dial(ctx, r, plainName(host), uint16(port))
		}
	}
	g.refuse(address)
	return nil, errRefused
}

func (g *gate) dial(ctx context.Context, r rule, host string, port uint16) (net.Conn, error) {
	digits := strconv.Itoa(int(port))
	destination := net.JoinHostPort(host, digits)
	dialer := net.Dialer{Timeout: time.Minute}
	if !r.target {
		dialer.Control = func(_, resolved string, _ syscall.RawConn) error {
			address, _ := netip.ParseAddrPort(resolved)
			where, err := locate(address.Addr())
			engine := where == here && strings.HasPrefix(g.engine, "tcp:") && strings.HasSuffix(g.engine, ":"+digits)
			if err == nil && (engine || !r.admits(where)) {
				g.refuse(destination)
				return errRefused
			}
			return err
		}
	}
	if host == thisMachine {
		host = "localhost"
	}
	conn, err := dialer.DialContext(ctx, r.network, net.JoinHostPort(host, digits))
	// Without IPv6, dialling ::1 gives the same error as running out of ports, so IPv6 dials are not counted.
	if tunnel.Exhausted(err) && !strings.Contains(err.Error(), "dial "+r.network+" [") {
		g.fail(err)
	}
	return conn, err
}
