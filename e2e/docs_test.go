package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"flagrant/internal/testkit"
	"flagrant/internal/textfile"
)

// runScript runs shell commands in the CLI's folder, with flagrant on the PATH.
func runScript(t *testing.T, cli *testkit.CLI, script string, env ...string) {
	t.Helper()
	cmd := exec.Command("bash", "-eo", "pipefail", "-c", script)
	path := "PATH=" + filepath.Dir(testkit.Binary(t)) + string(filepath.ListSeparator) + os.Getenv("PATH")
	cmd.Dir, cmd.Env = cli.Dir, slices.Concat(cli.Environ(), []string{path}, env)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v from:\n%s\n%s", err, script, out)
	}
}

func docPages(t *testing.T) []string {
	pages, err := filepath.Glob("../docs/*.md")
	testkit.Must(t, err)
	return append(pages, "../README.md")
}

// Blocks marked sh are run. Those marked console need a key, a registry or a checkout.
func TestTheDocsCommandsWork(t *testing.T) {
	for _, page := range docPages(t) {
		blocks := regexp.MustCompile("(?ms)^```sh\n(.*?)^```$").FindAllStringSubmatch(testkit.ReadFile(t, page), -1)
		if len(blocks) == 0 {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			cli := testkit.NewDockerCLI(t)
			for _, block := range blocks {
				runScript(t, cli, block[1])
			}
		})
	}
}

func TestTheDocsLinksLeadSomewhere(t *testing.T) {
	for _, page := range docPages(t) {
		links := regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`)
		for _, link := range links.FindAllStringSubmatch(testkit.ReadFile(t, page), -1) {
			file := filepath.Join(filepath.Dir(page), link[1])
			if link[1] == "" {
				file = page
			}
			if _, err := os.Stat(file); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if link[2] != "" {
				asAnchors := strings.NewReplacer(" ", "-", ".", "", "`", "", ",", "", "'", "")
				headings := asAnchors.Replace(strings.ToLower(testkit.ReadFile(t, file)))
				wantText(t, headings, "#-"+link[2]+"\n")
			}
		}
	}
}

func TestTheWeeklyWorkflowsStepsWork(t *testing.T) {
	t.Parallel()
	var workflow struct {
		Env  map[string]string
		Jobs map[string]struct{ Steps []struct{ Name, Run string } }
	}
	testkit.Must(t, textfile.Load("../examples/weekly.yml", &workflow, textfile.Lenient))
	cli := testkit.NewDockerCLI(t, "GITHUB_STEP_SUMMARY=summary.md")
	for name, value := range workflow.Env {
		cli.Env = append(cli.Env, name+"="+value)
	}
	step := func(name string) string {
		steps := workflow.Jobs[name].Steps
		return steps[slices.IndexFunc(steps, func(s struct{ Name, Run string }) bool { return s.Name == name })].Run
	}
	for _, shard := range []string{"1", "2", "3", "4"} {
		runScript(t, cli, step("scan"), "SHARD="+shard)
	}
	runScript(t, cli, step("compare"))
	wantText(t, testkit.ReadFile(t, cli.Dir, "summary.md"), "is better than")
}

func TestEveryCommandHasHelpWithExamples(t *testing.T) {
	cli := testkit.NewCLI(t)
	const commands = "demo doctor list check run clean findings battery grade report compare verify schema worker"
	for _, command := range strings.Fields(commands) {
		cli.Run(command, "--help").Exits(0).Says("Examples:", "flagrant "+command)
	}
	cli.Run("--version").Exits(0).Says("flagrant version")
	cli.Run("completion", "bash").Exits(0).Says("complete")
	cli.Run("__complete", "run", "--corpus", "pr").Exits(0).Says("practice")
	cli.Run("rnu").Exits(2).Says(`unknown command "rnu"`)
}
