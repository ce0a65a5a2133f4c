package contained

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"time"

	"flagrant/internal/loopback"
	"flagrant/internal/tunnel"
)

// serveProxy serves CONNECT and plain HTTP in the scanner's network, and returns its URL there.
func (g *gate) serveProxy() (string, error) {
	listener, err := g.inside.Listen(g.ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	g.taken[socket{"tcp", netip.AddrPortFrom(loopback.Address, tunnel.Port(listener))}] = true
	quiet := log.New(io.Discard, "", 0)
	transport := &http.Transport{DialContext: g.dialAddress, DisableCompression: true}
	plain := &httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, ErrorLog: quiet, ErrorHandler: explain,
		// ReverseProxy drops these, though they may be the scanner's very payload.
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.RawQuery = r.In.URL.RawQuery
			for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
				r.Out.Header[name] = r.In.Header[name]
			}
		},
	}
	handle := func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect {
			g.serveConnect(w, r)
		} else {
			plain.ServeHTTP(w, r)
		}
	}
	server := &http.Server{ErrorLog: quiet, ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(handle)}
	context.AfterFunc(g.ctx, func() {
		server.Close()
		transport.CloseIdleConnections()
	})
	go server.Serve(listener) //nolint:errcheck // it ends with the gate or the sidecar
	return "http://" + listener.Addr().String(), nil
}

func (g *gate) serveConnect(w http.ResponseWriter, r *http.Request) {
	far, err := g.dialAddress(g.ctx, "tcp", r.Host)
	if err != nil {
		explain(w, r, err)
		return
	}
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		far.Close()
		return
	}
	_, _ = io.WriteString(near, "HTTP/1.1 200 Connection established\r\n\r\n")
	_, _ = io.CopyN(far, buffered, int64(buffered.Reader.Buffered()))
	tunnel.Join(g.ctx, near, far, nil, nil)
}

func explain(w http.ResponseWriter, r *http.Request, err error) {
	if errors.Is(err, errRefused) {
		http.Error(w, "Flagrant refused "+r.Host+": "+errRefused.Error(), http.StatusForbidden)
	} else {
		http.Error(w, "Flagrant could not reach "+r.Host+": "+err.Error(), http.StatusBadGateway)
	}
}
