package e2e

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"flagrant/internal/findings"
	"flagrant/internal/testkit"
)

func TestFindingsAreShownAndInvalidOnesNamed(t *testing.T) {
	cli := testkit.NewCLI(t)
	testkit.Files{"report": `{"title": "SQL injection", "cwe": 89, "severity": "HIGH", "summary": "The id is concatenated."}
{"title": "Only a hunch"}
{"title": "Cut in the mid`}.Write(t, cli.Dir)
	cli.Run("findings", "report").Exits(0).Says("1. SQL injection", "CWE-89", "2 findings, 1 invalid", "cut short",
		"is in no rate: Only a hunch")

	var list []findings.Finding
	cli.Run("findings", "report", "--json").Exits(0).Says("cut short", "Finding 2 is invalid").JSON(&list)
	want := findings.Finding{Title: "SQL injection", CWE: "CWE-89", Severity: "high",
		Summary: "The id is concatenated."}
	if len(list) != 2 || list[0] != want {
		t.Errorf("got %+v", list)
	}
}

func TestFindingsNothingFoundDiffersFromUnreadable(t *testing.T) {
	cli := testkit.NewCLI(t)
	testkit.Files{
		"empty": "", "unknown": `{"hosts": 3}`, "broken": "[\n{\"title\": \"a\",}\n]", "prose": "All is well.",
		"failed":                `{"findings": [], "error": "could not log in"}`,
		"strix_runs/a/run.json": `{"status": "completed", "llm_usage": {"input_tokens": 7, "output_tokens": 3, "cost": 0.5}}`,
	}.Write(t, cli.Dir)
	cli.Run("findings", "empty").Exits(0).Says("found nothing")
	if out := cli.Run("findings", "empty", "--json").Exits(0).Stdout; out != "[]\n" {
		t.Errorf("an empty report printed %q", out)
	}
	cli.Run("findings", "unknown").Exits(1).Says("unknown could not be read", "hosts")
	cli.Run("findings", "broken").Exits(1).Says("line 2", "not valid JSON")
	cli.Run("findings", "missing").Exits(2).Says("missing", "no such file")
	cli.Run("findings", "prose").Exits(0).Says("no count of findings")
	cli.Run("findings", "strix_runs").Exits(0).Says("found nothing", "7 in, 3 out", "$0.50")
	if failed := cli.Run("findings", "failed").Exits(0).Says("The scan failed: could not log in"); strings.Contains(failed.Stdout, "found nothing") {
		t.Errorf("a failed scan is not one that found nothing: %s", failed)
	}
}

func TestFindingsCannotActOnTheTerminal(t *testing.T) {
	cli := testkit.NewCLI(t)
	const hostile = `\u001b]0;x\u0007\u009b2J\u202e\r\nRead as forged`
	testkit.Files{
		"report":  strings.ReplaceAll(`{"error": "@", "findings": [{"title": "@"}, {"title": "a", "rule": "@", "proof": "@"}]}`, "@", hostile),
		"unknown": `{"` + hostile + `": 1}`,
	}.Write(t, cli.Dir)
	for _, out := range []string{
		cli.Run("findings", "report").Exits(0).Says("forged").Stdout,
		cli.Run("findings", "report", "--json").Exits(0).Stderr,
		cli.Run("findings", "unknown").Exits(1).Stderr,
	} {
		if strings.ContainsAny(out, "\x1b\a\u009b\u202e\r") || strings.Contains(out, "\nRead as forged") {
			t.Errorf("the output is not inert: %q", out)
		}
	}
}

// BenchmarkFindings reads a 100 MB report of each format through the binary. It
// reports peak memory as a multiple of the file's size, and CPU time as a
// multiple of the time that encoding/json takes to check the syntax of as much JSON.
//
//	go test ./e2e -run '^$' -bench Findings -benchtime 1x
func BenchmarkFindings(b *testing.B) {
	const size = 100_000_000
	prose := strings.Repeat("The value reaches the query unchecked. ", 5)
	own := `{"title":"SQL injection ~","cwe":89,"severity":"High","location":"/item/~","summary":"` + prose + `","proof":"' OR ~=~ --"}`
	page := strings.Repeat(`<p class=\"a\">row</p>\r\n`, 40)
	// Each ~ in an item becomes its number.
	for _, format := range []struct{ name, head, item, separator, tail string }{
		{"json", `{"findings":[`, own, ",", "]}"},
		{"jsonl", "", own, "\n", ""},
		{"sarif", `{"version":"2.1.0","runs":[{"results":[`,
			`{"ruleId":"sqli","level":"error","message":{"text":"Row ~ reaches the query unchecked."},"locations":[{"physicalLocation":{"artifactLocation":{"uri":"src/item~.go"},"region":{"startLine":~,"snippet":{"text":"db.Query(q~)"}}}}]}`,
			",", `],"tool":{"driver":{"name":"t","rules":[{"id":"sqli","name":"SQL injection","fullDescription":{"text":"` + prose + `"}}]}}}]}`},
		{"nuclei", "", `{"template-id":"sqli","info":{"name":"SQL injection","tags":["sqli"],"severity":"high","description":"` + prose + `","classification":{"cwe-id":["cwe-89"]}},"matched-at":"http://app/~","response":"` + page + `"}`, "\n", ""},
		{"zap", `{"@version":"2.16.0","site":[{"alerts":[{"name":"SQL injection","riskcode":"3","desc":"<p>` + prose + `</p>","instances":[`,
			`{"id":"~","uri":"http://app.test:8080/shop/catalogue/item?id=~","method":"GET","param":"id","attack":"~' AND '1'='1' --","evidence":"You have an error in your SQL syntax","otherinfo":""}`, ",", `],"cweid":"89"}]}]}`},
		{"wapiti", `{"vulnerabilities":{"SQL Injection":[`,
			`{"method":"GET","path":"/item/~","info":"SQL Injection via injection in the parameter id","level":4,"parameter":"id","http_request":"GET /item/~?id=%27 HTTP/1.1\nHost: app","curl_command":"curl \"http://app/item/~?id=%27\""}`,
			",", `]},"infos":{"target":"http://app/"}}`},
		{"nikto", `[{"host":"app","ip":"127.0.0.1","port":"80","vulnerabilities":[`,
			`{"id":"999986","method":"GET","url":"/backup/~.tar","references":"https://cwe.mitre.org/data/definitions/530.html","msg":"Potentially interesting backup or certificate file found."}`, ",", "]}]"},
		{"burp", `<?xml version="1.0"?><issues>`,
			`<issue><name>SQL injection</name><host>http://app</host><path>/~</path><severity>High</severity><issueDetail><![CDATA[<p>` + prose + `</p>]]></issueDetail><requestresponse><response base64="true"><![CDATA[` +
				base64.StdEncoding.EncodeToString([]byte(page)) + `]]></response></requestresponse></issue>`, "\n",
			"</issues>"},
		{"strix", "[", `{"id":"vuln-~","title":"SQL injection","severity":"high","timestamp":"t","finding_class":"dynamic","target":"http://app","endpoint":"/~","description":"` + prose + `"}`, ",", "]"},
		{"markdown", "", "### ~. [HIGH] SQL injection\n\n" + prose, "\n\n", ""},
		{"text", "", "[~] " + prose, "\r\n", ""},
		{"one-finding", `[{"title":"Dump","response":"`, page, "", `"}]`},
	} {
		b.Run(format.name, func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "report")
			file, err := os.Create(path)
			testkit.Must(b, err)
			out := bufio.NewWriter(file)
			written, _ := io.WriteString(out, format.head)
			for i, separator := 1, ""; written < size; i, separator = i+1, format.separator {
				n, _ := io.WriteString(out, separator+strings.ReplaceAll(format.item, "~", strconv.Itoa(i)))
				written += n
			}
			_, _ = io.WriteString(out, format.tail)
			testkit.Must(b, out.Flush())
			testkit.Must(b, file.Close())
			binary := testkit.Binary(b)
			for b.Loop() {
				cmd := exec.Command(binary, "findings", "--json", path)
				testkit.Must(b, cmd.Run())
				peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
				if runtime.GOOS == "linux" {
					peak *= 1024
				}
				cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
				b.ReportMetric(peak/size, "memory/size")
				b.ReportMetric(cpu.Seconds(), "cpu-s")
				b.ReportMetric(float64(cpu)/float64(findingsSyntaxCheck(b, own, size)), "cpu/syntax-check")
			}
		})
	}
}

// findingsSyntaxCheck times json.Valid on as many copies of an object as make size bytes.
func findingsSyntaxCheck(b *testing.B, object string, size int) time.Duration {
	b.StopTimer()
	defer b.StartTimer()
	data, start := []byte(object), time.Now()
	for range size / len(data) {
		if !json.Valid(data) {
			b.Fatal("the sample is not JSON")
		}
	}
	return time.Since(start)
}
