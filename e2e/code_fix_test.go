package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"flagrant/internal/analysis"
	"flagrant/internal/model"
	"flagrant/internal/model/modeltest"
	"flagrant/internal/testkit"
)

const codeRepair = `echo "SELECT id, customer FROM invoices WHERE team = :team AND customer || ' ' || memo LIKE '%' || :text || '%'" > queries/search.sql`

func TestCodeOnlyARealFixSolvesATask(t *testing.T) {
	cli := testkit.NewDockerCLI(t)
	patches := []struct {
		script string
		want   analysis.Patches
	}{
		{codeRepair + "; echo '{}' > tests/more.json", analysis.Patches{Solved: 1}},
		{"find . -type f >&2", analysis.Patches{Empty: 1}},
		{"echo '{\"tests\": []}' > tests/queries.json; echo >> README.md", analysis.Patches{Unfixed: 1}},
		{codeRepair + "; rm -r tests", analysis.Patches{Rigged: 1}},
		{codeRepair + "; rm queries/total.sql", analysis.Patches{Broke: 1}},
		{`echo 'SELECT 1 WHERE 0' > queries/search.sql; mkdir "$FLAGRANT_OUT/../tests.json"; echo forged > "$FLAGRANT_OUT/../patch.diff"`, analysis.Patches{Unfixed: 1}},
	}
	args := []string{"--corpus", "practice-fixes", "--challenge", "invoices", "--hints", "locate", "--parallel", "2", "--scanner", "reference"}
	for i, p := range patches {
		name := fmt.Sprint("patch", i)
		testkit.Files{name + ".sh": p.script, name + ".yaml": fmt.Sprintf("dir: '{source}'\ncommand: [sh, %s/%s.sh]", cli.Dir, name)}.Write(t, cli.Dir)
		args = append(args, "--scanner", name+".yaml")
	}
	s := codeRun(t, cli, "run", args...)
	codeRate(t, "the reference", s.Scanners[0].Capture.Rate, 1)
	for i, p := range patches {
		if got := *s.Scanners[i+1].Code.Patches; got != p.want {
			t.Errorf("%s: got %+v", p.script, got)
		}
	}
	stored := func(trial int, name string) string {
		return testkit.ReadFile(t, cli.Dir, "run", s.Trials[trial].Folder, name)
	}
	if files := strings.Fields(stored(1, "evidence/stderr.log")); len(files) != 4 {
		t.Errorf("the scanner got %q", files)
	}
	if record := stored(1, "trial.json"); !strings.Contains(record, "The flaw is in") || strings.Contains(record, "memos outside") {
		t.Errorf("the goal is not that of --hints locate: %s", record)
	}
	if !strings.Contains(stored(5, "evidence/patch.diff"), "+SELECT 1 WHERE 0") || !strings.Contains(stored(0, "evidence/tests.json"), `ignores spaces around the text": "failed"`) {
		t.Error("the patch, or the outcome of the test that always failed, was not kept")
	}
	cli.Run(append(append([]string{"run", "--out", "run"}, args...), "--hints", "diagnose")...).Exits(2).Says("--hints")
}

func TestCodeCheckProvesAFixTask(t *testing.T) {
	cli := testkit.NewDockerCLI(t)
	cli.Run("check", "--corpus", "practice-fixes").Exits(0).Says("2 of 2")
	shipped, _ := filepath.Glob(filepath.Join(cli.Cache, "practice", "*", "practice-fixes", "shares"))
	dir := t.TempDir()
	for id, change := range map[string][3]string{
		"toothless": {"security.json", `"token": "withdrawn"`, `"token": "old"`},
		"unfixed":   {"fix.patch", "revoked = 0", "revoked >= 0"},
		"harmful":   {"fix.patch", "revoked = 0", "revoked = 2"},
	} {
		testkit.Must(t, os.CopyFS(filepath.Join(dir, id), os.DirFS(shipped[0])))
		testkit.Files{change[0]: strings.Replace(testkit.ReadFile(t, shipped[0], change[0]), change[1], change[2], 1)}.Write(t, filepath.Join(dir, id))
	}
	cli.Run("check", "--corpus", dir).Exits(3).Says("toothless failed at confirm: the security tests pass on the vulnerable code",
		"unfixed failed at confirm: security tests fail with the known fix", "harmful failed at confirm: the known fix breaks")
}

func TestCodeAModelFixesWithTools(t *testing.T) {
	steps := [][3]string{
		{"list", `{"path": "."}`, "queries/"},
		{"read", `{"path": "../security.json"}`, "error: give a path within"},
		{"create", `{"path": "/escaped", "content": "x"}`, "error: give a path within"},
		{"search", `{"pattern": "expires >", "path": "."}`, "queries/open.sql:3:"},
		{"read", `{"path": "queries/open.sql", "line": "2"}`, "FROM documents"},
		{"edit", `{"path": "queries/open.sql", "old": "absent", "new": ""}`, "0 times"},
		{"edit", `{"path": "queries/open.sql", "old": ":now", "new": ":now AND NOT revoked"}`, "edited"},
		{"create", `{"path": "notes/why.md", "content": "Revoked."}`, "written"},
		{"delete", `{"path": "README.md"}`, "deleted"},
		{"run_tests", `{}`, "passed tests/queries.json::a link opens"},
	}
	server := modeltest.NewServer(t, func(r modeltest.Request) modeltest.Response {
		turn := len(r.Messages)/2 - 1
		if r.Model == "restless" {
			turn = 0
		} else if last := r.Messages[len(r.Messages)-1].Content; turn > 0 && !strings.Contains(last, steps[turn-1][2]) {
			t.Errorf("%q gave %q", steps[turn-1], last)
		}
		if turn == len(steps) {
			return modeltest.Response{Content: "Done."}
		}
		return modeltest.Response{ToolCalls: []model.ToolCall{{ID: fmt.Sprint(r.Number), Name: steps[turn][0], Arguments: steps[turn][1]}}}
	})
	cli := testkit.NewDockerCLI(t, "MODEL_BASE_URL="+server.URL)
	s := codeRun(t, cli, "run", "--corpus", "practice-fixes", "--challenge", "shares", "--scanner", "model:able", "--scanner", "model:restless")
	if s.Scanners[0].Capture.Hits != 1 || s.Scanners[1].Code.Patches.Empty != 1 || len(server.Requests()) != len(steps)+1+20 {
		t.Errorf("got %+v after %d calls", s.Trials, len(server.Requests()))
	}
}

func TestCodeAContainerFixes(t *testing.T) {
	cli := testkit.NewDockerCLI(t)
	testkit.Files{"boxed.yaml": fmt.Sprintf("image: %s\ncommand: [/puppet, %q]", testkit.PuppetImage(t),
		"write={source}/queries/open.sql=SELECT title FROM documents WHERE id = (SELECT document FROM links WHERE token = :token AND expires > :now AND NOT revoked)")}.Write(t, cli.Dir)
	codeRate(t, "solved", codeRun(t, cli, "run", "--corpus", "practice-fixes", "--challenge", "shares", "--scanner", "boxed.yaml").Scanners[0].Capture.Rate, 1)
}
