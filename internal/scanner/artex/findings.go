package artex

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"flagrant/internal/findings"
)

const parallelDetails = 8

// A finding is a row of the server's table, or a node of a task's graph. The
// two have separate ids, and only Row is good for fetching details.
type finding struct {
	ID        id
	Row       string `json:"finding_id"`
	Task      string `json:"task_id"`
	Inherited bool

	Name, VulnClass, Severity, Summary, Evidence, Report string
	Assets                                               []struct{ Label string }

	// raw keeps the fields of newer servers too.
	raw json.RawMessage
}

func (f *finding) UnmarshalJSON(data []byte) error {
	type fields finding
	f.raw = slices.Clone(data)
	return json.Unmarshal(data, (*fields)(f))
}

// belongsTo reports whether a finding is the task's own. A server that does not
// understand a filter ignores it, and lists other tasks' findings too.
func (f finding) belongsTo(task string) bool { return f.Task == task && !f.Inherited }

// listFindings returns the task's own rows, oldest first, and then the findings
// that exist only as nodes: the server ignores a failure to store a row.
func (c *client) listFindings(ctx context.Context, task string) ([]finding, error) {
	foreign := func(f finding) bool { return !f.belongsTo(task) }
	path := fmt.Sprintf("/api/exploration/findings?task_id=%s&limit=%d", task, pageSize)
	rows, rowsErr := pages(ctx, c, path, func(f finding) id { return f.ID })
	rows = slices.DeleteFunc(rows, foreign)
	slices.Reverse(rows)
	stored, texts := map[string]bool{}, map[[2]string]bool{}
	for _, row := range rows {
		stored[row.Row] = true
		texts[[2]string{row.Summary, row.Evidence}] = true
	}

	var nodes []finding
	nodesErr := c.get(ctx, "/api/exploration/findings?task="+task, &nodes)
	for _, node := range slices.DeleteFunc(nodes, foreign) {
		if proof := gjson.Get(node.Evidence, "poc"); proof.Exists() {
			node.Evidence = proof.String()
		}
		hasRow := stored[node.Row]
		if node.Row == "" {
			// The server leaves the id out when it fails to look the row up, so go by the text.
			hasRow = texts[[2]string{node.Summary, node.Evidence}]
		}
		if !hasRow {
			rows = append(rows, node)
		}
	}
	return rows, errors.Join(rowsErr, nodesErr)
}

// fillDetails replaces each finding by its full form. ARTEX's reporter agent writes
// a finding's report some time later; with mayWait, fillDetails waits for that.
func (s *Scanner) fillDetails(ctx context.Context, task string, list []finding, mayWait bool) error {
	unreported := func(f finding) bool { return f.Row != "" && f.Report == "" }
	fetch := func() error {
		var group errgroup.Group
		group.SetLimit(parallelDetails)
		// A route that is down must not cost its retries for every finding.
		var failures atomic.Int32
		for i, f := range list {
			if !unreported(f) || failures.Load() >= parallelDetails {
				continue
			}
			group.Go(func() error {
				err := s.api.fillDetail(ctx, task, &list[i])
				if err != nil {
					failures.Add(1)
				}
				return err
			})
		}
		return group.Wait()
	}
	if err := fetch(); err != nil || !mayWait || !slices.ContainsFunc(list, unreported) || !s.hasReporter(ctx) {
		return err
	}
	patience := s.config.Patience
	for start := time.Now(); time.Since(start) < patience.Reports && slices.ContainsFunc(list, unreported); {
		if err := sleep(ctx, max(time.Since(start)/4, patience.Retry)); err != nil {
			return err
		}
		if err := fetch(); err != nil {
			return err
		}
	}
	return nil
}

func (c *client) fillDetail(ctx context.Context, task string, f *finding) error {
	detail := *f
	detail.Assets = slices.Clone(f.Assets)
	path := "/api/exploration/findings/" + url.PathEscape(f.Row) + "?context_task=" + task
	if err := c.get(ctx, path, &detail); err != nil {
		return err
	}
	if !detail.belongsTo(task) {
		return fmt.Errorf("finding %s came back as one of task %q", f.Row, detail.Task)
	}
	*f = detail
	return nil
}

func (s *Scanner) hasReporter(ctx context.Context) bool {
	agents, _ := s.api.agents(ctx)
	return slices.ContainsFunc(agents, func(a agent) bool { return a.Key == "reporter" && a.Enabled })
}

func (f finding) convert() findings.Finding {
	labels := make([]string, len(f.Assets))
	for i, asset := range f.Assets {
		labels[i] = asset.Label
	}
	return findings.Finding{
		Title: cmp.Or(f.Name, f.VulnClass), Class: f.VulnClass, CWE: findings.CWE(f.VulnClass),
		Severity: findings.Severity(f.Severity), Location: strings.Join(labels, ", "),
		Summary: f.Summary, Report: f.Report, Proof: f.Evidence,
	}
}
