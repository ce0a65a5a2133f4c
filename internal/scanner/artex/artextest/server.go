// Package artextest is a stand-in for an ARTEX server, with the traps of the
// real one's API. A test's function takes the place of the agents.
package artextest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// The stand-in's credentials.
const (
	Key      = "abcdefghijklmnopqrstuvwxyz012345"
	Password = "correct horse battery"
)

// Options say how the stand-in behaves.
type Options struct {
	// Work does a new task's work, and sets the status that it shows from its
	// second poll on. Without it, tasks are done with nothing found.
	Work func(*Task)
	// Fork pages through nodes, and refuses tokens minted from the key.
	Fork bool
	// Reporter enables the agent that writes reports after the fact.
	Reporter bool
	// Before sees each request first, and reports whether it has dealt with it.
	// It can call serve to let the server act.
	Before func(w http.ResponseWriter, r *http.Request, serve http.Handler) bool
}

// A Server is a running stand-in.
type Server struct {
	URL     string
	options Options

	mu    sync.Mutex
	tasks []*Task
	// epoch is the password's version, which the fork's tokens must carry.
	epoch int
	// Rows and nodes are numbered separately, so their ids collide.
	lastRow, lastNode int
}

// Start starts a stand-in that already holds another user's finished task.
func Start(tb testing.TB, options Options) *Server {
	s := &Server{options: options, epoch: 1}
	earlier := s.newTask("an earlier task", "scan something else")
	earlier.Status, earlier.polls = "done", 1
	for range 3 {
		earlier.Find(Finding{Name: "Foreign", Summary: ForeignText, Proof: ForeignText, Report: ForeignText})
	}
	earlier.Fact(ForeignText)

	routes := s.routes()
	serve := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if r.URL.Path != "/api/health" && !strings.HasPrefix(r.URL.Path, "/api/auth/") && !s.authorised(r) {
			refuse(w, http.StatusUnauthorized)
			return
		}
		routes.ServeHTTP(w, r)
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if options.Before == nil || !options.Before(w, r, serve) {
			serve(w, r)
		}
	}))
	tb.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Tasks returns a copy of each task that a client has created.
func (s *Server) Tasks() []Task {
	s.mu.Lock()
	defer s.mu.Unlock()
	var tasks []Task
	for _, t := range s.tasks[1:] {
		tasks = append(tasks, *t)
	}
	return tasks
}

// Token returns a token as a login would.
func (s *Server) Token() string {
	token, _ := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{
		"sub": "ARTEX", "exp": time.Now().Add(time.Hour).Unix(), "pwd": s.epoch,
	}).SignedString([]byte(Key))
	return token
}

func (s *Server) authorised(r *http.Request) bool {
	token, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	claims := jwt.MapClaims{}
	_, err := jwt.ParseWithClaims(token, claims, func(*jwt.Token) (any, error) { return []byte(Key), nil })
	return isBearer && err == nil && claims["sub"] == "ARTEX" && (!s.options.Fork || claims["pwd"] == float64(s.epoch))
}

// An object is a reply, spelled out so that it shares no type with the client under test.
type object = map[string]any

func (s *Server) routes() *http.ServeMux {
	mux := http.NewServeMux()
	fixed := func(pattern string, value object) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, value) })
	}
	fixed("GET /api/health", object{"ok": true, "service": "artex", "version": "0.3.3"})
	fixed("GET /api/llm/profiles", object{"profiles": []object{
		{"id": "1", "model": "default-model", "is_default": true},
		{"id": "2", "model": "second-model"}, {"id": "3", "model": "third-model"}, {"id": "4", "model": "bound-model"},
	}})
	fixed("GET /api/agents", object{"agents": []object{
		{"key": "worker", "enabled": true, "llm_profile_id": nil},
		{"key": "reporter", "enabled": s.options.Reporter, "llm_profile_id": 4},
	}})
	mux.HandleFunc("POST /api/auth/login", s.login)
	mux.HandleFunc("POST /api/tasks", s.createTask)
	mux.HandleFunc("GET /api/tasks", s.listTasks)
	mux.HandleFunc("GET /api/tasks/{id}", s.getTask)
	mux.HandleFunc("POST /api/tasks/{id}/control", s.control)
	mux.HandleFunc("GET /api/intercept/pending", s.approvals)
	mux.HandleFunc("GET /api/llm/records/by-model", s.usage)
	mux.HandleFunc("GET /api/exploration/findings", s.listFindings)
	mux.HandleFunc("GET /api/exploration/findings/{id}", s.getFinding)
	mux.HandleFunc("GET /api/exploration/graph", s.graph)
	mux.HandleFunc("GET /api/report", s.report)
	if s.options.Fork {
		mux.HandleFunc("GET /api/exploration/nodes", s.listNodes)
	}
	return mux
}

func (s *Server) login(w http.ResponseWriter, r *http.Request) {
	var body struct{ Username, Password string }
	if json.NewDecoder(r.Body).Decode(&body) != nil || body.Username != "ARTEX" || body.Password != Password {
		refuse(w, http.StatusUnauthorized)
		return
	}
	reply(w, http.StatusOK, object{"token": s.Token()})
}

func reply(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value)
}

// refuse words every error alike, since a client must go by the status.
func refuse(w http.ResponseWriter, status int) { reply(w, status, object{"error": "错误"}) }
