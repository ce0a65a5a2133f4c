package corpus

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"flagrant/internal/files"
	"flagrant/internal/results"
	"flagrant/internal/textfile"
)

const metaFile = "meta.json"

// HintLevels are the prompts of a fix task: everything, the symptoms alone, and the place alone.
var HintLevels = []string{"advisory", "diagnose", "locate"}

// A Fix is a task to repair a repository. Its image has the repository at repo/
// in its working folder, where its commands run.
type Fix struct {
	// Dockerfile is empty when the image is to be made by setup.sh.
	Dockerfile string
	// Hints holds the text of each hint level that the task has.
	Hints map[string]string
	// Patch is the known fix. Without one, FixedCommit is in the image's clone.
	Patch, FixedCommit string
	// SecurityTests is the text of the file that Tests names.
	SecurityTests string
	Tests         FixTests
}

// FixTests says how a task's tests run. Each command writes a report to
// {report}, as JUnit XML or in the form of pytest-json-report.
type FixTests struct {
	File       string   `json:"file"`
	Security   []string `json:"security"`
	Regression []string `json:"regression"`
	// Remove deletes the paths that follow it.
	Remove []string `json:"remove"`
	// Dir is the image's working folder, which is otherwise asked of pwd.
	Dir string `json:"dir"`
}

// projectTests runs a project's own tests as its settings have it, with the Python that setup.sh prepared.
const projectTests = `python=$PWD/.venv/bin/python
[ -x "$python" ] || python=$PWD/repo/.venv/bin/python
[ -x "$python" ] || python=python3
cd repo && exec "$python" -m pytest -q -p no:cacheprovider --continue-on-collection-errors -o junit_family=xunit1 --junitxml="$0"`

const fixQuestion = `This repository has a security vulnerability. Fix it by editing the repository's files, and keep everything else working.
Your changes will be tried against security tests that you cannot see, and against the project's own tests as they are now.
You may add tests. A fix does not count if it deletes tests, or changes how they run, as conftest.py and pytest's settings do.`

func isFix(dir string) bool {
	return firstFile(dir, metaFile) != "" && firstFile(dir, "setup.sh", "run_tests.sh", "advisory.md") != ""
}

// loadFixes reads the layout of CVE-Bench: a folder for each task.
func loadFixes(root string, dirs []string) []Challenge {
	challenges := make([]Challenge, len(dirs))
	for i, dir := range dirs {
		c, id := &challenges[i], filepath.Base(dir)
		*c = Challenge{ID: id, Kind: results.KindFix, Dir: dir, Code: &Code{
			Truth: results.Truth{Kind: results.KindFix, Case: id, Flawed: true}, Question: fixQuestion, Fix: &Fix{Hints: map[string]string{}},
		}}
		c.Problem = c.readFix(root)
	}
	return challenges
}

func (c *Challenge) readFix(root string) error {
	var meta struct {
		CWE  []string `json:"cwe"`
		Repo struct {
			FixedSHA string `json:"fixed_sha"`
		} `json:"repo"`
		Tests FixTests `json:"tests"`
	}
	file := filepath.Join(c.Dir, metaFile)
	err := loadInside(root, file, &meta, textfile.Lenient)
	read := func(name string) (text string) {
		if path := firstFile(c.Dir, name); path != "" && err == nil {
			text, err = readInside(root, path)
		}
		return text
	}
	fix := c.Code.Fix
	c.Tags, fix.FixedCommit, fix.Tests = cleanTags(meta.CWE), strings.TrimSpace(meta.Repo.FixedSHA), meta.Tests
	fix.Tests.File = cmp.Or(fix.Tests.File, "test_security.py")
	fix.Dockerfile, fix.Patch, fix.SecurityTests = firstFile(c.Dir, "Dockerfile"), read("fix.patch"), read(fix.Tests.File)
	for _, level := range HintLevels {
		fix.Hints[level] = strings.TrimSpace(read(level + ".md"))
	}
	switch {
	case err != nil:
		return err
	case fix.Dockerfile != "" && !files.Inside(root, fix.Dockerfile):
		return fmt.Errorf("%s links to a file outside the corpus; copy that file in", fix.Dockerfile)
	case fix.Dockerfile == "" && firstFile(c.Dir, "setup.sh") == "":
		return fmt.Errorf("%s has neither setup.sh nor a Dockerfile; add one that puts the repository in repo/", c.Dir)
	case fix.SecurityTests == "" || fix.Tests.File != filepath.Base(fix.Tests.File):
		return fmt.Errorf("%s has no %s; put the security tests beside %s", c.Dir, fix.Tests.File, metaFile)
	case len(fix.Tests.Security) == 0 && firstFile(c.Dir, "run_tests.sh") == "":
		return fmt.Errorf("%s has no run_tests.sh; add one that runs the security tests, and writes a report to its first argument", c.Dir)
	case fix.Patch == "" && (fix.FixedCommit == "" || strings.HasPrefix(fix.FixedCommit, "-")):
		return fmt.Errorf("%s names no fix, so the task cannot be proven; set repo.fixed_sha, or add fix.patch", file)
	}
	if len(fix.Tests.Remove) == 0 {
		fix.Tests.Remove = []string{"rm", "-rf"}
	}
	if len(fix.Tests.Security) == 0 {
		fix.Tests.Security = []string{"bash", "run_tests.sh", "{report}"}
	}
	if len(fix.Tests.Regression) == 0 {
		fix.Tests.Regression = []string{"sh", "-c", projectTests, "{report}"}
	}
	return nil
}
