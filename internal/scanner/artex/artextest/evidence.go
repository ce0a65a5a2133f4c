package artextest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
)

// ForeignText is in everything that the other user's task has found.
const ForeignText = "flag{of-another-task}"

// A Finding is what an agent reports.
type Finding struct {
	Name, Class, Summary, Proof, Report string
	// NodeOnly findings have no row, as when the server fails to store it.
	NodeOnly bool
	// ReportAfter is how many requests for its details come before its report.
	ReportAfter int

	row  string
	task *Task
}

type node struct {
	id, kind, state string
	payload         object
	finding         *Finding
}

// Find records a finding.
func (t *Task) Find(f Finding) {
	f.task = t
	if !f.NodeOnly {
		t.server.lastRow++
		f.row = strconv.Itoa(t.server.lastRow)
	}
	t.add("finding", "confirmed", object{"summary": f.Summary, "evidence": object{"poc": f.Proof}}, &f)
}

// Fact records a fact.
func (t *Task) Fact(text string) { t.add("fact", "confirmed", object{"summary": text}, nil) }

func (t *Task) add(kind, state string, payload object, finding *Finding) {
	t.server.lastNode++
	t.nodes = append(t.nodes, node{strconv.Itoa(t.server.lastNode), kind, state, payload, finding})
}

// newest returns a task's nodes of one kind, newest first. An unknown task has none.
func (t *Task) newest(kind string) []node {
	if t == nil {
		return nil
	}
	nodes := slices.DeleteFunc(slices.Clone(t.nodes), func(n node) bool { return n.kind != kind })
	slices.Reverse(nodes)
	return nodes
}

func (f *Finding) shown() object {
	shown := object{
		"id":               f.row,
		"name":             f.Name,
		"vulnclass":        f.Class,
		"severity":         "high",
		"summary":          f.Summary,
		"evidence":         f.Proof,
		"task_id":          f.task.id,
		"task_description": f.task.Description,
		"assets":           []object{{"id": "1", "label": "GET " + f.task.Target}},
	}
	if f.row != "" {
		shown["finding_id"] = f.row
	}
	return shown
}

func (s *Server) rows() []*Finding {
	var rows []*Finding
	for _, t := range slices.Backward(s.tasks) {
		for _, n := range t.newest("finding") {
			if !n.finding.NodeOnly {
				rows = append(rows, n.finding)
			}
		}
	}
	return rows
}

func (s *Server) listFindings(w http.ResponseWriter, r *http.Request) {
	query, list := r.URL.Query(), []object{}
	if query.Has("task") {
		for _, n := range s.task(query.Get("task")).newest("finding") {
			shown := n.finding.shown()
			shown["id"], shown["evidence"] = n.id, encode(object{"by": "worker", "poc": n.finding.Proof})
			list = append(list, shown)
		}
		reply(w, http.StatusOK, list[:min(len(list), 200)])
		return
	}
	paged := query.Has("page") || query.Has("limit")
	for _, f := range s.rows() {
		if !paged || !query.Has("task_id") || f.task.id == query.Get("task_id") {
			list = append(list, f.shown())
		}
	}
	if !paged {
		reply(w, http.StatusOK, list)
		return
	}
	reply(w, http.StatusOK, page(list, query.Get("page"), query.Get("limit")))
}

func page(list []object, numberText, sizeText string) object {
	number, _ := strconv.Atoi(numberText)
	size, err := strconv.Atoi(sizeText)
	if err != nil {
		size = 20
	}
	size = min(size, 200)
	from := min((max(number, 1)-1)*size, len(list))
	return object{"items": list[from:min(from+size, len(list))], "total": len(list)}
}

func (s *Server) getFinding(w http.ResponseWriter, r *http.Request) {
	within := r.URL.Query().Get("context_task")
	for _, f := range s.rows() {
		if f.row == r.PathValue("id") && (within == "" || within == f.task.id) {
			shown := f.shown()
			if f.ReportAfter--; f.ReportAfter < 0 {
				shown["report"] = f.Report
			}
			reply(w, http.StatusOK, shown)
			return
		}
	}
	refuse(w, http.StatusNotFound)
}

func show(nodes []node) []object {
	list := []object{}
	for _, n := range nodes {
		list = append(list, object{"id": n.id, "type": n.kind, "state": n.state, "payload": encode(n.payload)})
	}
	return list
}

func (s *Server) graph(w http.ResponseWriter, r *http.Request) {
	var nodes []node
	if t := s.task(r.URL.Query().Get("task")); t != nil {
		nodes = t.nodes[:min(len(t.nodes), 2000)]
	}
	reply(w, http.StatusOK, object{"nodes": show(nodes), "edges": []object{}})
}

func (s *Server) listNodes(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	t := s.task(query.Get("task"))
	shown := page(show(t.newest(query.Get("kind"))), query.Get("page"), query.Get("size"))
	shown["refs"] = show(t.newest("goal"))
	reply(w, http.StatusOK, shown)
}

func (s *Server) report(w http.ResponseWriter, r *http.Request) {
	t := s.task(r.URL.Query().Get("task"))
	if t == nil {
		refuse(w, http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", "text/markdown; charset=utf-8")
	fmt.Fprintf(w, "# %s\n\n- **目标**：%s\n\n", t.Description, t.Goal)
	for i, n := range t.newest("finding") {
		fmt.Fprintf(w, "### %d. [HIGH] %s\n\n%s\n\n```\n%s\n```\n\n", i+1, n.finding.Name, n.finding.Summary,
			n.finding.Proof)
	}
}

func encode(value object) string {
	data, _ := json.Marshal(value)
	return string(data)
}
