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
			"LICENCE": "ab-12-cd-56-ef-78", "TEMPERATURE": "", "DOCKER_HOST": "", "WORK_PATH": t.TempDir(),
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
		if want := []string{all["LICENCE"], all["MY_API_KEY"], all["VARIANT"]}; !slices.Equal(profile.Secrets, want) {
			t.Errorf("the secrets are %q", profile.Secrets)
		}
		return results.Plan{Scanners: []results.Scanner{profile.Stamp}}
	}
	first := plan(nil, nil)
	stored, err := json.Marshal(first)
	testkit.Must(t, err)
	for _, private := range []string{"first-key", "ab-12-cd", "v2-fast", filepath.Dir(t.TempDir())} {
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
		map[string]string{"MY_API_KEY": "second-key", "LICENCE": "ab-34-cd-56-ef-78", "DOCKER_HOST": "unix:///other.sock"},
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
