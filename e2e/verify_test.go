package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"flagrant/internal/model/modeltest"
	"flagrant/internal/results"
	"flagrant/internal/testkit"
	"flagrant/judge/judgetest"
)

func TestVerifyNamesEachKindOfTampering(t *testing.T) {
	cli := testkit.NewCLI(t)
	original := newStoredRun("a: 11 00 x1", "b: 10 01 11").write(t, cli, "run")
	cli.Run("verify", "run").Exits(3).Says("no results.json")
	cli.Run("report", "run").Exits(0)
	cli.Run("verify", "run").Exits(0).Says("Verified. Trials: 12. Evidence files: 24.", "cannot prove")

	var dir string
	trial := func(challenge string, attempt int) results.Trial {
		return results.Trial{Key: results.Key{Challenge: challenge, Scanner: "a", Replicate: 1}, Attempt: attempt}
	}
	hit, miss := trial("c01", 1).Folder(), trial("c02", 1).Folder()
	replace := func(file, old, now string) {
		testkit.Files{file: strings.Replace(testkit.ReadFile(t, dir, file), old, now, 1)}.Write(t, dir)
	}
	remove := func(file string) { testkit.Must(t, os.RemoveAll(filepath.Join(dir, file))) }
	duplicate := func(from, to string) {
		testkit.Must(t, os.CopyFS(filepath.Join(dir, to), os.DirFS(filepath.Join(dir, from))))
	}
	for _, c := range []struct {
		want   string
		tamper func()
		// covered says that the forger then rewrites the reports.
		covered bool
	}{
		{"c01, a, replicate 1: evidence/stdout.txt does not match", func() { replace(hit+"/evidence/stdout.txt", "scan", "scam") }, true},
		{"c01, a, replicate 1: its evidence findings.json is gone", func() { remove(hit + "/findings.json") }, true},
		{"evidence/more is not in the record", func() { testkit.Files{miss + "/evidence/more": ""}.Write(t, dir) }, true},
		{"../../plan.json is gone", func() { replace(miss+"/trial.json", "evidence/stdout.txt", "../../plan.json") }, true},
		{"c02, a, replicate 1: it records a capture", func() { replace(miss+"/trial.json", `"captured": false`, `"captured": true`) }, true},
		{"it records a miss, but the flag is in findings.json", func() { replace(hit+"/trial.json", `"captured": true`, `"captured": false`) }, true},
		{"neither a capture nor a miss", func() { replace(miss+"/trial.json", `"captured": false`, `"captured": null`) }, true},
		{"does not list the findings", func() { replace(hit+"/trial.json", `"title"`, `"invalid": true, "title"`) }, true},
		{"c02, a, replicate 1: it is planned, but has no record", func() { remove(miss) }, true},
		{"which is not its folder", func() { duplicate(hit, "trials/copy") }, true},
		{"c01, a, replicate 2: it is not in the plan", func() { replace("plan.json", `"replicates": 2`, `"replicates": 1`) }, true},
		{"only an invalid trial is retried", func() {
			duplicate(miss, trial("c02", 2).Folder())
			replace(trial("c02", 2).Folder()+"/trial.json", `"attempt": 1`, `"attempt": 2`)
		}, true},
		{"the same flag as c01", func() {
			remove(miss)
			duplicate(hit, miss)
			replace(miss+"/trial.json", `"c01"`, `"c02"`)
		}, true},
		{"does not stop there", func() { storedJSON(t, filepath.Join(dir, results.StopFile), results.Stop{Round: 1}) }, true},
		{"c01, a, replicate 1: results.json has .scan_seconds = 10", func() { replace(hit+"/trial.json", `"seconds": 10`, `"seconds": 1`) }, false},
		{".scanners[0].capture.rate = 0.9", func() { replace("results.json", `"rate": 0.`, `"rate": 0.9`) }, false},
		{"results.json cannot be read", func() { replace("results.json", "{", "") }, false},
		{"trial.json is damaged", func() { replace(miss+"/trial.json", "{", "") }, false},
		{"report.md is not what the records give", func() { replace("report.md", "67%", "97%") }, false},
		{"report.html is not what the records give", func() { replace("report.html", "67%", "97%") }, false},
	} {
		dir = t.TempDir()
		testkit.Must(t, os.CopyFS(dir, os.DirFS(original)))
		c.tamper()
		if c.covered {
			cli.Run("report", dir).Exits(0)
		}
		cli.Run("verify", dir).Exits(3).Says(c.want)
	}
}

// The stored run is a real one, of the two controls on two practice challenges.
// Never edit it: every release must go on reading it. If results.json gains a
// field, raise report.Version.
func TestVerifyAStoredRunOfFormat1(t *testing.T) {
	cli := testkit.NewCLI(t)
	testkit.Must(t, os.CopyFS(filepath.Join(cli.Dir, "run"), os.DirFS("testdata/format-1")))
	cli.Run("verify", "run").Exits(0).Says("Trials: 4. Evidence files: 14.")
	for _, args := range [][]string{{"report", "run"}, {"report", "run", "--rescore"}} {
		cli.Run(args...).Exits(0).Says("crawler: captured 0%", "reference: captured 100%")
		cli.Run("verify", "run").Exits(0)
	}
}

func TestVerifyIsNotExcusedByAReportVersionThatNeverExisted(t *testing.T) {
	cli := testkit.NewCLI(t)
	dir := newStoredRun("a: 1 0").write(t, cli, "run")
	stored := cli.Run("report", "run", "--json").Stdout
	for _, version := range []string{"0", "999"} {
		forged := regexp.MustCompile(`"report_version": \d+`).ReplaceAllString(stored, `"report_version": `+version)
		testkit.Files{"results.json": strings.Replace(forged, `"rate": 0.5`, `"rate": 0.6`, 1), "report.md": "a false headline"}.Write(t, dir)
		cli.Run("verify", "run").Exits(3).Says("does not know", "report.md is not what the records give", "capture.rate = 0.6")
	}
}

func TestVerifyARunThatWasGradedLater(t *testing.T) {
	cli := testkit.NewCLI(t, "JUDGE_BASE_URL="+modeltest.NewServer(t, judgetest.Honest).URL, "JUDGE_MODEL=later-judge")
	testkit.Must(t, os.CopyFS(filepath.Join(cli.Dir, "run"), os.DirFS("testdata/format-1")))
	cli.Run("grade", "run").Exits(0).Says("10 of 10 measurable")
	cli.Run("verify", "run").Exits(0)
	testkit.Must(t, os.RemoveAll(filepath.Join(cli.Dir, "run", "judge")))
	cli.Run("verify", "run").Exits(3).Says("which its grade rests on")
}
