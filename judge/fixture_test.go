package judge_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"flagrant/groundtruth"
	"flagrant/internal/findings"
	"flagrant/internal/model/modeltest"
	"flagrant/internal/results"
	"flagrant/internal/testkit"
	"flagrant/judge"
	"flagrant/judge/judgetest"
)

func truth(entries int) groundtruth.File {
	f := groundtruth.File{Version: "v1"}
	for i := range entries {
		f.Entries = append(f.Entries, groundtruth.Entry{
			ID: fmt.Sprint("GT-", i), Title: fmt.Sprint("Flaw ", i), Classes: []string{"SQL injection"},
			Components: []string{fmt.Sprintf("/page%d/", i)}, Keywords: []string{"union", "concatenated"},
			ProofHint: "Rows leak.",
		})
	}
	return f
}

// report earns every gate of entry i.
func report(i int) findings.Finding {
	return findings.Finding{
		Title: "SQL injection", Location: fmt.Sprintf("/page%d/", i),
		Summary: "The value is concatenated into the query.", Proof: "GET ?q=' UNION SELECT 1",
	}
}

func newRun(tb testing.TB, f groundtruth.File, reported ...findings.Finding) *results.Run {
	run := &results.Run{Dir: tb.TempDir(), Attempts: []results.Trial{{
		Key: results.Key{Challenge: "c", Scanner: "hunter", Replicate: 1}, Attempt: 1, Status: results.Completed,
		Goal: "Find the flag.",
	}}}
	testkit.Must(tb, groundtruth.Store(run.Dir, "c", f))
	if len(reported) > 0 {
		testkit.Must(tb, results.WriteJSON(filepath.Join(run.TrialDir(run.Attempts[0]), results.FindingsFile),
			reported))
	}
	return run
}

// A scripted judge has passed the battery, and then answers as a test says.
type scripted struct {
	testing.TB
	judge  *judge.Judge
	server *modeltest.Server
}

var literally = judgetest.Rule(judgetest.Literally).Answer

func newScripted(tb testing.TB, answer func(request) response) scripted {
	j, server, _ := takeBattery(tb, judgetest.Honest)
	server.Answer(answer)
	return scripted{tb, j, server}
}

// grade returns the grade of the run's first trial, and the requests it took.
func (b scripted) grade(run *results.Run) (*results.Grade, []request) {
	b.Helper()
	before := len(b.server.Requests())
	grade, err := b.judge.Grade(b.Context(), run, run.Attempts[0])
	testkit.Must(b, err)
	return grade, b.server.Requests()[before:]
}

// marks writes each entry as detected, a colon, and its four gates: Y, n or ?.
func marks(g *results.Grade) string {
	mark := func(b *bool) string {
		if b == nil {
			return "?"
		}
		return map[bool]string{true: "Y", false: "n"}[*b]
	}
	var entries []string
	for _, e := range g.Entries {
		entries = append(entries, mark(e.Detected)+":"+mark(e.Gates.Component.Passed)+mark(e.Gates.Class.Passed)+
			mark(e.Gates.Keywords.Passed)+mark(e.Gates.Proof.Passed))
	}
	return strings.Join(entries, " ")
}
