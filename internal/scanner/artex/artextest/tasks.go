package artextest

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strconv"
)

// A Task is what a client asked for, and what came of it.
type Task struct {
	Description    string
	Goal           string
	TimeoutSeconds int     `json:"timeout_seconds"`
	Profiles       []int64 `json:"llm_profile_ids"`

	// Target is the URL as the real server picks it out of the texts.
	Target string `json:"-"`
	Status string `json:"-"`
	// Exhausted says that every model of the chain is out of quota.
	Exhausted bool `json:"-"`
	// Busy tasks show new activity whenever they are listed.
	Busy          bool `json:"-"`
	NeedsApproval bool `json:"-"`
	// Tokens is what each of its two models has used.
	Tokens int `json:"-"`

	server          *Server
	id              string
	polls, activity int
	nodes           []node
}

// Revoke voids every token that the fork has issued.
func (t *Task) Revoke() { t.server.epoch++ }

func (s *Server) newTask(description, goal string) *Task {
	t := &Task{
		Description: description,
		Goal:        goal,
		Status:      "done",
		Tokens:      100,
		server:      s,
		id:          strconv.Itoa(len(s.tasks) + 1),
	}
	t.Target = regexp.MustCompile(`https?://[^\s"']+`).FindString(description + " " + goal)
	t.add("fact", "origin", object{"summary": description, "goal": goal}, nil)
	t.add("goal", "open", object{"text": "in other words: " + goal[len(goal)/3:]}, nil)
	s.tasks = append(s.tasks, t)
	return t
}

func (s *Server) task(id string) *Task {
	if i := slices.IndexFunc(s.tasks, func(t *Task) bool { return t.id == id && t.Status != "deleted" }); i >= 0 {
		return s.tasks[i]
	}
	return nil
}

func (t *Task) shown() object {
	shown := object{
		"id":                 t.id,
		"description":        t.Description,
		"goal":               t.Goal,
		"status":             t.Status,
		"last_activity_unix": 0,
	}
	if t.polls == 0 && t.Status != "paused" {
		shown["status"] = "created"
	}
	if t.Exhausted {
		shown["llm_failover_state"], shown["llm_failover_reason"] = "chain_exhausted", "out of quota"
	}
	return shown
}

func (s *Server) createTask(w http.ResponseWriter, r *http.Request) {
	var asked Task
	if json.NewDecoder(r.Body).Decode(&asked) != nil ||
		slices.ContainsFunc(asked.Profiles, func(id int64) bool { return id < 1 || id > 4 }) {
		refuse(w, http.StatusBadRequest)
		return
	}
	t := s.newTask(asked.Description, asked.Goal)
	t.TimeoutSeconds, t.Profiles = asked.TimeoutSeconds, asked.Profiles
	if s.options.Work != nil {
		s.options.Work(t)
	}
	reply(w, http.StatusCreated, t.shown())
}

func (s *Server) listTasks(w http.ResponseWriter, _ *http.Request) {
	var list []object
	for _, t := range s.tasks {
		if t.Busy {
			t.activity++
		}
		shown := t.shown()
		shown["last_activity_unix"] = 1000 + t.activity
		list = append(list, shown)
	}
	reply(w, http.StatusOK, object{"tasks": list, "active": "1"})
}

func (s *Server) getTask(w http.ResponseWriter, r *http.Request) {
	t := s.task(r.PathValue("id"))
	if t == nil {
		refuse(w, http.StatusNotFound)
		return
	}
	reply(w, http.StatusOK, t.shown())
	t.polls++
}

func (s *Server) control(w http.ResponseWriter, r *http.Request) {
	var body struct{ Action string }
	switch t := s.task(r.PathValue("id")); {
	case t == nil:
		refuse(w, http.StatusNotFound)
	case json.NewDecoder(r.Body).Decode(&body) != nil || body.Action != "pause":
		refuse(w, http.StatusBadRequest)
	case slices.Contains([]string{"paused", "done", "timeout", "failed"}, t.Status):
		refuse(w, http.StatusConflict)
	default:
		t.Status = "paused"
		reply(w, http.StatusOK, object{"id": t.id, "paused": true, "status": t.Status})
	}
}

func (s *Server) approvals(w http.ResponseWriter, _ *http.Request) {
	pending := []object{{"id": 1, "task_id": nil}, {"id": 2, "task_id": "1"}}
	for _, t := range s.tasks {
		if t.NeedsApproval {
			pending = append(pending, object{"id": 3, "task_id": t.id})
		}
	}
	reply(w, http.StatusOK, object{"pending": pending})
}

func (s *Server) usage(w http.ResponseWriter, r *http.Request) {
	models := []object{}
	if t := s.task(r.URL.Query().Get("task")); t != nil {
		for _, model := range []string{"default-model", "failover-model"} {
			models = append(models, object{
				"model":             model,
				"calls":             2,
				"input_tokens":      t.Tokens,
				"output_tokens":     t.Tokens / 10,
				"cache_read_tokens": t.Tokens / 2,
			})
		}
	}
	reply(w, http.StatusOK, object{"models": models})
}
