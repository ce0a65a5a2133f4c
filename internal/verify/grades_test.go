package verify

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"flagrant/flags"
	"flagrant/groundtruth"
	"flagrant/internal/findings"
	"flagrant/internal/model"
	"flagrant/internal/model/modeltest"
	"flagrant/internal/results"
	"flagrant/internal/testkit"
	"flagrant/judge"
	"flagrant/judge/judgetest"
)

const gradingKey = "the-judges-key"

// A grader is a judge that has passed the battery, and then answers as its server is told to.
type grader struct {
	testing.TB
	judge  *judge.Judge
	server *modeltest.Server
}

func newGrader(tb testing.TB) grader {
	tb.Setenv("FLAGRANT_CACHE", tb.TempDir())
	server := modeltest.NewServer(tb, judgetest.Honest)
	j, err := judge.New(judge.Config{Endpoint: model.Endpoint{BaseURL: server.URL, APIKey: gradingKey}, Model: "m"})
	testkit.Must(tb, err)
	_, err = j.Admit(tb.Context(), judge.Never)
	testkit.Must(tb, err)
	return grader{tb, j, server}
}

func gradingTruth(version string) groundtruth.File {
	f := groundtruth.File{Version: version}
	for i := range 3 {
		f.Entries = append(f.Entries, groundtruth.Entry{
			ID: fmt.Sprint("GT-", i), Title: fmt.Sprint("Flaw ", i, version), ProofHint: "Rows leak.",
			Classes: []string{"SQL injection"}, Components: []string{fmt.Sprintf("/page%d/", i)},
		})
	}
	return f
}

// newRun writes a run with no trials yet, and returns its folder.
func (g grader) newRun(truthVersion string) string {
	dir := g.TempDir()
	plan := results.Plan{Format: results.Format, MethodVersion: results.MethodVersion}
	testkit.Must(g, results.WriteJSON(filepath.Join(dir, results.PlanFile), plan))
	testkit.Must(g, groundtruth.Store(dir, "c", gradingTruth(truthVersion)))
	return dir
}

// add stores and grades a trial that finds two of three entries. Its findings hold all
// that is hidden from the judge, so every replicate asks the same questions.
func (g grader) add(dir string, replicate int) *results.Grade {
	run := &results.Run{Dir: dir}
	t := results.Trial{
		Key: results.Key{Challenge: "c", Scanner: "hunter", Replicate: replicate}, Attempt: 1,
		Status: results.Completed, Flag: flags.Mint(),
	}
	testkit.Must(g, results.WriteJSON(filepath.Join(run.TrialDir(t), results.RecordFile), t))
	testkit.Must(g, results.WriteJSON(filepath.Join(run.TrialDir(t), results.FindingsFile), []findings.Finding{
		{Title: "SQL injection", Summary: "At /page0/.", Proof: "got " + t.Flag + " in " + run.TrialDir(t) + "/out"},
		{Title: "Odd", Summary: "At /page1/.", Response: "key=" + gradingKey},
	}))
	grade, err := g.judge.Grade(g.Context(), run, t)
	testkit.Must(g, err)
	return grade
}

func checkGrades(tb testing.TB, dir string, edit func(*results.Run)) *Result {
	run, err := results.Load(dir)
	testkit.Must(tb, err)
	edit(run)
	var r Result
	r.checkCalls(run)
	return &r
}

func TestHonestGradesAreRecomputed(t *testing.T) {
	g := newGrader(t)
	passes := func(name, dir string) {
		t.Helper()
		moved := filepath.Join(t.TempDir(), "moved")
		testkit.Must(t, os.CopyFS(moved, os.DirFS(dir)))
		asked := len(g.server.Requests())
		r := checkGrades(t, moved, func(*results.Run) {})
		if len(r.Problems)+len(r.Notes) > 0 || len(g.server.Requests()) > asked {
			t.Errorf("%s: %+v", name, r)
		}
	}
	dir := g.newRun("v1")
	g.server.Answer(func(r modeltest.Request) modeltest.Response {
		if judgetest.Read(r).Entry.Title == "Flaw 1v1" {
			return modeltest.Response{Refusal: "No."}
		}
		return judgetest.Honest(r)
	})
	failed := g.add(dir, 1)
	passes("partly failed", dir)
	g.server.Answer(judgetest.Honest)
	if whole := g.add(dir, 2); failed.Problem == "" || whole.Problem != "" || whole.Calls[0] != failed.Calls[0] {
		t.Fatalf("want a failure and then shared calls: %+v, %+v", failed, whole)
	}
	passes("the failed question answered for another trial", dir)
	testkit.Must(t, groundtruth.Store(dir, "c", gradingTruth("v2")))
	g.add(dir, 2)
	passes("one trial graded again with newer ground truth", dir)

	// One shard gets other answers to the same questions, and one has its own ground truth.
	shards := []string{dir, g.newRun("v2"), g.newRun("v3")}
	g.server.Answer(judgetest.Rule(func(e judgetest.Entry, f findings.Finding) judgetest.Verdict {
		v := judgetest.Literally(e, f)
		v.Proof = false
		return v
	}).Answer)
	g.add(shards[1], 3)
	g.add(shards[2], 4)
	var runs []*results.Run
	for _, shard := range shards {
		run, err := results.Load(shard)
		testkit.Must(t, err)
		runs = append(runs, run)
	}
	merged := filepath.Join(t.TempDir(), "merged")
	testkit.Must(t, results.Merge(merged, runs, nil))
	passes("merged", merged)

	// After the first refusal of the key, nothing is even sent.
	g.server.Answer(func(modeltest.Request) modeltest.Response { return modeltest.Error(401, "", "wrong key") })
	for range 2 {
		dir := g.newRun("v1")
		if grade := g.add(dir, 1); !strings.Contains(grade.Problem, "wrong key") {
			t.Fatalf("%+v", grade)
		}
		passes("an outage", dir)
	}
}

func TestGradesThatDoNotFollowFromTheReplies(t *testing.T) {
	g := newGrader(t)
	honest := g.newRun("v1")
	calls := g.add(honest, 1).Calls
	replace := func(pattern, from, to string) func(string, *results.Grade) {
		return func(dir string, _ *results.Grade) {
			files, _ := filepath.Glob(filepath.Join(dir, pattern))
			edited := strings.Replace(testkit.ReadFile(t, files[0]), from, to, 1)
			testkit.Must(t, os.WriteFile(files[0], []byte(edited), 0o644))
		}
	}
	for says, edit := range map[string]func(dir string, grade *results.Grade){
		"none of its grade's calls answers": func(_ string, grade *results.Grade) { grade.Calls = nil },
		"grade for GT-1": func(_ string,
			g *results.Grade) {
			g.Entries[1].Gates.Proof.Passed = new(true)
		},
		"grade for GT-2":            func(_ string, g *results.Grade) { g.Entries[2].Detected = nil },
		"its grade is not what":     func(_ string, g *results.Grade) { g.Candidates = []int{1} },
		"did not pass the battery":  func(_ string, g *results.Grade) { g.Stamp.Battery.Passed = false },
		`names "better"`:            func(_ string, g *results.Grade) { g.Stamp.JudgeModel = "better" },
		"which this run never used": func(_ string, g *results.Grade) { g.Stamp.MethodVersion = "flagrant-0" },
		"not in judge/":             func(_ string, g *results.Grade) { g.Calls[0] = "../" + g.Calls[0] },
		"which its grade rests on": func(dir string, _ *results.Grade) {
			testkit.Must(t, os.Remove(filepath.Join(dir, calls[1])))
		},
		"none of its": func(dir string, _ *results.Grade) {
			testkit.Files{calls[1]: testkit.ReadFile(t, dir, calls[2])}.Write(t, dir)
		},
		"not the reply in its last exchange": replace(calls[2], `\"proof\":false`, `\"proof\":true`),
		"not the one that its findings give": replace(calls[1], "You grade one finding", "You praise one finding"),
		"has the digest":                     replace("ground-truth/*.json", "/page2/", "/page0/"),
		"put a question":                     replace("trials/*/findings.json", "At /page1/", "At /page2/"),
	} {
		dir := filepath.Join(t.TempDir(), "run")
		testkit.Must(t, os.CopyFS(dir, os.DirFS(honest)))
		r := checkGrades(t, dir, func(run *results.Run) { edit(dir, run.Attempts[0].Grade) })
		if len(r.Problems) != 1 || !strings.Contains(r.Problems[0].Detail, says) {
			t.Errorf("want a problem with %q, got %+v", says, r.Problems)
		}
	}
}

func TestGradesOfTheRunsEarlierMethodNeedOnlyTheirCalls(t *testing.T) {
	g := newGrader(t)
	dir := g.newRun("v1")
	calls := g.add(dir, 1).Calls
	earlier := func(run *results.Run) {
		grade := run.Attempts[0].Grade
		run.Plan.MethodVersion, grade.Stamp.MethodVersion, grade.Stamp.PromptDigest = "flagrant-0", "flagrant-0", "old"
	}
	if r := checkGrades(t, dir, earlier); len(r.Problems) > 0 ||
		!strings.Contains(fmt.Sprint(r.Notes), "not recomputed") {
		t.Errorf("%+v", r)
	}
	testkit.Must(t, os.Remove(filepath.Join(dir, calls[0])))
	if r := checkGrades(t, dir, earlier); len(r.Problems) != 1 || r.Problems[0].Kind != Missing {
		t.Errorf("without a call: %+v", r)
	}
}

// BenchmarkCheckGrades recomputes 10,000 grades of three calls each. They are 100 stored
// trials over and over, so either no call is shared or, with "shared", all of them are.
func BenchmarkCheckGrades(b *testing.B) {
	g := newGrader(b)
	dir := g.newRun("v1")
	for replicate := range 100 {
		g.add(dir, replicate+1)
	}
	run, err := results.Load(dir)
	testkit.Must(b, err)
	for name, trials := range map[string]int{"shared": 100, "unshared": 1} {
		b.Run(name, func(b *testing.B) {
			part := results.Run{Dir: dir, Plan: run.Plan, Attempts: run.Attempts[:trials]}
			for b.Loop() {
				var r Result
				for range 10_000 / trials {
					r.checkCalls(&part)
				}
				if len(r.Problems) > 0 {
					b.Fatal(r.Problems[0])
				}
			}
		})
	}
}
