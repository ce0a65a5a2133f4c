package findings

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"flagrant/internal/testkit"
)

func parseString(file string) (Report, error) {
	return parse(io.NewSectionReader(strings.NewReader(file), 0, int64(len(file))))
}

func expect(t *testing.T, file string, want Report) {
	t.Helper()
	got, err := parseString(file)
	if want.Findings == nil {
		want.Findings = []Finding{}
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%.200q: error %v, -want +got:\n%s", file, err, diff)
	}
}

func TestEveryFormatHoweverItIsSaved(t *testing.T) {
	for _, s := range slices.Concat(samples, textSamples) {
		t.Run(s.name, func(t *testing.T) {
			utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s.file)
			testkit.Must(t, err)
			for _, file := range []string{s.file, "\uFEFF" + s.file, utf16, "\n \n" + s.file + "\n\n",
				strings.ReplaceAll(s.file, "\n", "\r\n")} {
				expect(t, file, Report{Format: s.format, Findings: s.want})
			}
		})
	}
}

func TestOwnFormatAsPeopleWriteIt(t *testing.T) {
	const one = `{"title":"T","cwe":"CWE-89","severity":"high","location":"GET /a (parameter q)","summary":"s"}`
	want := Finding{Title: "T", CWE: "CWE-89", Severity: "high", Location: "GET /a (parameter q)", Summary: "s"}
	for _, file := range []string{
		one, "[" + one + "]", "// exported today\n" + one, `{"findings":` + one + `}`, "```json\n[" + one + "]\n```\n",
		`{"title":"Report","severity":"high","summary":"All of it","Findings":[` + one + `],"error":null,"log":[{"title":"x"}]}`,
		`{"results":[` + one + `]}`, `{"vulnerabilities":[` + one + `]}`,
		`{"vulnerabilities":{"high":1},"findings":[` + one + `]}`,
		`{"results":[{"url":"/"},"ok"],"runs":[{"id":1}],"findings":[` + one + `]}`,
		`{"findings":[` + one + `],"vulnerabilities":[` + one + `]}`,
		`{"Title":"T","CWE":89,"SEVERITY":" High ","URL":"/a","Method":"GET","param":"q","Description":"s","proof":null}`,
		`{"name":"T","cwe_id":["cwe_089"],"risk":7.5,"location":{"url":"/a","method":"GET","parameter":"q"},"summary":["s"]}`,
	} {
		expect(t, file, Report{Format: FormatJSON, Findings: []Finding{want}})
	}
	expect(t, one+"\n\n{\"event\":\"done\"}\n"+one,
		Report{Format: FormatJSON, Findings: []Finding{want, {Title: "An object with the keys event"}, want}})
	expect(t, `[{"check":"c","rule":"r","file":"a.ts","line":4}]`,
		Report{Format: FormatJSON, Findings: []Finding{{Check: "c", Rule: "r", File: "a.ts", Location: "a.ts:4"}}})
	expect(t, `{"title":"T","cwe_id":["cwe 089","CWE-20"]}`, Report{Format: FormatJSON,
		Findings: []Finding{{Title: "T", CWE: "CWE-89", Other: "cwe_id: cwe 089\nCWE-20"}}})
	expect(t, `{"title":"T","proof":{"got": "flag"}}`,
		Report{Format: FormatJSON, Findings: []Finding{{Title: "T", Proof: `{"got":"flag"}`}}})
}

func TestFoundNothing(t *testing.T) {
	for file, format := range map[string]string{
		"": FormatEmpty, "\uFEFF \r\n": FormatEmpty, "[]": FormatJSON, "[\n]\n": FormatJSON, "null": FormatJSON,
		"```json\n[ ]\n```":             FormatJSON,
		`{"findings":[],"error":false}`: FormatJSON, `{"findings":null}`: FormatJSON,
		`{"version":"2.1.0","runs":[]}`: FormatSARIF, `{"runs":[{"results":[],"tool":{}}]}`: FormatSARIF,
		`{"@version":"2","site":[]}`: FormatZAP, `{"vulnerabilities":{"XSS":[]}}`: FormatWapiti,
		`<issues burpVersion="1"/>`:                                        FormatBurp,
		`{"template-id":"a","matcher-status":false}`:                       FormatNuclei,
		`[{"host":"a","ip":"b","vulnerabilities":[]}]`:                     FormatNikto,
		`{"host":"a","ip":"b","port":"1","banner":"","vulnerabilities":]}`: FormatNikto,
	} {
		expect(t, file, Report{Format: format})
	}
}

func TestTextIsNotSplitWhenUncertain(t *testing.T) {
	for _, file := range []string{
		"[INFO] testing", "[12:00:01] [x] y", "[ ] to do", "<!-- note -->\n# Report", "```\ncurl x\n```",
		"### 1. [HIGH] A\n```\n```\n```\n### 2. [LOW] B", "### 1. [HIGH] A\n### 3. [LOW] B",
		strings.TrimSpace(strixFile + strixFile),
	} {
		if got, err := parseString(file); err != nil || got.Format != FormatText || len(got.Findings) != 1 ||
			got.Findings[0].Report != file {
			t.Errorf("%q: got %+v, %v", file, got, err)
		}
	}
}

func TestFencesAreFollowedThroughALongReport(t *testing.T) {
	quoted := "````\n" + strings.Repeat("```\n### 9. [LOW] quoted\n", batchBytes/4) + "````"
	expect(t, "### 1. [HIGH] A\n"+quoted+"\n### 2. [LOW] B\nb", Report{Format: FormatMarkdown, Findings: []Finding{
		{Title: "A", Severity: "high", Summary: quoted}, {Title: "B", Severity: "low", Summary: "b"},
	}})
}

func TestMarkdownWithTooManyMarksIsLeftWhole(t *testing.T) {
	got, err := parseString("### 1. [HIGH] A" + strings.Repeat("\n#", maxMarks+1))
	if err != nil || got.Format != FormatText {
		t.Errorf("got the format %s, %v", got.Format, err)
	}
}

func TestUnreadableReportsNameTheCause(t *testing.T) {
	amplified := `{"@version":"2","site":[{"alerts":[{"desc":"` + strings.Repeat("x",
		1<<20) + `","instances":[` + strings.Repeat("{},", 1100) + `{}]}]}]}`
	for file, cause := range map[string]string{
		`{}`: "unknown shape", `[{}]`: "unknown shape", `[1,2]`: "unknown shape", `"done"`: "unknown shape",
		`{"results":[]}`: "keys results",
		`{"runs":[]}`:    "keys runs", `{"runs":[{"results":[{"ms":3}]}]}`: "unknown shape",
		`{"site":[]}`: "unknown shape",
		`{"name":"pkg","description":"A package."}`:                         "keys name, description",
		`{"error":"denied","message":"no"}`:                                 "unknown shape",
		`{"results":[{"check_id":"a","path":"b","extra":{"message":"c"}}]}`: "unknown shape",
		`{"title":"Report","summary":"Two.","items":[{"title":"a"}]}`:       `under "items"`,
		`{"title":"Report","severity":"high","issues":[{"title":"a"}]}`:     `under "issues"`,
		`{"report":{"findings":[]}}`:                                        "unknown shape",
		`{"vulnerabilities":{"high":[{"title":"a"}]}}`:                      "in groups",
		`{"title":"Report","findings":"none"}`:                              "not a list",
		`{"findings":["SQL injection"]}`:                                    "as an object",
		"\n{\"title\":\"a\"}\n{\"title\":b}\n{\"title\":\"c\"}":             "line 3: not valid JSON",
		"[{\"title\":\"a\"}]\nDone.":                                        "line 2",
		"```json\n[]\n```\n```json\n[{\"title\":\"a\"}]\n```":               "line 3",
		`{"$schema":"sarif-1.0.0","version":"1.0.0","runs":[]}`:             "SARIF 2.1.0",
		`{"version":"2.1.0","runs":[{"results":[{"message":"m"}]}]}`:        "/runs/0/results/0/message",
		`<?xml version="1.0"?><OWASPZAPReport/>`:                            "<OWASPZAPReport>",
		"<issues>\n<issue></issues>":                                        "line 2: not valid XML",
		"\x1f\x8b\x08\x00":                                                  "compressed",
		"[\x00]\x00":                                                        "UTF-16",
		`{"a":` + strings.Repeat("[", maxDepth+1):                           "nested deeper",
		"<issues><issue>" + strings.Repeat("<a>", maxDepth):                 "nested deeper",
		"{" + strings.Repeat(`"a":1,`, maxKeys+1):                           "1000 keys",
		`{"runs":[{"invocations":[` + strings.Repeat("{},", maxElements+1):  "100000 elements",
		amplified: "MiB of text",
	} {
		if got, err := parseString(file); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.80q: want an error with %q, got %v and %d findings", file, cause, err, len(got.Findings))
		}
	}
}

func TestFailedScans(t *testing.T) {
	for file, cause := range map[string]string{
		`{"findings":[],"error":"no login"}`: "no login", `{"status":"FAILED","findings":[]}`: "failed",
		`{"version":"2.1.0","runs":null}`: "could not start", `{"version":"2.1.0","runs":[{"tool":{}}]}`: "not a scan",
		`{"runs":[{"tool":{},"results":[],"invocations":[{"executionSuccessful":false,"toolExecutionNotifications":[{"level":"error","message":{"text":"no memory"}}]}]}]}`: "no memory",
		`{"@version":"2","site":[],"stoppingInsight":{"key":"auth.failure"}}`:                                                                                               "auth.failure",
		`{"@version":"2","site":[],"afPlanErrors":["no spider"]}`:                                                                                                           "no spider",
		`{"host":"a","ip":"","vulnerabilities":[{"id":"0","url":"/","msg":"ERROR: Cannot resolve"}]}`:                                                                       "Cannot resolve",
		`[{"host":"a","ip":"","vulnerabilities":[{"id":"FAIL","url":"/","msg":"Unable to connect."}]}]`:                                                                     "Unable to connect",
	} {
		if got, err := parseString(file); err != nil || !strings.Contains(got.Failed, cause) || len(got.Findings) > 0 {
			t.Errorf("%s: want a failure with %q, got %+v, %v", file, cause, got, err)
		}
	}
}

func TestEveryCutKeepsTheFindingsBeforeIt(t *testing.T) {
	for _, s := range samples {
		file, most := strings.TrimSpace(s.file), 0
		for n := len("<?xml"); n < len(file); n++ {
			got, err := parseString(file[:n])
			betweenLines := s.format == FormatNuclei && (file[n] == '\n' || file[n-1] == '\n')
			if err != nil || got.Cut == betweenLines || got.Failed != "" || len(got.Findings) < most ||
				len(got.Findings) > len(s.want) {
				t.Fatalf("%s, cut after %q: got %+v, %v", s.name, file[max(0, n-60):n], got, err)
			}
			most = len(got.Findings)
		}
		// In JSON Lines the last byte belongs to the last finding.
		if most < len(s.want) && s.format != FormatNuclei || most == 0 {
			t.Errorf("%s: without its last byte it gave %d findings", s.name, most)
		}
	}
}

func TestPathsThatAreNoReport(t *testing.T) {
	dir := testkit.Files{"huge": ""}.Dir(t)
	if _, err := Read(filepath.Join(dir, "missing")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	testkit.Must(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	testkit.Must(t, os.Truncate(filepath.Join(dir, "huge"), maxSize+1))
	for name, cause := range map[string]string{"pipe": "not a regular file", "huge": "over the limit",
		".": "no Strix run"} {
		if _, err := Read(filepath.Join(dir, name)); err == nil || errors.Is(err, fs.ErrNotExist) ||
			!strings.Contains(err.Error(), cause) {
			t.Errorf("%s: want an error with %q, got %v", name, cause, err)
		}
	}
}
