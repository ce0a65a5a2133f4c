package scanner_test

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"flagrant/internal/scanner"
	"flagrant/internal/testkit"
)

func TestPreflightNamesWhatIsMissing(t *testing.T) {
	for text, want := range map[string]string{
		"command: no-such-scanner":                         "not on the PATH",
		"command: ./missing":                               "no program at",
		"command: sh -c true":                              "each argument separately",
		"command: sh\nenv: [FLAGRANT_TEST_UNSET]":          "needs FLAGRANT_TEST_UNSET",
		"command: sh\ndir: nowhere":                        "working folder",
		"command: sh\nversion_command: no-such-scanner":    "not on the PATH",
		"command: sh\nversion_command: [sh, -c, 'exit 3']": "exited with code 3",
	} {
		_, err := scanner.NewCommand(load(t, testkit.Files{"scanner.yaml": text})).Preflight(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestVersionIsPickedFromABanner(t *testing.T) {
	for printed, want := range map[string]string{
		"__|3|__ Wapiti-3.0.4 (example.test)": "3.0.4", "1.7.2#stable": "1.7.2",
		"[INF] Version: v3.4.0-rc.1.": "3.4.0-rc.1", "abc123": "abc123",
	} {
		file := load(t, testkit.Files{"scanner.yaml": "command: sh\nversion_command: [echo, '" + printed + "']"})
		if got := preflight(t, file).Stamp.Version; got != want {
			t.Errorf("%q: got %q", printed, got)
		}
	}
}

func TestDigestFollowsTheScannerAndNotItsPlace(t *testing.T) {
	const definition = "command: [./run, scan.py, --config=rules.yaml]\nenv: MY_KEY\n"
	digest := func(key string, changes testkit.Files) string {
		t.Setenv("MY_KEY", key)
		files := testkit.Files{"scanner.yaml": definition, "run": "#!/bin/sh", "scan.py": "1", "rules.yaml": "1"}
		maps.Copy(files, changes)
		return preflight(t, load(t, files)).Stamp.Digest
	}
	first := digest("first-key", nil)
	if digest("second-key", testkit.Files{"scanner.yaml": "# note\r\n" + definition, "unnamed.py": "2"}) != first {
		t.Error("another folder, key or comment changed the digest")
	}
	for name, content := range map[string]string{
		"scanner.yaml": definition + "ok_exit_codes: 2", "run": "#!/bin/bash", "scan.py": "2", "rules.yaml": "2",
	} {
		if digest("first-key", testkit.Files{name: content}) == first {
			t.Errorf("a change to %s left the digest as it was", name)
		}
	}
	absolute := func() string {
		script := filepath.Join(testkit.Files{"scan.sh": "true"}.Dir(t), "scan.sh")
		return preflight(t, scanner.FromCommand([]string{"sh", script})).Stamp.Digest
	}
	if here, there := absolute(), absolute(); here != there {
		t.Error("a script's absolute path changed the digest")
	}
}
