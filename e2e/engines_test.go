package e2e

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

func engineSocket(tb testing.TB) string {
	host := testkit.Docker(tb, "context", "inspect", "--format", "{{.Endpoints.docker.Host}}")
	return strings.TrimPrefix(host, "unix://")
}

func socketTransport(socket string) *http.Transport {
	dial := func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", socket) }
	return &http.Transport{DialContext: dial}
}

// engineWithoutEndpoints stands before the real engine, and returns a DOCKER_HOST
// that has neither /grpc nor /session. With servesGRPC, a connection that opens
// with HTTP/2 reaches BuildKit, as it does from API 1.53.
func engineWithoutEndpoints(t *testing.T, servesGRPC bool) string {
	testkit.NeedDocker(t)
	socket := engineSocket(t)
	proxy := &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", "engine" },
		Transport: socketTransport(socket),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == "PRI" && servesGRPC:
			if err := joinToBuildKit(w, socket); err != nil {
				t.Error(err)
			}
		case r.Method == "PRI" || strings.HasSuffix(r.URL.Path, "/grpc") || strings.HasSuffix(r.URL.Path, "/session"):
			http.NotFound(w, r)
		default:
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return "tcp://" + server.Listener.Addr().String()
}

// joinToBuildKit takes over a connection of which the first line of HTTP/2's preface has been read.
func joinToBuildKit(w http.ResponseWriter, socket string) error {
	client, unread, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer client.Close()
	engine, err := net.Dial("unix", socket)
	if err != nil {
		return err
	}
	defer engine.Close()
	fmt.Fprint(engine, "POST /grpc HTTP/1.1\r\nHost: engine\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n\r\n")
	replies := bufio.NewReader(engine)
	response, err := http.ReadResponse(replies, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	fmt.Fprint(engine, "PRI * HTTP/2.0\r\n\r\n")
	go io.Copy(client, replies) //nolint:errcheck // it ends when either side closes
	_, _ = io.Copy(engine, unread.Reader)
	return nil
}

func TestBuildsNeedNoDeprecatedEndpoint(t *testing.T) {
	t.Parallel()
	cli := testkit.NewDockerCLI(t, "DOCKER_HOST="+engineWithoutEndpoints(t, true))
	runShell(cli, webChallenge(t, nil), takeFlag).Exits(0)
	wantCapture(t, loadRun(t, cli).Attempts[0], results.Completed, true)
}

func TestAnEngineWithoutBuildKitIsNamedBeforeAnyTrial(t *testing.T) {
	t.Parallel()
	cli := testkit.NewDockerCLI(t, "DOCKER_HOST="+engineWithoutEndpoints(t, false))
	runShell(cli, webChallenge(t, nil), takeFlag).Exits(1).Says("no BuildKit", "Podman", "Docker Engine 20.10")
	if _, err := os.Stat(filepath.Join(cli.Dir, "run")); err == nil {
		t.Error("the run was started")
	}
	cli.Run("doctor").Exits(3).Says("no BuildKit", "Podman")
}

func TestListingThePracticeCorporaNeedsNoGo(t *testing.T) {
	t.Parallel()
	cli := testkit.NewCLI(t, "PATH="+t.TempDir(), "FLAGRANT_CACHE="+t.TempDir())
	cli.Run("list", "--corpus", "practice").Exits(0).Says("ledger")
	cli.Run("list", "--corpus", "practice-fixes").Exits(0).Says("invoices")
}
