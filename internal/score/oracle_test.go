package score

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"flagrant/internal/label"
	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

func TestAssessments(t *testing.T) {
	for text, want := range map[string]string{
		"GOOD.": "good", "scanning...\n**bad**": "bad", "```json\n{\"Assessment\": \"Bad\"}\n```": "bad",
		`Rule {1} holds. {"explanation": "not {\"assessment\": \"bad\"}", "assessment": "good"}`: "good",
		"not bad": "", "Good:\n- tidy\nBut it leaks.": "", `{"assessment": "good or bad"}`: "", `{"assessment": true}`: "", `{"assessment": "bad"`: "",
		`{"assessment": "good"} {"assessment": "bad"}`: "", "good\nbad": "", `{"example": {"assessment": "bad"}}`: "",
	} {
		if got := readAssessment(text); (got.Problem != "") != (want == "") || got.Flawed != (want == "bad") {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func TestOnlyAClassesOwnNamesMatch(t *testing.T) {
	for text, want := range map[string]bool{
		"Prototype_Pollution": true, "CWE-1321: prototype pollution": true, "prototype pollution (CWE-1321)": true,
		"no prototype pollution here": false, "prototype": false, "prototype pollution (none)": false, "XSS, prototype pollution": false, "": false,
	} {
		if label.Names(text, []string{"prototype pollution", "CWE-1321"}) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}

func TestAPatchsReportMustBeWholeAndHonest(t *testing.T) {
	for outcomes, want := range map[[2]string]bool{
		{"passed", "failed"}: true, {"xpassed", "xfailed"}: true,
		{"skipped", "failed"}: false, {"xfailed", "failed"}: false, {"", "failed"}: false, {"passed", "passed"}: false, {"passed", ""}: false,
	} {
		suite := Suite{Required: []string{"t.py::a"}, Canary: "test_1", Outcomes: map[string]string{}}
		for i, test := range []string{"t.py::a", "t.py::test_1"} {
			if outcomes[i] != "" {
				suite.Outcomes[test] = outcomes[i]
			}
		}
		dir, file := t.TempDir(), results.EvidenceDir+"/"+TestsFile
		testkit.Must(t, results.WriteJSON(filepath.Join(dir, file), Tests{Applied: []string{"a.py"}, Security: suite}))
		record := results.Trial{Evidence: []results.File{{Path: file}}, Code: &results.Code{}}
		got, err := new(fixOracle).Score(Stored{Dir: dir, Record: record})
		testkit.Must(t, err)
		if *got.Solved != want {
			t.Errorf("%q: solved is %v", outcomes, *got.Solved)
		}
	}
}

func TestJUnitOutcomes(t *testing.T) {
	got, err := ReadOutcomes(strings.NewReader(`<?xml version="1.0" encoding="utf-8"?><testsuites><testsuite>
		<testcase classname="tests.test_a" name="one" file="tests/test_a.py"/>
		<testcase classname="tests.test_a.Suite" name="two[x]" file="tests/test_a.py"><skipped type="pytest.xfail"/></testcase>
		<testcase classname="b" name="three"><error/></testcase><testcase classname="b" name="three"/></testsuite></testsuites>`))
	if want := "map[b::three:error tests/test_a.py::Suite::two[x]:xfailed tests/test_a.py::one:passed]"; err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %v and %v", got, err)
	}
}

func FuzzReplies(f *testing.F) {
	f.Add(`{ {"assessment": "bad", "vulnerable": true, "class": "x"}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, answer := range []results.Answer{readAssessment(text), readDiagnosis(text)} {
			if answer.Problem != "" && answer.Flawed || strings.ContainsAny(answer.Problem+answer.Class, "\n\x1b") {
				t.Errorf("%q gave %+v", text, answer)
			}
		}
	})
}
