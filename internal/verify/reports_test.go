package verify

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"flagrant/internal/analysis"
	"flagrant/internal/analysis/analysistest"
	"flagrant/internal/report"
	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

// version1 returns the results.json that version 1 of the reports wrote for a sample
// run, without its spaces, and a function that checks such a file. Never edit those files.
func version1(t *testing.T, sample string) (stored string, check func(string) []Problem) {
	summary, err := analysis.Summarize(asMethod1(analysistest.Samples()[sample]))
	testkit.Must(t, err)
	return testkit.ReadFile(t, "testdata", "report-version-1", sample+".json"), func(text string) []Problem {
		var r Result
		r.checkFigures([]byte(text), summary)
		return r.Problems
	}
}

// asMethod1 makes a sample the run from which its file was written.
func asMethod1(run *results.Run) *results.Run {
	const method = "flagrant-1"
	run.Plan.MethodVersion, run.Journal = method, nil
	run.Plan.Corpus.Modified = new(false)
	for i := range run.Attempts {
		t := &run.Attempts[i]
		t.Observed, t.Blame, t.Reported, t.Proof = results.Observations{}, "", nil, ""
		t.Timeline = run.Attempts[0].Timeline
		if t.Grade != nil {
			t.Grade.Stamp.MethodVersion = method
		}
	}
	return run
}

func TestResultsOfVersion1HaveTodaysFigures(t *testing.T) {
	for sample := range analysistest.Samples() {
		stored, check := version1(t, sample)
		if problems := check(stored); len(problems) > 0 {
			t.Errorf("%s: %v", sample, problems)
		}
	}
}

func TestAnyChangedNumberInResultsOfVersion1IsFound(t *testing.T) {
	stored, check := version1(t, "findings")
	numbers := regexp.MustCompile(`[: ]-?(\d)`).FindAllStringSubmatchIndex(stored, -1)
	if len(numbers) < 100 {
		t.Fatalf("only %d numbers", len(numbers))
	}
	for _, match := range numbers {
		at, digit := match[2], "7"
		if stored[at] == '7' {
			digit = "8"
		}
		if len(check(stored[:at]+digit+stored[at+1:])) == 0 {
			t.Errorf("the number after %s may change", stored[max(0, at-60):at])
		}
	}
}

func TestOnlyTheSentencesOfAnEarlierVersionMayDiffer(t *testing.T) {
	stored, check := version1(t, "flags")
	row := regexp.MustCompile(`\{"challenge":"c01","scanner".*?"evidence_digest":"\w+"\},`).FindString(stored)
	for _, c := range []struct{ old, now, want string }{
		{`"report_version":1`, fmt.Sprint(`"report_version":`, report.Version), ".detectable.text"},
		{`"report_version":1`, `"report_version":0`, "does not know"},
		{`"verdict":"better"`, `"verdict":"worse"`, ".verdict"},
		{`"invalid":1,`, ``, ".invalid = null"},
		{`"invalid":1,`, `"invalid":1,"extra":1,`, ".extra"},
		{`"invalid":1,`, `"invalid":0,"invalid":1,`, "cannot be read"},
		{`"captured":false`, `"captured":true`, ".captured"},
		{`the base image is gone`, `all is well`, ".reason"},
		{row, ``, "has a record, but is not in"},
		{row, row + row, "twice"},
		{row, row + strings.Replace(row, "c01", "c99", 1), "without a record"},
	} {
		if got := fmt.Sprint(check(strings.Replace(stored, c.old, c.now, 1))); !strings.Contains(got, c.want) {
			t.Errorf("with %.50s for %.50s: got %s, want %s", c.now, c.old, got, c.want)
		}
	}
}

func TestAnEarlierVersionMayLackLaterFieldsButNotDifferInThem(t *testing.T) {
	type file struct {
		Rows []struct {
			Rate  float64 `json:"rate"`
			Later int     `json:"later" since:"2"`
		} `json:"rows"`
	}
	for _, c := range []struct {
		row           string
		version, want int
	}{
		{`{"rate": 0.5}`, 1, 0}, {`{"rate": 0.5}`, 2, 1}, {`{"rate": 0.6}`, 1, 1}, {`{}`, 1, 1},
		{`{"rate": 0.5, "later": 2}`, 1, 1},
	} {
		rules := toleranceFor(reflect.TypeFor[file](), c.version)
		got := rules.differences([]byte(`{"rows": [`+c.row+`]}`), []byte(`{"rows": [{"rate": 0.5, "later": 1}]}`))
		if len(got) != c.want {
			t.Errorf("%s of version %d: %q", c.row, c.version, got)
		}
	}
}

func TestEveryFieldAfterVersion1SaysWhenItCame(t *testing.T) {
	var fields int
	walkFields(reflect.TypeFor[analysis.Summary](), "", 1, func(_ string, since int) {
		if since == 1 {
			fields++
		}
	})
	if want := 459; fields != want {
		t.Errorf(`results.json has %d fields without a since tag, and version 1 had %d. `+
			`Tag a new field with since:"%d", or earlier runs will not verify`, fields, want, report.Version)
	}
}
