package rescore

import (
	"fmt"
	"strings"
	"testing"

	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

func TestRecordsOfMethod1(t *testing.T) {
	const flag = "flag{planted-by-the-test}"
	truth := results.Truth{Kind: results.KindSnippet, Flawed: true}
	run := &results.Run{Dir: t.TempDir(), Plan: results.Plan{Challenges: []results.Challenge{
		{ID: "web"}, {ID: "snippet", Kind: results.KindSnippet}, {ID: "fix", Kind: results.KindFix},
	}}}
	truths := map[string]results.Truth{"snippet": truth, "fix": {Kind: results.KindFix}}
	const notEstablished = "a miss is not established: "
	for _, c := range []struct {
		challenge string
		status    results.Status
		phase     string
		reason    string
		death     string
		want      string
	}{
		{"web", results.Completed, "", "", "", "completed"},
		{"web", results.Completed, "", "", "service db: it exited with code 1", "invalid unknown"},
		{"web", results.Invalid, "scan", notEstablished + "lost", "service db: it exited with code 137", "scanner-failed"},
		{"web", results.Invalid, "scan", notEstablished + "killed under Flagrant's default limit", "", "scanner-failed"},
		{"web", results.Invalid, "scan", notEstablished + "the relay dropped a connection", "", "invalid unknown"},
		{"web", results.Invalid, "build", "the challenge did not build", "", "invalid challenge"},
		{"snippet", results.Invalid, "scan", "the answer is not established\nthe scanner never started", "", "scanner-failed"},
		{"snippet", results.Invalid, "scan", "the scanner could not be run: 503", "", "invalid provider"},
		{"fix", results.Invalid, "scan", "the scanner could not be run: 503", "", "invalid provider"},
		{"fix", results.Invalid, "scan", "the scanner's supervisor died", "", "invalid unknown"},
	} {
		record := results.Trial{
			Key: results.Key{Challenge: c.challenge}, Status: c.status, Fault: c.phase, Reason: c.reason, Flag: flag,
			Timeline: []results.Phase{{Name: results.PhaseScan}}, Evidence: []results.File{{Path: "evidence/stdout.log"}},
		}
		if c.death != "" {
			record.TargetDeaths = []string{c.death}
		}
		if strings.HasSuffix(c.reason, "503") {
			record.Isolation.Scanner = "model"
		}
		testkit.Files{"evidence/stdout.log": ""}.Write(t, run.TrialDir(record))
		got, err := Record(run, record, truths)
		if text := strings.TrimSpace(fmt.Sprint(got.Status, " ", got.Blame)); err != nil || text != c.want {
			t.Errorf("%+v: got %s and %v", c, text, err)
		}
	}
}
