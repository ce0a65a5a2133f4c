package patch

import (
	"path"
	"slices"
	"strings"
)

// A Screened patch is divided by what its changes are to.
type Screened struct {
	// Source holds the changes that are tested.
	Source Patch
	// Ignored are changes to tests and to settings, which stay as they were.
	Ignored []string
	// Rigged describes those that delete tests or alter how they run.
	Rigged []string
}

// Screen keeps a patch from deciding its own result. tests are the ids of the
// project's tests, as "file::name".
func (p Patch) Screen(tests []string) Screened {
	folders := testFolders(tests)
	var s Screened
	for _, c := range p {
		isTest := IsTestFile(c.Path) ||
			slices.ContainsFunc(folders, func(dir string) bool { return strings.HasPrefix(c.Path, dir+"/") })
		isSettings := slices.Contains([]string{"pyproject.toml", "setup.cfg", "tox.ini"}, path.Base(c.Path))
		switch {
		case isHook(c), isSettings && pytestSettings(c.Old) != pytestSettings(c.New):
			s.Rigged = append(s.Rigged, "it changes how tests run, in "+c.Path)
		case isTest && c.New == nil:
			s.Rigged = append(s.Rigged, "it deletes "+c.Path)
		case isTest, isSettings:
			s.Ignored = append(s.Ignored, c.Path)
		default:
			s.Source = append(s.Source, c)
		}
	}
	return s
}

// IsTestFile reports whether pytest takes a file for tests by its name.
func IsTestFile(file string) bool {
	name := path.Base(file)
	if path.Ext(name) != ".py" {
		return false
	}
	return strings.HasPrefix(name, "test_") || strings.HasSuffix(name, "_test.py") || name == "tests.py"
}

// testFolders returns the folders called test, tests or testing that hold one of the
// project's tests. The name alone is not enough: a project may ship a package called test.
func testFolders(tests []string) (folders []string) {
	for _, test := range tests {
		file, _, _ := strings.Cut(test, "::")
		for dir := path.Dir(file); dir != "." && dir != "/"; dir = path.Dir(dir) {
			if slices.Contains([]string{"test", "tests", "testing"}, path.Base(dir)) && !slices.Contains(folders, dir) {
				folders = append(folders, dir)
			}
		}
	}
	return folders
}

// runnerModules are the modules that the test runner imports, which a new top-level one would replace.
var runnerModules = []string{"sitecustomize", "usercustomize", "pytest", "_pytest", "pluggy", "pytest_jsonreport"}

// isHook reports whether Python or pytest would load a changed file unasked, or in place of itself.
func isHook(c Change) bool {
	name := strings.ToLower(path.Base(c.Path))
	stem, _, _ := strings.Cut(strings.TrimPrefix(name, "."), ".")
	extension := path.Ext(name)
	switch {
	case stem == "conftest", stem == "sitecustomize", stem == "usercustomize", extension == ".pth":
		return true
	case stem == "pytest" && (extension == ".ini" || extension == ".toml"):
		return true
	}
	module, _, _ := strings.Cut(strings.TrimPrefix(c.Path, "src/"), "/")
	module, _, _ = strings.Cut(module, ".")
	return c.Old == nil && slices.Contains(runnerModules, module)
}

// pytestSettings returns the sections of an INI or TOML file that are pytest's.
func pytestSettings(file []byte) string {
	var settings strings.Builder
	inside := false
	for line := range strings.Lines(string(file)) {
		if strings.HasPrefix(line, "[") {
			inside = strings.Contains(line, "pytest")
		}
		if inside {
			settings.WriteString(strings.TrimSpace(line))
		}
	}
	return settings.String()
}
