package findings

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

// checkKept checks that a report has one valid finding, which holds every word that starts with "kept".
func checkKept(t *testing.T, file string) {
	t.Helper()
	got, err := parseString(file)
	if err != nil || len(got.Findings) != 1 || !got.Findings[0].Valid() {
		t.Fatalf("%s: got %+v, %v", file, got, err)
	}
	for _, word := range regexp.MustCompile(`kept\d+x`).FindAllString(file, -1) {
		if !strings.Contains(fmt.Sprint(got.Findings[0]), word) {
			t.Errorf("%s: lost %s in %+v", file, word, got.Findings[0])
		}
	}
	checkStored(t, got.Findings)
}

func TestNoTextOfAFindingIsLostInAnyFormat(t *testing.T) {
	// Each @ becomes a word of its own.
	for _, file := range []string{
		`{"title":"@","summary":"@","steps":["@",{"title":"@"}],"exploit":{"requests":[{"url":"@","body":"@"}]}}`,
		`{"title":"@","how":"@"}`, `{"findings":[{"what":"@"}]}`, `[{"what":"@ is in the search","how":["@"]}]`,
		`{"title":"@","name":"@","url":"@","endpoint":"@","line":"@","summary":"@","summary":"@","other":"@"}`,
		`{"title":"@","cwe":"CWE-89: @","severity":"High, as @","references":[{"title":"@"}],"id":{"a":"@"}}`,
		`{"title":"@","location":{"url":"@","payload":"@"},"method":"@","param":"@","info":{"a":"@"},"tags":["@"]}`,
		`{"template-id":"@","info":{"name":"@","remediation":"@","classification":{"cve-id":"@"}},"meta":{"p":"@"}}`,
		`{"@version":"2","site":[{"alerts":[{"name":"@","solution":"<p>@</p>",
			"instances":[{"uri":"@","note":"@"}]}]}]}`,
		`{"classifications":{"XSS":{"desc":"@","sol":"@"}},"vulnerabilities":{"XSS":[{"info":"@","referer":"@",
			"detail":{"note":"@","response":{"body":"@","reason":"@"}}}]}}`,
		`{"host":"a","ip":"b","vulnerabilities":[{"id":"1","url":"/","msg":"@","OSVDB":"@"}]}`,
		`<issues><issue><name>@</name><path>/a</path><location>@</location><remediationDetail>@</remediationDetail>
			<collaboratorEvent><originIp>@</originIp></collaboratorEvent><note>@</note></issue></issues>`,
		`[{"id":"vuln-1","timestamp":"t","title":"@","target":"http://a/@","endpoint":"/@","assumptions":"@",
			"code_locations":[{"file":"@","label":"@"},{"snippet":"@"}]}]`,
		"# @\n\n**ID:** vuln-1\n**Agent:** @\n@\n## Steps\n@\n## Description\n@\n## Remediation\n@\n## Assumptions\n@",
		`{"version":"2.1.0","runs":[{"tool":{"driver":{"rules":[{"id":"r","name":"@","shortDescription":{"text":"@"},
			"fullDescription":{"text":"@","markdown":"@"},"help":{"text":"@","markdown":"@"},"properties":{"p":"@"}}]}},
			"results":[{"ruleId":"r","message":{"text":"@","markdown":"@"},"properties":{"steps":["@"],"attack":"@"},
			"codeFlows":[{"threadFlows":[{"message":{"text":"@"}}]}],"webRequest":{"parameters":{"q":"@"}},
			"locations":[{"message":{"text":"@"},"logicalLocations":[{"name":"@"},{"name":"@"}],"properties":{"p":"@"},
			"physicalLocation":{"artifactLocation":{"uri":"@"},"contextRegion":{"snippet":{"text":"@"}},
			"region":{"message":{"text":"@"}}}},{"physicalLocation":{"artifactLocation":{"uri":"@"}}}]}]}]}`,
	} {
		n := 0
		checkKept(t, regexp.MustCompile(`@\B`).ReplaceAllStringFunc(file, func(string) string {
			n++
			return fmt.Sprintf("kept%dx", n)
		}))
	}
}

func TestTextIsKeptUnderAnyKeysAtAnyDepth(t *testing.T) {
	random, n := rand.New(rand.NewPCG(3, 3)), 0
	keys := []string{"a", "b", "steps", "url", "method", "line", "file", "proof", "info", "type", "request", "other"}
	var value func(depth int) string
	object := func(depth int) string {
		var members []string
		for range random.IntN(5) {
			members = append(members, fmt.Sprintf("%q:%s", keys[random.IntN(len(keys))], value(depth+1)))
		}
		return "{" + strings.Join(members, ",") + "}"
	}
	value = func(depth int) string {
		switch random.IntN(depth + 4) {
		case 0:
			return "null"
		case 1:
			return "[" + value(depth+1) + "," + value(depth+1) + "]"
		case 2:
			return object(depth)
		}
		n++
		return fmt.Sprintf(`"kept%dx"`, n)
	}
	for range 400 {
		checkKept(t, `{"findings":[`+strings.Replace(`{"summary":"s",`+object(0)[1:], ",}", "}", 1)+`]}`)
	}
}

func TestOtherIsPlainTextWithoutBookkeeping(t *testing.T) {
	const file = `{"id":7,"title":"T","timestamp":"2027-01-02","note":"","tried":[{"send":"a\n\"b\"","got":null},"c"]}
		{"event":"done"} {"what":"The search runs any SQL."}`
	expect(t, file, Report{Format: FormatJSON, Findings: []Finding{
		{Title: "T", Other: "tried: send: a\n\"b\"\nc"}, {Title: "An object with the keys event"},
		{Other: "what: The search runs any SQL."},
	}})
}
