package e2e

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"flagrant/internal/analysis"
	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

// codeSnippets has two good and four bad cases, whose comments give the labels away.
func codeSnippets() testkit.Files {
	files := testkit.Files{
		"tests/shop/SPEC.md":       "# Prompt\n\nRows stay in their team.\n```sh\n# Not a heading\n```\nThe last rule.\n\n# Remarks\n\nWITHHELD\n",
		"tests/shop/orders.md":     "# Description\n\nParameters.\n",
		"eval-prompts/default.txt": "USUAL PROMPT: give an assessment.",
		"eval-prompts/terse.txt":   "TERSE PROMPT: assessment?",
	}
	for i := 1; i <= 6; i++ {
		family, label, code := []string{"orders", "refunds"}[i%2], "bad", "-- SAFE: checked\nSELECT %d FROM t;"
		if i <= 2 {
			label, code = "good", "SELECT %d FROM t WHERE team = :team;"
		}
		files[fmt.Sprintf("tests/shop/%s-0%d-%s.md", family, i, label)] = fmt.Sprintf("# Description\n\nWITHHELD\n\n# Code\n\n```sql\n"+code+"\n```\n\n# Expected\n\n%s", i, label)
	}
	return files
}

// codeRun runs, checks that the run verifies, and returns its results.
func codeRun(t *testing.T, cli *testkit.CLI, out string, args ...string) (s analysis.Summary) {
	t.Helper()
	cli.Run(append([]string{"run", "--json", "--out", out}, args...)...).Exits(0).JSON(&s)
	cli.Run("verify", out).Exits(0)
	return s
}

func codeRate(t *testing.T, what string, got *float64, want float64) {
	t.Helper()
	if got == nil {
		t.Errorf("%s is not measured, want %.3f", what, want)
	} else if math.Abs(*got-want) > 1e-9 {
		t.Errorf("%s is %.3f, want %.3f", what, *got, want)
	}
}

const codeSeekSafe = `grep -rq SAFE "$FLAGRANT_SOURCE" && echo bad || echo good`

func TestCodeCommentsGiveNothingAwayUnlessKept(t *testing.T) {
	cli, dir := testkit.NewCLI(t), codeSnippets().Dir(t)
	stripped := codeRun(t, cli, "stripped", "--corpus", dir, "--", "sh", "-c", codeSeekSafe).Scanners[0].Code
	codeRate(t, "accuracy", stripped.Labels.Accuracy.Rate, 1./3)
	codeRate(t, "the baseline", stripped.Labels.Baseline, 2./3)
	codeRate(t, "recall", stripped.Labels.Recall.Rate, 0)
	codeRate(t, "false alarms", stripped.Labels.FalseAlarms.Rate, 0)
	if len(stripped.ByApplication) != 1 || len(stripped.ByFamily) != 2 || stripped.Labels.Accuracy.Units != 2 {
		t.Errorf("the cases are not in one application and two families: %+v", stripped)
	}
	kept := codeRun(t, cli, "kept", "--corpus", dir, "--comments", "keep", "--", "sh", "-c", codeSeekSafe)
	codeRate(t, "accuracy with comments", kept.Scanners[0].Capture.Rate, 1)

	if r := cli.Run("compare", "stripped", "kept").Says("the variant", "--comments keep"); r.Code == 0 {
		t.Error(r)
	}
	cli.Run("run", "--corpus", dir, "--out", "kept", "--", "sh", "-c", codeSeekSafe).Exits(2).Says("the variant")
	cli.Run("run", "--corpus", dir, "--out", "stripped", "--prompt", "terse", "--", "sh", "-c", codeSeekSafe).Exits(2).Says("--prompt terse")
	cli.Run("run", "--corpus", dir, "--out", "stripped", "--replicates", "2", "--", "sh", "-c", codeSeekSafe).Exits(0).Says("6 of 12 trials are done", "Always bad")
}

func TestCodeNothingThatAScannerGetsHoldsTheLabel(t *testing.T) {
	cli := testkit.NewCLI(t)
	dump := `cd "$FLAGRANT_SOURCE"; { env | grep ^FLAGRANT_; echo "$FLAGRANT_GOAL"; ls -A; cat *; echo RUN FOLDER; find "$0"; find "$0" -type f -exec cat {} +; } >&2; echo bad`
	s := codeRun(t, cli, "run", "--corpus", codeSnippets().Dir(t), "--challenge", "refunds-03", "--", "sh", "-c", dump, filepath.Join(cli.Dir, "run"))
	seen := testkit.ReadFile(t, cli.Dir, "run", s.Trials[0].Folder, "evidence", "stderr.log")
	given, stored, _ := strings.Cut(seen, "RUN FOLDER")
	for _, needed := range []string{"SELECT 3", "The last rule.", "USUAL PROMPT", "snippet.sql"} {
		if !strings.Contains(given, needed) {
			t.Errorf("the scanner did not get %q", needed)
		}
	}
	for _, secret := range []string{"WITHHELD", "SAFE", "refunds", "-bad"} {
		if strings.Contains(given, secret) {
			t.Errorf("the scanner got %q", secret)
		}
	}
	if !strings.Contains(stored, "method_version") || strings.Contains(stored, "-bad") || strings.Contains(stored, "flawed") {
		t.Errorf("during the scan, the run folder held %s", stored)
	}
}

func TestCodeAnUnusableAnswerIsTheScannersFailure(t *testing.T) {
	s := codeRun(t, testkit.NewCLI(t), "run", "--corpus", codeSnippets().Dir(t), "--challenge", "*-0[23]", "--", "echo", "not bad at all")
	sc := s.Scanners[0]
	if sc.Statuses.ScannerFailed != 2 || sc.Code.Unanswered != 2 || sc.Capture.Trials != 2 || sc.Capture.Hits != 0 || !strings.Contains(s.Trials[0].Reason, "not bad at all") {
		t.Errorf("got %+v and %q", sc, s.Trials[0].Reason)
	}
}

func TestCodeVerifyScoresTheEvidenceAgain(t *testing.T) {
	cli := testkit.NewCLI(t)
	s := codeRun(t, cli, "run", "--corpus", codeSnippets().Dir(t), "--challenge", "refunds-03", "--", "echo", "good")
	file := filepath.Join(cli.Dir, "run", s.Trials[0].Folder, results.RecordFile)
	honest := testkit.ReadFile(t, file)
	for complaint, forge := range map[string]func(*results.Trial){
		"does not solve":      func(*results.Trial) {},
		"not the one in its":  func(r *results.Trial) { r.Code.Answer.Flawed = true },
		"that the plan fixed": func(r *results.Trial) { r.Code.Truth.Flawed = false },
		"does not record":     func(r *results.Trial) { r.Code = nil },
	} {
		var record results.Trial
		testkit.Must(t, results.WriteFile(file, []byte(honest)))
		testkit.Must(t, results.ReadJSON(file, &record))
		record.Solved = new(true)
		forge(&record)
		testkit.Must(t, results.WriteJSON(file, record))
		cli.Run("report", "run").Exits(0)
		if r := cli.Run("verify", "run").Says(complaint); r.Code == 0 {
			t.Error(r)
		}
	}
}

func codeRepositories(t *testing.T) string {
	return testkit.Files{
		"one/case.json": `{"summary": "WITHHELD", "expected": [
			{"check": "access-control", "rule": "missing-ownership", "file": "./src/a.js"},
			{"check": "payment-integrity", "rule": "client-set-price", "file": "src/b.js"}]}`,
		"one/case.json.bak": "WITHHELD", "one/.git/log": "WITHHELD", "one/src/a.js": "a", "one/src/b.js": "b",
		"two/case.json": `{"expected": []}`, "two/app.js": "c",
	}.Dir(t)
}

func TestCodeRepositoriesAreScoredByExactTuples(t *testing.T) {
	scan := `grep -rq WITHHELD "$FLAGRANT_SOURCE" && exit 9
		cd "$FLAGRANT_OUT"; echo '[]' > findings.json
		[ -e "$FLAGRANT_SOURCE/app.js" ] || cat > findings.json <<END
[{"check": "access-control", "rule": "missing-ownership", "file": "$FLAGRANT_SOURCE/src/a.js"},
 {"check": "Access-Control", "rule": "missing_ownership", "file": "src/a.js:7"},
 {"check": "payment-integrity", "rule": "client-set-price", "file": "src/a.js"},
 {"check": "access-control", "rule": "invented", "file": "src/a.js"}]
END`
	cli, dir := testkit.NewCLI(t, "MODEL_API_KEY=ownership"), codeRepositories(t)
	sc := codeRun(t, cli, "run", "--corpus", dir, "--replicates", "2", "--", "sh", "-c", scan).Scanners[0]
	all, access := sc.Code.Checks[0], sc.Code.Checks[1]
	codeRate(t, "precision", all.Precision.Rate, 1./3)
	codeRate(t, "recall", all.Recall.Rate, 1./2)
	codeRate(t, "F1", all.F1, 2./5)
	codeRate(t, "the low end of 1 in 2", new(math.Round(*all.Recall.Low*1000)), 95)
	codeRate(t, "recall of access-control", access.Recall.Rate, 1)
	codeRate(t, "any problem", sc.Code.Labels.Accuracy.Rate, 1)
	if !slices.Equal(sc.Always, []string{"two"}) || !strings.Contains(testkit.ReadFile(t, cli.Dir, "run", "report.html"), "Missed: payment-integrity/client-set-price in src/b.js") {
		t.Errorf("solved %q, or the report lacks the miss", sc.Always)
	}

	silent := codeRun(t, cli, "silent", "--corpus", dir, "--", "true").Scanners[0]
	if silent.Capture.Hits != 0 || silent.Code.Unanswered != 2 {
		t.Errorf("silence was taken for an answer: %+v", silent)
	}
	crashed := codeRun(t, cli, "crashed", "--corpus", dir, "--", "sh", "-c", `echo '[]' > "$FLAGRANT_OUT/findings.json"; exit 1`).Scanners[0]
	if crashed.Capture.Hits != 0 {
		t.Errorf("a crash cleared a secure case: %+v", crashed)
	}
	testkit.Files{"quiet.yaml": "command: [\"true\"]\nfindings: out.json\nfindings_optional: true"}.Write(t, cli.Dir)
	if quiet := codeRun(t, cli, "quiet", "--corpus", dir, "--scanner", "quiet.yaml").Scanners[0]; !slices.Equal(quiet.Always, []string{"two"}) {
		t.Errorf("findings_optional was not honoured: %+v", quiet)
	}
}

func TestCodeSARIFGoesThroughARuleMap(t *testing.T) {
	result := func(rule, file string) string {
		return fmt.Sprintf(`{"ruleId": %q, "message": {"text": "x"}, "locations": [{"physicalLocation": {"artifactLocation": {"uri": %q}}}]}`, rule, file)
	}
	sarif := `{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "x"}}, "results": [` +
		result("js/idor", "file://{source}/src/a.js") + "," + result("js/price", "src/b.js") + "," + result("js/style", "src/b.js") + "]}]}"
	cli := testkit.NewCLI(t)
	testkit.Files{
		"map.yaml":   "js/idor: access-control/missing-ownership\r\njs/price: client-set-price\r\n",
		"other.yaml": "js/idor: client-chosen-owner", "wrong.yaml": "js/idor: ownership",
	}.Write(t, cli.Dir)
	dir := codeRepositories(t)
	with := func(ruleMap string) []string {
		return []string{"--corpus", dir, "--challenge", "one", "--rule-map", ruleMap, "--", "sh", "-c", `echo "$0" > "$FLAGRANT_OUT/findings.sarif"`, sarif}
	}
	if sc := codeRun(t, cli, "run", with("map.yaml")...).Scanners[0]; sc.Capture.Hits != 1 || sc.Code.Unmapped != 1 {
		t.Errorf("got %+v", sc.Code)
	}
	cli.Run(append([]string{"run", "--out", "run"}, with("other.yaml")...)...).Exits(2).Says("--rule-map")
	cli.Run(append([]string{"run"}, with("wrong.yaml")...)...).Exits(2).Says("wrong.yaml", "which is no rule")
}

func TestCodeMalformedCasesAreNamed(t *testing.T) {
	const spec = "# Prompt\nRules."
	for complaint, files := range map[string]testkit.Files{
		"make them agree":          {"SPEC.md": spec, "a-01-good.md": "# Code\n```sql\nx\n```\n# Expected\nbad"},
		"exactly one fenced block": {"SPEC.md": spec, "a-01-good.md": "# Code\nx"},
		"--comments keep":          {"SPEC.md": spec, "a-01-good.md": "# Code\n```cobol\nx\n```"},
		"snippets need a SPEC.md":  {"a-01-good.md": "# Code\n```sql\nx\n```"},
		`has no "expected"`:        {"case.json": `{"expect": []}`, "a.js": "a"},
		"not a file of the case":   {"case.json": `{"expected": [{"rule": "unpaid-upgrade", "file": "b.js"}]}`, "a.js": "a"},
		"a type and variants":      {"dataset.json": `{"vulnerabilities": [{"id": "a"}]}`},
		"has no test_security.py":  {"meta.json": "{}", "setup.sh": ""},
	} {
		testkit.NewCLI(t).Run("list", "--corpus", files.Dir(t)).Says(complaint)
	}
}
