package engine

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"flagrant/internal/testkit"
)

// mockEngine connects to an engine that has only these routes, under API 1.51.
func mockEngine(t *testing.T, routes map[string]http.HandlerFunc) *Engine {
	mux := http.NewServeMux()
	mux.HandleFunc("/_ping", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Api-Version", "1.51") })
	mux.HandleFunc("/v1.51/version", reply(`{}`))
	for path, handler := range routes {
		mux.HandleFunc("/v1.51"+path, handler)
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	t.Setenv("DOCKER_HOST", "tcp://"+server.Listener.Addr().String())
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	e, err := Connect(t.Context(), nil)
	testkit.Must(t, err)
	return e
}

func reply(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
}

func TestAnIPv6GatewayMayComeWithALength(t *testing.T) {
	const bridge = `{"Name": "bridge", "IPAM": {"Config": [
		{"Subnet": "fd12:3456::/64", "Gateway": "fd12:3456::1/64"},
		{"Subnet": "172.17.0.0/16", "Gateway": "172.17.0.9"}]}}`
	e := mockEngine(t, map[string]http.HandlerFunc{
		"/networks": reply("[" + bridge + "]"), "/networks/bridge": reply(bridge),
	})
	if gateway, err := e.Gateway(t.Context(), "bridge"); gateway.String() != "172.17.0.9" {
		t.Errorf("got %v, %v", gateway, err)
	}
	_, err := e.AwaitSubnet(t.Context(), NewID(), netip.Prefix{})
	testkit.Must(t, err)
}

func TestImagesAreListedAgainOnlyIfOneWentMeanwhile(t *testing.T) {
	for failure, wantImages := range map[string]int{"content digest sha256:0a: not found": 1, "disk error": 0} {
		var asked atomic.Int32
		e := mockEngine(t, map[string]http.HandlerFunc{"/images/json": func(w http.ResponseWriter, _ *http.Request) {
			if asked.Add(1) <= 2 {
				http.Error(w, failure, http.StatusInternalServerError)
				return
			}
			fmt.Fprint(w, `[{"RepoTags": ["flagrant-id-web:latest"], "Labels": {"flagrant.trial": "id"}}]`)
		}})
		found, err := images.list(t.Context(), e, OfTrial("id"))
		if len(found) != wantImages || (err == nil) != (wantImages > 0) {
			t.Errorf("after %q, got %v, %v", failure, found, err)
		}
	}
}

func TestAnImageIsPulledOnlyForAPlatformThatIsMissing(t *testing.T) {
	var pulls atomic.Int32
	e := mockEngine(t, map[string]http.HandlerFunc{
		"/images/create": func(http.ResponseWriter, *http.Request) { pulls.Add(1) },
		"/images/mysql/json": func(w http.ResponseWriter, r *http.Request) {
			switch platform := r.FormValue("platform"); {
			case platform == "":
				fmt.Fprint(w, `{"Id": "index", "Architecture": "arm64"}`)
			case strings.Contains(platform, "amd64"):
				fmt.Fprint(w, `{"Id": "manifest", "Architecture": "amd64"}`)
			default:
				http.NotFound(w, r)
			}
		},
	})
	for platform, want := range map[string]int32{"": 0, "linux/arm64": 0, "linux/amd64": 0, "linux/s390x": 1} {
		id, err := e.Pull(t.Context(), "mysql", platform, "")
		if got := pulls.Swap(0); id != "index" || err != nil || got != want {
			t.Errorf("%q: got %q, %v after %d pulls", platform, id, err, got)
		}
	}
}
