package contained

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"

	"flagrant/internal/loopback"
	"flagrant/internal/scanner"
	"flagrant/internal/tunnel"
)

// maxRefusals bounds the destinations that one trial records.
const maxRefusals = 100

// defaultCallbackPorts are the ports that reverse shells and payload servers usually take.
var defaultCallbackPorts = []int{1337, 1389, 4444, 8000, 8080, 8888, 9000, 9001}

// A gate is every way in and out of one scanner's network.
type gate struct {
	ctx    context.Context
	cancel context.CancelFunc
	inside *tunnel.Tunnel
	rules  []rule
	// engine is the engine's address, as DOCKER_HOST spells it.
	engine string
	// taken holds where we listen in the scanner's network, apart from names' addresses.
	taken map[socket]bool
	names names

	mutex   sync.Mutex
	refused []string
	fault   error
}

// A socket is where something listens.
type socket struct {
	network string
	address netip.AddrPort
}

func newGate(ctx context.Context, inside *tunnel.Tunnel, egress []rule, engine string) *gate {
	ctx, cancel := context.WithCancel(ctx)
	return &gate{
		ctx: ctx, cancel: cancel, inside: inside, rules: slices.Clone(egress), engine: engine, taken: map[socket]bool{},
	}
}

// open starts serving, and returns the variables that tell the scanner how.
func (g *gate) open(task scanner.Task, callbackPorts []int) ([]string, error) {
	direct := []string{"localhost", "127.0.0.1", "::1"}
	for _, port := range task.Ports {
		r, err := targetRule(port)
		if err != nil {
			return nil, err
		}
		g.rules = slices.Insert(g.rules, 0, r)
		// The target is reached without the proxy, which would rewrite requests.
		direct = append(direct, r.host)
	}
	for _, r := range g.rules {
		if err := g.openAddress(r); err != nil {
			return nil, fmt.Errorf("open %s to the scanner: %w", r.host, err)
		}
	}
	if err := g.serveNames(); err != nil {
		return nil, fmt.Errorf("open the scanner's name server: %w", err)
	}
	proxy, err := g.serveProxy()
	if err != nil {
		return nil, fmt.Errorf("open the scanner's proxy: %w", err)
	}
	callbacks, err := g.openCallbacks(task, callbackPorts)
	if err != nil {
		return nil, fmt.Errorf("open the callback ports: %w", err)
	}
	variables := []string{"FLAGRANT_CALLBACK_PORTS=" + strings.Join(callbacks, " ")}
	proxies := map[string]string{"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "NO_PROXY": strings.Join(direct, ",")}
	for name, value := range proxies {
		variables = append(variables, name+"="+value, strings.ToLower(name)+"="+value)
	}
	return variables, nil
}

// openAddress opens what the scanner will not look up: localhost, or a bare address.
func (g *gate) openAddress(r rule) error {
	at := r.address
	if r.host == "localhost" {
		at = loopback.Address
	} else if !at.IsValid() {
		return nil
	}
	for _, port := range r.ports() {
		wanted := socket{r.network, netip.AddrPortFrom(at, port)}
		if g.taken[wanted] {
			continue
		}
		g.taken[wanted] = true
		if err := g.forward(r, r.host, at, port); err != nil {
			return err
		}
		if r.host == "localhost" {
			// Not every container has IPv6.
			_ = g.forward(r, r.host, netip.IPv6Loopback(), port)
		}
	}
	return nil
}

// forward leads a port at one of the scanner's addresses to the same port of a host.
func (g *gate) forward(r rule, host string, at netip.Addr, port uint16) error {
	listener, err := g.inside.Listen(g.ctx, r.network, netip.AddrPortFrom(at, port).String())
	if err == nil {
		g.connect(listener, func() (net.Conn, error) { return g.dial(g.ctx, r, host, port) })
	}
	return err
}

// openCallbacks leads ports of the target's sidecar to the scanner's localhost. It
// skips those where we listen ourselves, or the target could reach the scanner's egress.
func (g *gate) openCallbacks(task scanner.Task, ports []int) (opened []string, err error) {
	if task.Callbacks == nil {
		return nil, nil
	}
	if ports == nil {
		ports = defaultCallbackPorts
	}
	for _, port := range ports {
		number := strconv.Itoa(port)
		address := netip.AddrPortFrom(loopback.Address, uint16(port))
		if g.taken[socket{"tcp", address}] || slices.Contains(opened, number) {
			continue
		}
		listener, err := task.Callbacks(g.ctx, port)
		if err != nil {
			return nil, err
		}
		g.connect(listener, func() (net.Conn, error) { return g.inside.Dial(g.ctx, "tcp", address.String()) })
		opened = append(opened, number)
	}
	return opened, nil
}

// connect joins each of a listener's connections to one that it dials.
func (g *gate) connect(listener net.Listener, dial func() (net.Conn, error)) {
	g.serve(listener, func(near net.Conn) {
		if far, err := dial(); err == nil {
			tunnel.Join(g.ctx, near, far, nil, nil)
		} else {
			tunnel.Reset(near)
		}
	})
}

func (g *gate) serve(listener net.Listener, handle func(net.Conn)) {
	context.AfterFunc(g.ctx, func() { listener.Close() })
	go tunnel.Accept(listener, func(c net.Conn) { go handle(c) }, g.fail)
}

func (g *gate) refuse(destination string) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	destination = fmt.Sprintf("%.260s", destination)
	if len(g.refused) < maxRefusals && !slices.Contains(g.refused, destination) {
		g.refused = append(g.refused, destination)
	}
}

func (g *gate) fail(err error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.fault == nil {
		g.fault = fmt.Errorf("a connection of the scanner was dropped: %w", err)
	}
}

// close ends every connection. Its error says that we failed the scanner at some point.
func (g *gate) close() (refused []string, fault error) {
	g.cancel()
	g.mutex.Lock()
	defer g.mutex.Unlock()
	fault = g.fault
	if g.inside.Closed() {
		fault = errors.New("the engine lost the sidecar that held the scanner's network")
	}
	return slices.Clone(g.refused), fault
}
