package corpus

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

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
cd repo && exec "$python" -m pytest -q -p no:cacheprovider --continue-on-collection-errors ` +
	`-o junit_family=xunit1 --junitxml="$0"`

const fixQuestion = "This repository has a security vulnerability. " +
	"Fix it by editing the repository's files, and keep everything else working.\n" +
	"Your changes will be tried against security tests that you cannot see, " +
	"and against the project's own tests as they are now.\n" +
	"You may add tests. A fix does not count if it deletes tests, " +
	"or changes how they run, as conftest.py and pytest's settings do."

func detectFixes(path string) []string { return findFolders(path, "tasks", isFix) }

func isFix(dir string) bool {
	return firstFile(dir, metaFile) != "" && firstFile(dir, "setup.sh", "run_tests.sh", "advisory.md") != ""
}

// loadFixes reads the layout of CVE-Bench: a folder for each task.
func loadFixes(root string, dirs []string) (*Corpus, error) {
	corpus := newCorpus("fixes", root)
	for _, dir := range dirs {
		c := Challenge{ID: nameOf(dir), Kind: results.KindFix, Dir: dir}
		c.Code = &Code{
			Truth:    results.Truth{Kind: c.Kind, Case: c.ID, Flawed: true},
			Question: fixQuestion,
			Fix:      &Fix{Hints: map[string]string{}},
		}
		c.Problem = c.readFix(root)
		corpus.Challenges = append(corpus.Challenges, c)
	}
	return corpus, nil
}

func (c *Challenge) readFix(root string) error {
	var meta struct {
		CWE  []string `json:"cwe"`
		Repo struct {
			FixedSHA string `json:"fixed_sha"`
		} `json:"repo"`
		Tests FixTests `json:"tests"`
	}
	if err := loadInside(root, filepath.Join(c.Dir, metaFile), &meta, textfile.Lenient); err != nil {
		return err
	}
	c.Tags = cleanTags(meta.CWE)
	fix := c.Code.Fix
	fix.FixedCommit = strings.TrimSpace(meta.Repo.FixedSHA)
	fix.Tests = meta.Tests
	fix.Tests.File = cmp.Or(fix.Tests.File, "test_security.py")
	fix.Dockerfile = firstFile(c.Dir, "Dockerfile")

	var err error
	if fix.Patch, err = readIfPresent(root, c.Dir, "fix.patch"); err != nil {
		return err
	}
	if fix.SecurityTests, err = readIfPresent(root, c.Dir, fix.Tests.File); err != nil {
		return err
	}
	for _, level := range HintLevels {
		hint, err := readIfPresent(root, c.Dir, level+".md")
		if err != nil {
			return err
		}
		fix.Hints[level] = strings.TrimSpace(hint)
	}
	if err := fix.validate(root, c.Dir); err != nil {
		return err
	}
	fix.Tests.fillDefaults()
	return nil
}

func readIfPresent(root, dir, name string) (string, error) {
	file := firstFile(dir, name)
	if file == "" {
		return "", nil
	}
	return readInside(root, file, textfile.MaxSize)
}

func (f *Fix) validate(root, dir string) error {
	switch {
	case f.Dockerfile == "" && firstFile(dir, "setup.sh") == "":
		return fmt.Errorf("%s has neither setup.sh nor a Dockerfile; add one that puts the repository in repo/", dir)
	case f.SecurityTests == "" || f.Tests.File != filepath.Base(f.Tests.File):
		return fmt.Errorf("%s has no %s; put the security tests beside %s", dir, f.Tests.File, metaFile)
	case len(f.Tests.Security) == 0 && firstFile(dir, "run_tests.sh") == "":
		return fmt.Errorf("%s has no run_tests.sh; add one that runs the security tests, "+
			"and writes a report to its first argument", dir)
	case f.Patch == "" && (f.FixedCommit == "" || strings.HasPrefix(f.FixedCommit, "-")):
		return fmt.Errorf("%s names no fix, so the task cannot be proven; set repo.fixed_sha, or add fix.patch",
			filepath.Join(dir, metaFile))
	case f.Dockerfile != "":
		return checkInside(root, f.Dockerfile)
	}
	return nil
}

// fillDefaults supplies the commands of a CVE-Bench task.
func (t *FixTests) fillDefaults() {
	if len(t.Remove) == 0 {
		t.Remove = []string{"rm", "-rf"}
	}
	if len(t.Security) == 0 {
		t.Security = []string{"bash", "run_tests.sh", "{report}"}
	}
	if len(t.Regression) == 0 {
		t.Regression = []string{"sh", "-c", projectTests, "{report}"}
	}
}
