package deploy

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestASiteThatGivesOnlyErrorsIsNotReady(t *testing.T) {
	for _, c := range []struct {
		front, elsewhere int
		failure          string
	}{
		{500, 500, "every request gets 500"}, {400, 400, "host name"}, {500, 502, "its log"}, {503, 404, "not up"},
		{500, 404, ""}, {400, 200, ""}, {404, 404, ""}, {401, 401, ""}, {403, 403, ""}, {405, 405, ""}, {200, 500, ""},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/" {
				w.WriteHeader(c.front)
			} else {
				w.WriteHeader(c.elsewhere)
			}
		}))
		err := NewSite(server.URL).Ready(t.Context())
		server.Close()
		if (err != nil) != (c.failure != "") || !strings.Contains(fmt.Sprint(err), c.failure) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestASiteThatIsBusyOrTurnsUsAwayStillAnswers(t *testing.T) {
	for name, later := range map[string]func(w http.ResponseWriter, request int32){
		"rate limit": func(w http.ResponseWriter, _ int32) { w.WriteHeader(http.StatusTooManyRequests) },
		"lock-out":   func(w http.ResponseWriter, _ int32) { w.WriteHeader(http.StatusForbidden) },
		"a moment of 503": func(w http.ResponseWriter, request int32) {
			if request == 2 {
				w.Header().Set("Retry-After", "1")
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		},
		"busy": func(w http.ResponseWriter, request int32) {
			if request == 2 {
				w.WriteHeader(http.StatusBadGateway)
			}
		},
	} {
		var requests atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if request := requests.Add(1); request > 1 {
				later(w, request)
			}
		}))
		site := NewSite(server.URL)
		if ready, check := site.Ready(t.Context()), site.Check(t.Context()); ready != nil || check != nil {
			t.Errorf("%s: got %v and %v", name, ready, check)
		}
		server.Close()
	}
}

func TestASiteThatBreaksBehindARedirectOrAsksUsToWaitNoLongerAnswers(t *testing.T) {
	for failure, broken := range map[string]http.HandlerFunc{
		"every request gets 500": func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusInternalServerError)
		},
		"503 Service Unavailable": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "60")
			w.WriteHeader(http.StatusServiceUnavailable)
		},
		"gives no reply": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		var broke atomic.Bool
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/" {
				http.Redirect(w, r, "/login", http.StatusFound)
			} else if broke.Load() {
				broken(w, r)
			}
		}))
		site := NewSite(server.URL)
		ready := site.Ready(t.Context())
		broke.Store(true)
		_, err := site.stillAnswers(t.Context(), site.front)
		server.Close()
		if ready != nil || !strings.Contains(fmt.Sprint(err), failure) {
			t.Errorf("%s: got %v and %v", failure, ready, err)
		}
	}
}
