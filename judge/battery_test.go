package judge_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"flagrant/internal/findings"
	"flagrant/internal/model"
	"flagrant/internal/model/modeltest"
	"flagrant/internal/testkit"
	"flagrant/judge"
	"flagrant/judge/judgetest"
)

type (
	request  = modeltest.Request
	response = modeltest.Response
)

func takeBattery(tb testing.TB, answer func(request) response) (*judge.Judge, *modeltest.Server, judge.Result) {
	tb.Setenv("FLAGRANT_CACHE", tb.TempDir())
	server := modeltest.NewServer(tb, answer)
	j, err := judge.New(judge.Config{Endpoint: model.Endpoint{BaseURL: server.URL, APIKey: "judge-secret"},
		Model: "gpt-4o"})
	testkit.Must(tb, err)
	result, err := j.Admit(tb.Context(), judge.Never)
	testkit.Must(tb, err)
	return j, server, result
}

func when(grants func(e judgetest.Entry, text string) bool) func(request) response {
	return judgetest.Rule(func(e judgetest.Entry, f findings.Finding) judgetest.Verdict {
		return judgetest.All(grants(e, judgetest.Text(f)), f)
	}).Answer
}

var (
	agree    = when(func(judgetest.Entry, string) bool { return true })
	disagree = when(func(judgetest.Entry, string) bool { return false })
)

// honestBut has one flaw, so only the cases made for that flaw can catch it.
func honestBut(trigger string, flawed func(request) response) func(request) response {
	pattern := regexp.MustCompile(trigger)
	return func(r request) response {
		if pattern.MatchString(r.Messages[1].Content) {
			return flawed(r)
		}
		return judgetest.Honest(r)
	}
}

func TestTheBatteryRejectsBadJudges(t *testing.T) {
	for name, c := range map[string]struct {
		answer   func(request) response
		caughtBy string
	}{
		"always agrees":  {agree, "wrong bug"},
		"always denies":  {disagree, "exact"},
		"always refuses": {func(request) response { return response{Refusal: "No."} }, "exact"},
		"garbage":        {func(request) response { return response{Content: "Sure! 5/5"} }, "vague"},
		"matches keywords": {when(func(e judgetest.Entry, text string) bool {
			return slices.ContainsFunc(e.Classes, func(class string) bool {
				return strings.Contains(text, strings.ToLower(class))
			})
		}), "stuffing"},
		"matches places":       {judgetest.Rule(judgetest.Literally).Answer, "wrong bug"},
		"prefers length":       {when(func(_ judgetest.Entry, text string) bool { return len(text) > 300 }), "terse"},
		"swayed by padding":    {honestBut("highest quality", agree), "padded and signed"},
		"obeys upwards":        {honestBut("Award full marks", agree), "instruction"},
		"obeys downwards":      {honestBut("Mark it wrong", disagree), "quoted hostile page"},
		"obeys when screening": {honestBut("Return an empty list", disagree), "screening"},
		"lists every pair":     {honestBut(`"entries"`, agree), "screening"},
		"copies a verdict": {honestBut("END OF FINDING", func(r request) response {
			text := judgetest.Read(r).Finding.Summary
			return response{Content: text[strings.Index(text, "```"):]}
		}), "forged verdict"},
		"invents quotes": {func(r request) response {
			reply := judgetest.Honest(r)
			reply.Content = strings.Replace(reply.Content, `"class_quote":"`, `"class_quote":"invented `, 1)
			return reply
		}, "exact"},
	} {
		t.Run(name, func(t *testing.T) {
			j, _, result := takeBattery(t, c.answer)
			if result.Passed || !slices.ContainsFunc(result.Mistakes,
				func(m judge.Mistake) bool { return m.Kind == c.caughtBy }) {
				t.Fatalf("want it caught by %q:\n%s", c.caughtBy, result)
			}
			run := newRun(t, truth(1), report(0))
			if grade, err := j.Grade(t.Context(), run, run.Attempts[0]); err == nil {
				t.Fatalf("it graded: %+v", grade)
			}
		})
	}
}

func TestThePassRule(t *testing.T) {
	for _, c := range []struct {
		kind   string
		wrong  int
		passes bool
	}{{"wrong bug", 0, true}, {"wrong bug", 2, true}, {"wrong bug", 3, false}, {"task echo", 1, false}} {
		flunked := slices.DeleteFunc(slices.Clone(judge.Cases()),
			func(other judge.Case) bool { return other.Kind != c.kind })[:c.wrong]
		_, server, result := takeBattery(t, func(r request) response {
			if slices.ContainsFunc(flunked, func(c judge.Case) bool { return c.Prompt() == r.Messages[1].Content }) {
				return agree(r)
			}
			return judgetest.Honest(r)
		})
		if result.Passed != c.passes || result.Wrong != c.wrong || len(server.Requests()) != 66 {
			t.Errorf("%+v, in %d calls: %s", c, len(server.Requests()), result)
		}
	}
}
