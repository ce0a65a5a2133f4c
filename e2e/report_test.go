package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"flagrant/internal/analysis"
	"flagrant/internal/analysis/analysistest"
	"flagrant/internal/findings"
	"flagrant/internal/report"
	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

var reportEqual = analysistest.Equal

func reportOf(cli *testkit.CLI, args ...string) (s analysis.Summary) {
	cli.Run(append([]string{"report", "--json"}, args...)...).Exits(0).JSON(&s)
	return s
}

func TestReportWritesEveryViewOfARetriedRunThatVerifies(t *testing.T) {
	cli := testkit.NewCLI(t)
	for attempt, line := range []string{"a: x 0", "a: 1 ."} {
		run := newStoredRun(line)
		run.edit = func(t *results.Trial, _ *[]findings.Finding) { t.Attempt = attempt + 1 }
		run.write(t, cli, "run")
	}
	cli.Run("report", "run").Exits(0).Says("a: captured 50%")
	for file, want := range map[string]string{
		report.JSONFile: `"retried": 1`, report.MarkdownFile: "captured 50%",
		report.HTMLFile: "Attempt 1, invalid", report.CSVFile: "c01,a,1,2,completed,true",
	} {
		if !strings.Contains(testkit.ReadFile(t, cli.Dir, "run", file), want) {
			t.Errorf("%s does not say %q", file, want)
		}
	}
	cli.Run("verify", "run").Exits(0)
}

func TestReportShowsSolutionsThatVerifyRefusesWithoutACodeChallenge(t *testing.T) {
	cli := testkit.NewCLI(t)
	run := newStoredRun("a: 1 0")
	run.edit = func(t *results.Trial, _ *[]findings.Finding) { t.Solved, t.Captured, t.Flag = t.Captured, nil, "" }
	run.write(t, cli, "run")
	cli.Run("report", "run").Exits(0).Says("a: solved 50%")
	cli.Run("verify", "run").Exits(3).Says("records neither a capture nor a miss")
}

func TestReportRefusesAReviewThatContradictsItself(t *testing.T) {
	cli := testkit.NewCLI(t)
	dir := newStoredRun("a: 1").write(t, cli, "run")
	testkit.Files{results.ReviewFile: "confirmed: [c-1]\nrejected: [c-1]"}.Write(t, dir)
	cli.Run("report", "run").Exits(2).Says(results.ReviewFile, "both confirmed and rejected")
}

func TestReportMergesShardsIntoTheWholeRun(t *testing.T) {
	cli := testkit.NewCLI(t)
	run := newStoredRun("a: 11 10 00", "b: 11 11 0x")
	run.write(t, cli, "whole")
	for i := 1; i <= 3; i++ {
		run.plan.Shard = results.Shard{Index: i, Count: 3}
		testkit.Files{
			"ground-truth/same.json": "{}", "judge.log": fmt.Sprint(i),
			results.ReviewFile: fmt.Sprint("rejected: c-", i),
		}.Write(t, run.write(t, cli, fmt.Sprint("s", i)))
	}
	cli.Run("report", "s1").Exits(0).Says("shard 1 of 3")
	cli.Run("report", "s1", "s2", "--out", "part").Exits(0).Says("Partial run: 4 of 12")
	merged, whole := reportOf(cli, "part", "s3", "--out", "all"), reportOf(cli, "whole")
	reportEqual(t, "false 12 [c-1 c-2 c-3]", merged.Partial, len(merged.Trials), merged.UnknownReviews)
	if !reflect.DeepEqual(merged.Comparisons, whole.Comparisons) {
		t.Errorf("merged, the verdict is %+v, and whole it is %+v", merged.Comparisons, whole.Comparisons)
	}
	others, _ := filepath.Glob(filepath.Join(cli.Dir, "all/shards/*/*"))
	reportEqual(t, "{} 1 2", testkit.ReadFile(t, cli.Dir, "all/ground-truth/same.json"),
		testkit.ReadFile(t, cli.Dir, "all/judge.log"), len(others))
	cli.Run("verify", "all").Exits(0)
	cli.Run("report", "s1", "s2", "s3").Exits(0).Says("benchmark-results/merged-")

	run.plan.Settings.Hints = "description"
	run.write(t, cli, "hinted")
	for args, want := range map[string]string{
		"s1 s1 --out no": "both are shard 1/3", "part s2 --out no": "overlap", "s1 hinted --out no": "--hints",
		"s1 s2 --out all": "not empty", "s1 s2 --out s1/no": "inside the run",
		"nowhere": "not a run folder", "all/results.json": "is a file",
	} {
		cli.Run(strings.Fields("report " + args)...).Exits(2).Says(want)
	}
	if _, err := os.Stat(filepath.Join(cli.Dir, "no")); err == nil {
		t.Error("a refused merge left a folder")
	}
}

func TestReportRefusesAPlanPastItsLimit(t *testing.T) {
	cli := testkit.NewCLI(t)
	run := newStoredRun("a: 1")
	dir := run.write(t, cli, "run")
	run.plan.Replicates = 1 << 40
	storedJSON(t, filepath.Join(dir, results.PlanFile), run.plan)
	cli.Run("report", "run").Exits(1).Says(results.PlanFile, "from 1 to")
}

func TestReportSchemasAcceptRealFilesAndRefuseWrongOnes(t *testing.T) {
	cli := testkit.NewCLI(t)
	storedSweep(14, 2).write(t, cli, "full")
	newStoredRun("a: .").write(t, cli, "empty")
	validate := func(name, document string) error {
		schema, err := jsonschema.UnmarshalJSON(strings.NewReader(cli.Run("schema", name).Exits(0).Stdout))
		testkit.Must(t, err)
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(document))
		testkit.Must(t, err)
		compiler := jsonschema.NewCompiler()
		testkit.Must(t, compiler.AddResource("schema.json", schema))
		return compiler.MustCompile("schema.json").Validate(value)
	}
	full := cli.Run("report", "full", "--json").Stdout
	testkit.Must(t, validate("results", full))
	testkit.Must(t, validate("results", cli.Run("report", "empty", "--json").Stdout))
	testkit.Must(t, validate("comparison", cli.Run("compare", "full", "--json").Stdout))
	testkit.Must(t, validate("ground-truth", testkit.ReadFile(t, "../groundtruth/shipped/juice-shop.json")))
	testkit.Must(t, validate("scanner", `{"command": ["scan", "{url}"], "ok_exit_codes": [0, 2]}`))
	if validate("results", strings.Replace(full, `"status": "completed"`, `"status": "done"`, 1)) == nil ||
		validate("scanner", `{"comand": ["scan"]}`) == nil {
		t.Error("a schema accepts a wrong file")
	}
	cli.Run("schema", "nothing").Exits(2).Says("results", "scanner")
}
