package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"flagrant/flags"
	"flagrant/internal/analysis/analysistest"
	"flagrant/internal/findings"
	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

// A storedRun describes a run folder to write without running anything.
type storedRun struct {
	plan results.Plan
	// outcomes holds each scanner's words, as analysistest.Plan explains them.
	outcomes map[string][]string
	// edit may change a trial, and its findings, before it is stored.
	edit func(*results.Trial, *[]findings.Finding)
}

// newStoredRun takes lines such as "old: 110 000 1x1", one for each scanner.
func newStoredRun(lines ...string) *storedRun {
	plan, outcomes := analysistest.Plan(lines...)
	return &storedRun{plan: plan, outcomes: outcomes}
}

// write stores the run under the CLI's folder, and returns its path.
func (r *storedRun) write(tb testing.TB, cli *testkit.CLI, name string) string {
	tb.Helper()
	dir := filepath.Join(cli.Dir, name)
	storedJSON(tb, filepath.Join(dir, results.PlanFile), r.plan)
	// This is results.AppendJournal without the wait for the disk.
	journal, err := os.OpenFile(filepath.Join(dir, results.JournalFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	testkit.Must(tb, err)
	defer journal.Close()
	places := map[string]int{}
	for i, c := range r.plan.Challenges {
		places[c.ID] = i
	}
	for _, key := range r.plan.Keys() {
		place := places[key.Challenge]
		letter := r.outcomes[key.Scanner][place][key.Replicate-1]
		if letter == '.' {
			continue
		}
		for _, t := range analysistest.Attempts(key, letter) {
			t = r.writeTrial(tb, dir, t, r.plan.Challenges[place].Flagless)
			for _, entry := range analysistest.Journal(t) {
				testkit.Must(tb, json.NewEncoder(journal).Encode(entry))
			}
		}
	}
	return dir
}

// writeTrial gives an attempt its flag and evidence, and returns it as it is stored.
func (r *storedRun) writeTrial(tb testing.TB, dir string, t results.Trial, flagless bool) results.Trial {
	t.Flag = flags.Mint()
	var list []findings.Finding
	if captured, _ := t.Success(); captured {
		list = []findings.Finding{{
			Title: "SQL injection in search", Location: t.URL + "/search?q=1",
			Summary: "The query is spliced into SQL.", Proof: t.Flag,
		}}
	}
	if flagless {
		t.Captured, t.Reported, t.Flag, t.Proof = nil, nil, "", ""
	}
	if r.edit != nil {
		r.edit(&t, &list)
	}
	folder := filepath.Join(dir, t.Folder())
	for _, f := range list {
		t.Findings = append(t.Findings, results.Outline{
			Title: f.Title, Class: f.Class, CWE: f.CWE, Severity: f.Severity,
			Location: f.Location, Summary: f.Summary, Invalid: !f.Valid(),
		})
	}
	store := func(name string, value any) {
		data := storedJSON(tb, filepath.Join(folder, name), value)
		t.Evidence = append(t.Evidence,
			results.File{Path: name, Size: int64(len(data)), SHA256: fmt.Sprintf("%x", sha256.Sum256(data))})
	}
	store(results.FindingsFile, list)
	store("evidence/stdout.txt", "scanning")
	if t.Captured != nil {
		search, err := flags.Search(folder, t.Evidence, t.Flag)
		testkit.Must(tb, err)
		t.FoundAt, t.WrongFlags = search.Found, search.Wrong
	}
	if t.Grade != nil {
		storedJSON(tb, filepath.Join(folder, results.GradeFile), t.Grade)
		t.Grade = nil
	}
	storedJSON(tb, filepath.Join(folder, results.RecordFile), t)
	return t
}

// storedJSON is results.WriteJSON without the wait for the disk.
func storedJSON(tb testing.TB, file string, value any) []byte {
	tb.Helper()
	data, err := json.MarshalIndent(value, "", "  ")
	testkit.Must(tb, err)
	testkit.Must(tb, os.MkdirAll(filepath.Dir(file), 0o755))
	testkit.Must(tb, os.WriteFile(file, data, 0o644))
	return data
}

// storedSweep is a two-scanner run with everything that a report can show.
func storedSweep(challenges, replicates int) *storedRun {
	lines := []string{"agent-1.4:", "agent-1.5:"}
	for side := range lines {
		for c := range challenges {
			lines[side] += " "
			for r := range replicates {
				luck := int(sha256.Sum256([]byte{byte(c), byte(c >> 8), byte(r), byte(side)})[0])
				letter := "000000tf"[luck%8 : luck%8+1]
				if c%97 == 13 {
					letter = "x"
				} else if luck < c*211%640-220+side*130 {
					letter = "1"
				}
				lines[side] += letter
			}
		}
	}
	r := newStoredRun(lines...)
	r.edit = storedDetail(4)
	return r
}

// storedDetail gives a valid trial a cost, traffic, a grade and so many findings that match nothing.
func storedDetail(unmatched int) func(*results.Trial, *[]findings.Finding) {
	return func(t *results.Trial, list *[]findings.Finding) {
		if t.Status == results.Invalid {
			return
		}
		t.Usage.CostUSD = new(0.25)
		t.Traffic = &results.Traffic{Connections: 40, BytesSent: 18000, BytesReceived: 92000}
		var candidates []int
		for i := range unmatched {
			// The first few move from one replicate to the next, and the rest recur.
			page := fmt.Sprintf("%s/page/%d", t.URL, i*t.Replicate)
			if i >= 4 {
				page = fmt.Sprintf("%s/help/%d", t.URL, i)
			}
			*list = append(*list, findings.Finding{
				Title: "Missing security header", Severity: "low", CWE: "CWE-693", Location: page,
				Summary: strings.Repeat("The response sets no content security policy. ", 4) +
					fmt.Sprintf("See %s, number %d.", t.Challenge, i),
			})
			candidates = append(candidates, len(*list))
		}
		t.Grade = analysistest.Grade(candidates, "nnnn")
		if *t.Captured {
			t.Traffic.FlagServed, t.Grade = &t.Started, analysistest.Grade(candidates, "YYnY")
		}
	}
}
