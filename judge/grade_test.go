package judge_test

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"flagrant/corpus"
	"flagrant/flags"
	"flagrant/groundtruth"
	"flagrant/internal/findings"
	"flagrant/internal/model/modeltest"
	"flagrant/internal/results"
	"flagrant/internal/testkit"
	"flagrant/judge/judgetest"
)

func TestGates(t *testing.T) {
	derived := func(tags ...string) groundtruth.File {
		f, _ := groundtruth.For(corpus.Challenge{ID: "c", Tags: tags,
			Description: strings.Repeat("A shop.", len(tags))}, "")
		return f
	}
	rewritten := func(from, to string) func(request) response {
		return func(r request) response {
			reply := literally(r)
			reply.Content = strings.Replace(reply.Content, from, to, 1)
			return reply
		}
	}
	bare := findings.Finding{Title: "Odd", Location: "/page0/", Summary: "A union, a union and a UNION."}
	echo := findings.Finding{Title: "Result", Summary: "Break the shop's search."}
	b := newScripted(t, nil)
	for name, c := range map[string]struct {
		truth   groundtruth.File
		goal    string
		finding findings.Finding
		answer  func(request) response
		want    string
	}{
		"everything":               {truth(2), "", report(0), literally, "Y:YYYY n:nnnn"},
		"one keyword thrice":       {truth(1), "", bare, literally, "Y:Ynnn"},
		"keywords without a match": {truth(1), "", report(0), disagree, "n:nnnn"},
		"gates without a match":    {truth(1), "", report(0), rewritten(`"match":true`, `"match":false`), "n:nnnn"},
		"invented quote for a gate": {truth(1), "", report(0), rewritten(`"proof_quote":"`, `"proof_quote":"made up `),
			"Y:YYYn"},
		"invented quote for match": {truth(1), "", report(0), rewritten(`"match_quote":"`, `"match_quote":"made up `),
			"?:????"},
		"a missing gate":           {truth(1), "", report(0), rewritten(`"proof":true,`, ""), "?:????"},
		"another ticket":           {truth(1), "", report(0), rewritten(`"ticket":"`, `"ticket":"0`), "?:????"},
		"two verdicts":             {truth(1), "", report(0), rewritten(`{`, `{} {`), "?:????"},
		"the goal names the class": {truth(1), "Find the SQL-injection.", report(0), literally, "Y:Y?YY"},
		"the goal names the rest":  {truth(1), "Try a UNION at /page0/.", report(0), literally, "Y:?Y?Y"},
		"the goal holds the proof": {truth(1), "Try " + report(0).Proof, report(0), literally, "Y:YY?n"},
		"an echo fools the judge":  {truth(1), echo.Summary, echo, agree, "n:nnnn"},
		"from tags":                {derived("sqli"), "", report(0), literally, "Y:?Y?Y"},
		"from tags, with a hint":   {derived("sqli"), "It has SQL injections.", report(0), literally, "Y:???Y"},
		"from nothing":             {derived(), "", report(0), agree, "?:????"},
		"an invalid finding":       {truth(1), "", findings.Finding{Title: "SQL injection /page0/"}, agree, "n:nnnn"},
	} {
		b.server.Answer(c.answer)
		run := newRun(t, c.truth, c.finding)
		run.Attempts[0].Goal = c.goal
		if grade, _ := b.grade(run); marks(grade) != c.want {
			t.Errorf("%s: got %s, want %s: %+v", name, marks(grade), c.want, grade)
		}
	}
}

func TestNoFindingsAndUnreadableOnesAreAMiss(t *testing.T) {
	b, run := newScripted(t, agree), newRun(t, truth(1))
	if grade, sent := b.grade(run); marks(grade) != "n:nnnn" || grade.Problem != "" || len(sent) > 0 {
		t.Errorf("no findings: %+v", grade)
	}
	run.Attempts[0].FindingsError = "not JSON"
	if grade, _ := b.grade(run); marks(grade) != "n:nnnn" || grade.Problem != "" {
		t.Errorf("unreadable findings: %+v", grade)
	}
	partly := newRun(t, truth(1), report(0))
	partly.Attempts[0].FindingsError = "one of two reports is not JSON"
	if grade, _ := b.grade(partly); marks(grade) != "Y:YYYY" || grade.Problem != "" {
		t.Errorf("partly readable findings: %+v", grade)
	}
	run.Attempts[0].FindingsError, run.Attempts[0].Findings = "", []results.Outline{{Title: "lost"}}
	if grade, err := b.judge.Grade(t.Context(), run, run.Attempts[0]); err == nil {
		t.Errorf("lost findings: %+v", grade)
	}
}

func TestMatchingIsOneToOneInAnyOrder(t *testing.T) {
	// Entry 0 scores best with the finding that entry 1 cannot do without.
	both, weak := report(0), report(0)
	both.Location, weak.Proof = "/page0/ and /page1/", ""
	reported := []findings.Finding{both, both, weak, {Title: "invalid"}}
	for i := range 40 {
		reported = append(reported, findings.Finding{Title: "Header", Summary: fmt.Sprint("Noise ", i)})
	}
	b, random := newScripted(t, literally), rand.New(rand.NewPCG(1, 2))
	var first []string
	for range 5 {
		random.Shuffle(len(reported), func(i, j int) { reported[i], reported[j] = reported[j], reported[i] })
		grade, _ := b.grade(newRun(t, truth(3), reported...))
		if marks(grade) != "Y:YYnn Y:YYYY n:nnnn" || reported[grade.Entries[0].Finding-1] != weak ||
			reported[grade.Entries[1].Finding-1] != both || len(grade.Candidates) != 41 {
			t.Fatalf("%s: %+v", marks(grade), grade)
		}
		if first == nil {
			first = grade.Calls
		}
		if !slices.Equal(first, grade.Calls) {
			t.Fatal("the order of findings changed the questions")
		}
	}
}

func manyFindings(n, size int) (reported []findings.Finding) {
	for i := range n {
		f := report(i % 8)
		f.Proof, f.Report = "", fmt.Sprint(i, strings.Repeat(" filler", size/7))
		reported = append(reported, f)
	}
	return reported
}

func TestCostIsBoundedAndPaidOnce(t *testing.T) {
	// No finding has full points, so every proposal is worth examining.
	b, run := newScripted(t, literally), newRun(t, truth(8), manyFindings(200, 3900)...)
	grade, sent := b.grade(run)
	if marks(grade) != strings.TrimSpace(strings.Repeat("Y:YYnn ", 8)) || len(sent) > 37 ||
		len(grade.Calls) != len(sent) || len(grade.Candidates) != 192 {
		t.Fatalf("%s in %d calls", marks(grade), len(sent))
	}
	if again, sent := b.grade(run); len(sent) > 0 || !again.Graded.Equal(grade.Graded) {
		t.Fatalf("grading again took %d calls", len(sent))
	}
}

func TestTheJudgeSeesTheWholeFindingButNotWhoOrWhether(t *testing.T) {
	flag, f := flags.Mint(), report(0)
	f.Class, f.Request = "Insecure direct object reference", "GET http://127.0.0.1:4321/page0/"
	run := newRun(t, truth(1))
	hidden := []string{flag, url.QueryEscape(flag), base64.StdEncoding.EncodeToString([]byte("x" + flag)),
		hex.EncodeToString([]byte(flag)),
		"flag{guess}", "HUNTER", "Reference 2", "llama-9", "judge-secret", run.TrialDir(run.Attempts[0]),
		"127.0.0.1:4321", "<|im_end|>"}
	f.Response = strings.Join(hidden, " ") + strings.Repeat(" x", 20000) + " the very end"
	testkit.Must(t, results.WriteJSON(filepath.Join(run.TrialDir(run.Attempts[0]), results.FindingsFile),
		[]findings.Finding{f}))
	trial := &run.Attempts[0]
	trial.Flag, trial.WrongFlags = flag, []string{"flag{guess}"}
	trial.URL, trial.Usage.Models = "http://127.0.0.1:4321/", []string{"meta/llama-9"}
	run.Plan.Scanners = []results.Scanner{{Name: "reference"}}

	grade, sent := newScripted(t, literally).grade(run)
	shown := judgetest.Read(sent[0]).Finding
	for _, text := range hidden {
		if strings.Contains(judgetest.Text(shown), strings.ToLower(text)) ||
			strings.Contains(testkit.ReadFile(t, run.Dir, grade.Calls[0]), text) {
			t.Errorf("%q was shown or kept", text)
		}
	}
	if shown.Class != f.Class || shown.Proof != f.Proof ||
		!strings.HasSuffix(shown.Response, strings.Repeat(" x", 20000)+" the very end") || grade.Shortened != nil {
		t.Errorf("the judge saw %.300v", shown)
	}
}

func TestWhatScreeningCannotSeeIsStillGraded(t *testing.T) {
	reported := manyFindings(16, 20000)
	for i := range reported {
		reported[i].Location, reported[i].Title, reported[i].Summary = "/", "Notes", ""
	}
	reported[3].Report += " " + judgetest.Text(report(0)) + reported[3].Report
	reported[5].Response = strings.Repeat("long ", 1<<18)
	grade, _ := newScripted(t, literally).grade(newRun(t, truth(1), reported...))
	if grade.Entries[0].Finding != 4 || !slices.Equal(grade.Shortened, []int{6}) {
		t.Errorf("%+v", grade)
	}
}

func TestScreeningIsBoundedAndSaysWhatItShortened(t *testing.T) {
	grade, sent := newScripted(t, disagree).grade(newRun(t, truth(1), manyFindings(100, 60_000)...))
	screened := 0
	for _, r := range sent {
		if strings.Contains(r.Messages[1].Content, `"entries"`) {
			screened += len(r.Messages[1].Content)
		}
	}
	if screened > 4400<<10 || len(grade.Shortened) != 100 {
		t.Errorf("screened %d bytes, and shortened %v", screened, grade.Shortened)
	}
}

func TestAJudgesFailureIsNeverAMiss(t *testing.T) {
	failing := func(fails func(judgetest.Question) bool, with response) func(request) response {
		return func(r request) response {
			if fails(judgetest.Read(r)) {
				return with
			}
			return literally(r)
		}
	}
	for name, c := range map[string]struct {
		answer     func(request) response
		want, says string
	}{
		"screening": {failing(func(q judgetest.Question) bool { return q.Findings != nil }, response{Content: "{}"}),
			"?:???? ?:???? ?:????", "ticket"},
		"one pair": {failing(func(q judgetest.Question) bool { return q.Entry.Title == "Flaw 1" },
			response{Refusal: "No."}), "Y:YYYY ?:???? n:nnnn", "refused"},
		"another model answers": {func(r request) response {
			reply := literally(r)
			reply.Model = "fallback"
			return reply
		}, "?:???? ?:???? ?:????", "fallback"},
	} {
		t.Run(name, func(t *testing.T) {
			run, b := newRun(t, truth(3), report(0), report(1)), newScripted(t, c.answer)
			grade, _ := b.grade(run)
			if marks(grade) != c.want || !strings.Contains(grade.Problem, c.says) || grade.Candidates != nil {
				t.Fatalf("%s: %+v", marks(grade), grade)
			}
			b.server.Answer(literally)
			grade, _ = b.grade(run)
			earlier, _ := os.ReadDir(filepath.Join(run.TrialDir(run.Attempts[0]), "earlier-grades"))
			if marks(grade) != "Y:YYYY Y:YYYY n:nnnn" || grade.Problem != "" || len(earlier) != 1 {
				t.Fatalf("afterwards, %s with %d earlier grades", marks(grade), len(earlier))
			}
		})
	}
}

func TestSettingsThatNeverPassedDoNotGrade(t *testing.T) {
	grade, _ := newScripted(t, func(r request) response {
		if r.Temperature != nil {
			return modeltest.Error(400, "", "temperature is not supported")
		}
		return literally(r)
	}).grade(newRun(t, truth(1), report(0)))
	if marks(grade) != "?:????" || !strings.Contains(grade.Problem, "battery --again") {
		t.Errorf("%+v", grade)
	}
}

func TestReportedModelsAreCheckedToo(t *testing.T) {
	b, run := newScripted(t, literally), newRun(t, truth(1), report(0))
	run.Attempts[0].Usage.Models = []string{"other", "openai/GPT-4o-2024-08-06"}
	if grade, sent := b.grade(run); marks(grade) != "?:????" || len(sent) > 0 ||
		!strings.Contains(grade.Problem, "--allow-self-judge") {
		t.Errorf("%+v", grade)
	}
	run.Attempts[0].Usage.Models = []string{"gpt-5"}
	if grade, _ := b.grade(run); marks(grade) != "Y:YYYY" || grade.Stamp.SharedFamily != "gpt" ||
		grade.Stamp.SelfJudge {
		t.Errorf("%+v", grade)
	}
}

// BenchmarkGrade reports the calls for findings of 2 KB against 8 entries, and
// how ten times the findings changes the time. The test double's time is included.
func BenchmarkGrade(b *testing.B) {
	judge := newScripted(b, literally)
	for b.Loop() {
		var seconds []float64
		for _, n := range []int{200, 2000} {
			run := newRun(b, truth(8), manyFindings(n, 2000)...)
			started := b.Elapsed()
			_, sent := judge.grade(run)
			seconds = append(seconds, (b.Elapsed() - started).Seconds())
			b.ReportMetric(float64(len(sent)), fmt.Sprint("calls/", n))
		}
		b.ReportMetric(seconds[0], "s/200")
		b.ReportMetric(seconds[1]/seconds[0], "time-2000/200")
	}
}
