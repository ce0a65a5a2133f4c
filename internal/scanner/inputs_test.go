package scanner_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"flagrant/internal/results"
	"flagrant/internal/scanner"
	"flagrant/internal/testkit"
)

// dataFiles writes files that are not executable, and so are no part of a digest.
func dataFiles(t *testing.T, files testkit.Files) string {
	dir := files.Dir(t)
	for name := range files {
		testkit.Must(t, os.Chmod(filepath.Join(dir, name), 0o644))
	}
	return dir
}

func TestAChangedInputIsAnotherExperiment(t *testing.T) {
	const definition = `command: [sh, --prompt, prompt.txt, "--rules=r/rules.json",
  --log, out.txt, notes.txt, --key-file, k]
env: [REASONING_EFFORT, AGENT_MAX_TOKENS, MY_API_KEY, STYLE, LICENCE, VARIANT]
optional_env: [TEMPERATURE, DOCKER_HOST, WORK_PATH]`
	plan := func(variables map[string]string, changes testkit.Files) results.Plan {
		all := map[string]string{
			"REASONING_EFFORT": "low", "AGENT_MAX_TOKENS": "200000", "MY_API_KEY": "first-key", "STYLE": "aggressive",
			"VARIANT": "v2-fast",
			"LICENCE": "ab12cd56ef78", "TEMPERATURE": "", "DOCKER_HOST": "", "WORK_PATH": t.TempDir(),
		}
		maps.Copy(all, variables)
		for name, value := range all {
			t.Setenv(name, value)
		}
		files := testkit.Files{
			"scanner.yaml": definition, "prompt.txt": "1", "r/rules.json": "1", "out.txt": "1", "k": "1",
		}
		maps.Copy(files, changes)
		file, err := scanner.Load(filepath.Join(dataFiles(t, files), "scanner.yaml"))
		testkit.Must(t, err)
		profile := stamp(t, file)
		if want := []string{all["LICENCE"], all["MY_API_KEY"]}; !slices.Equal(profile.Secrets, want) {
			t.Errorf("the secrets are %q", profile.Secrets)
		}
		return results.Plan{Scanners: []results.Scanner{profile.Stamp}}
	}
	first := plan(nil, nil)
	stored, err := json.Marshal(first)
	testkit.Must(t, err)
	for _, private := range []string{"first-key", "ab12cd", "v2-fast", filepath.Dir(t.TempDir())} {
		if strings.Contains(string(stored), private) {
			t.Errorf("%s is in %s", private, stored)
		}
	}
	for want, changed := range map[string]results.Plan{
		"$REASONING_EFFORT":     plan(map[string]string{"REASONING_EFFORT": "high"}, nil),
		"$AGENT_MAX_TOKENS":     plan(map[string]string{"AGENT_MAX_TOKENS": "300000"}, nil),
		"$VARIANT":              plan(map[string]string{"VARIANT": "v3-slow"}, nil),
		"$STYLE":                plan(map[string]string{"STYLE": "careful"}, nil),
		"$TEMPERATURE":          plan(map[string]string{"TEMPERATURE": "0.2"}, nil),
		"the file prompt.txt":   plan(nil, testkit.Files{"prompt.txt": "2"}),
		"the file r/rules.json": plan(nil, testkit.Files{"r/rules.json": "2"}),
	} {
		for _, purpose := range []results.Purpose{results.Resuming, results.Merging} {
			if got := purpose.Differences(first, changed); len(got) != 1 || !strings.Contains(got[0], want) {
				t.Errorf("got %q, want %s", got, want)
			}
		}
		if len(results.Objections(changed, first)) == 0 || changed.Scanners[0].Digest != first.Scanners[0].Digest {
			t.Errorf("%s: a worker does not object, or the digest changed", want)
		}
	}

	same := plan(
		map[string]string{"MY_API_KEY": "second-key", "LICENCE": "ab34cd56ef78", "DOCKER_HOST": "unix:///other.sock"},
		testkit.Files{"out.txt": "2", "notes.txt": "written by the scanner", "k": "2"})
	if got := results.Resuming.Differences(first, same); len(got) > 0 {
		t.Errorf("credentials, places and the scanner's own files are differences: %q", got)
	}
	first.Scanners[0].Inputs = nil
	if got := results.Resuming.Differences(first, same); len(got) > 0 {
		t.Errorf("a plan that records no inputs differs: %q", got)
	}
}

func TestAnInputIsNotNamedByItsAbsolutePath(t *testing.T) {
	path := filepath.Join(dataFiles(t, testkit.Files{"words.txt": "a"}), "words.txt")
	inputs := stamp(t, scanner.FromCommand([]string{"sh", "-w", path})).Stamp.Inputs
	if got := fmt.Sprint(inputs); !strings.HasPrefix(got, "map[words.txt (argument 2):sha256:ca978112") {
		t.Errorf("got %s", got)
	}
}

func TestAChangedVariableIsNoticedUnlessItIsACredentialOrAPlace(t *testing.T) {
	for _, c := range []struct {
		name, was, now   string
		noticed, blanked bool
	}{
		{"AGENT", "claude-opus-4", "gpt-5-mini", true, false},
		{"AGENT", "claude-sonnet-4-5-20250929", "Qwen3-Coder-480B-A35B-Instruct", true, false},
		{"LLM_NAME", "gpt-4o-mini", "gpt-5-pro", true, false},
		{"SCAN_PROFILE", "quick_scan", "full_scan", true, false},
		{"EXTRA_ARGS", "--depth=1", "--depth=9", true, false},
		{"EXTRA_ARGS", "--token first-token --depth=1", "--token first-token --depth=9", true, false},
		{"USE_AUTH", "0", "1", true, false},
		{"AUTH_TYPE", "bearer", "digest", true, false},
		{"DIR_DEPTH", "1", "9", true, false},
		{"MAX_PER_HOST", "1", "90", true, false},
		{"THINKING_TOKENS", "100000", "200000", true, false},
		{"DOCKER_IMAGE", "agent:1.0", "agent:2.0", true, false},
		{"API_BASE", "https://a.test/v1", "https://b.test/v1", true, false},
		{"SHODAN_KEY", "", "some-value", true, true},
		{"SHODAN_KEY", "some-value", "other-value", false, true},
		{"LICENCE", "Zq81hTTr0pLmx92VbQ", "3f2b8c1e-9d4a-4e7b-8a6f-0c5d2e1b7a94", false, true},
		{"LLM_PROVIDER_CONFIG", "api_key=first-key,size=1", "api_key=second-key,size=1", false, false},
		{"LLM_PROVIDER_CONFIG", "api_key=first-key,size=1", "api_key=first-key,size=2", true, false},
		{"API_BASE", "http://localhost:1234", "http://127.0.0.1:4321", false, false},
		{"OLLAMA_HOST", "", "10.0.0.1", false, false},
		{"RULES_DIR", "/none/a", dataFiles(t, testkit.Files{"a": "1"}), false, false},
	} {
		file := load(t, testkit.Files{"scanner.yaml": "command: sh\noptional_env: " + c.name})
		t.Setenv(c.name, c.was)
		was := stamp(t, file).Stamp
		t.Setenv(c.name, c.now)
		now := stamp(t, file)
		if differ(was, now.Stamp) != c.noticed || slices.Contains(now.Secrets, c.now) != c.blanked {
			t.Errorf("%+v: recorded %q, then %q, with the secrets %q", c, was.Inputs, now.Stamp.Inputs, now.Secrets)
		}
		if record := now.Stamp.Inputs["$"+c.name]; strings.Contains(record, "-key") || strings.Contains(record, "-value") {
			t.Errorf("%+v: recorded %q", c, record)
		}
	}
}

func differ(was, now results.Scanner) bool {
	plan := func(s results.Scanner) results.Plan { return results.Plan{Scanners: []results.Scanner{s}} }
	return len(results.Resuming.Differences(plan(was), plan(now))) > 0
}

func TestAChangedFileOrFolderIsNoticedIfTheScannerReadsIt(t *testing.T) {
	for arguments, noticed := range map[string]bool{
		"-w auth-bypass.txt": true, "--report-template p.txt": true, "-w p.txt:FUZZ": true, "-d body=@p.txt": true,
		"-w passwords.txt": true, "-t templates": true, "--templates-dir=templates/": true,
		"--report-file p.txt": false, "--output-json p.txt": false, "--output-dir templates": false,
		"--config auth.json": false, "-t .": false, "-t ..": false, "-t runs": false, "-t cloned": false,
	} {
		write := func(text string) testkit.Files {
			return testkit.Files{
				"auth-bypass.txt": text, "p.txt": text, "passwords.txt": text, "auth.json": text, "templates/a/b.yaml": text,
				"runs/1/plan.json": text, "cloned/.git/index": text, "cloned/a": "1",
			}
		}
		file := scanner.FromCommand(strings.Fields("sh " + arguments))
		t.Chdir(dataFiles(t, write("1")))
		was := stamp(t, file).Stamp
		t.Chdir(dataFiles(t, write("1")))
		if differ(was, stamp(t, file).Stamp) {
			t.Errorf("%s: the same files in another place differ", arguments)
		}
		t.Chdir(dataFiles(t, write("2")))
		if differ(was, stamp(t, file).Stamp) != noticed {
			t.Errorf("%s: want noticed %v, with the inputs %q", arguments, noticed, was.Inputs)
		}
	}
}

func TestAFolderBeyondTheBoundIsNotRead(t *testing.T) {
	t.Chdir(dataFiles(t, testkit.Files{"large/a": ""}))
	testkit.Must(t, os.Truncate("large/a", 65<<20))
	if got := stamp(t, scanner.FromCommand([]string{"sh", "large"})).Stamp.Inputs; len(got) > 0 {
		t.Errorf("got %q", got)
	}
}
