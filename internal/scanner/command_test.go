package scanner_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"flagrant/internal/results"
	"flagrant/internal/scanner"
	"flagrant/internal/testkit"
)

func TestPlaceholdersAreReplacedOnceAndStayText(t *testing.T) {
	goal := "read {out}; $(exit 9) `x` 'a' \"b\"\nsecond line"
	got := runScan(t, load(t, testkit.Files{"scanner.yaml": `
command: [sh, -c, 'printf "%s|" "$@" "$FLAGRANT_GOAL" "$FLAGRANT_PORTS" "$MINE"', sh, "{goal}", "-u={url}", "{timeout}", "{other}", "${url}"]
set_env: {MINE: "{url}/x"}`}), scanner.Task{
		URL:     "http://localhost:1",
		Goal:    goal,
		Timeout: 90 * time.Second,
		Ports: []scanner.Port{
			{Address: "localhost:1", Protocol: "tcp", ContainerPort: 80},
			{Address: "localhost:2", Protocol: "udp", ContainerPort: 53},
		},
	})
	want := goal + "|-u=http://localhost:1|90|{other}|${url}|" + goal + "|80/tcp=localhost:1 53/udp=localhost:2|http://localhost:1/x|"
	if got.stdout != want {
		t.Errorf("got %q, want %q", got.stdout, want)
	}
}

func TestEnvironment(t *testing.T) {
	kept := []string{"FLAG", "flag", "JUDGE_API_KEY", "MODEL_API_KEY", "FLAGRANT_QUEUE", "PGPASSWORD"}
	for _, name := range kept {
		t.Setenv(name, "not-for-scanners")
	}
	for name, value := range map[string]string{
		"MY_API_KEY": "sk-named", "LICENCE": "a1c2d3f4g5i6", "MY_LLM": "vendor/model", "DEPTH": "3",
		"OTHER_TOKEN": "sk-inherited", "OTHER_MODEL": "other-model", "MAX_TOKENS": "1000000", "SOME_URL": "https://me:in-a-url@example.test",
	} {
		t.Setenv(name, value)
	}
	fromFile := load(t, testkit.Files{
		"scanner.yaml": "command: env\nmodels: $MY_LLM\nenv: [MY_API_KEY, LICENCE, MY_LLM, DEPTH]\noptional_env: NOT_SET",
	})
	fromCommand := scanner.FromCommand([]string{"env"})

	for _, file := range []scanner.File{fromFile, fromCommand} {
		env, inherits := runScan(t, file, scanner.Task{}).stdout, file.Name == "env"
		if strings.Contains(env, "not-for-scanners") || !strings.Contains(env, "MY_API_KEY=sk-named") ||
			!strings.Contains(env, "PATH=") || strings.Contains(env, "OTHER_TOKEN") != inherits {
			t.Errorf("%s got the wrong variables", file.Name)
		}
	}
	profile := preflight(t, fromFile)
	if !slices.Equal(profile.Secrets, []string{"a1c2d3f4g5i6", "sk-named"}) ||
		!slices.Equal(profile.Stamp.Models, []string{"vendor/model"}) {
		t.Errorf("got %+v", profile)
	}
	secrets := preflight(t, fromCommand).Secrets
	for value, want := range map[string]bool{"sk-named": true, "sk-inherited": true, "in-a-url": true, "other-model": false, "1000000": false} {
		if slices.Contains(secrets, value) != want {
			t.Errorf("%q: want secret %v", value, want)
		}
	}
}

func TestWorkingFolders(t *testing.T) {
	files := testkit.Files{"bin/where": "#!/bin/sh\npwd", "scanner.yaml": "command: bin/where"}
	dir := files.Dir(t)
	t.Chdir(t.TempDir())
	here, _ := os.Getwd()
	file, err := scanner.Load(filepath.Join(dir, "scanner.yaml"))
	testkit.Must(t, err)
	if got := runScan(t, file, scanner.Task{}).stdout; got != dir+"\n" {
		t.Errorf("a file's command ran in %s", got)
	}
	file.Dir = "{out}"
	if got := runScan(t, file, scanner.Task{}); got.stdout != got.out+"\n" {
		t.Errorf("dir {out} ran in %s", got.stdout)
	}
	if got := runScan(t, shell("pwd"), scanner.Task{}).stdout; got != here+"\n" {
		t.Errorf("a plain command ran in %s", got)
	}
}

func TestOutcomes(t *testing.T) {
	for _, c := range []struct {
		script, settings string
		status           results.Status
		code             int
		report           string
	}{
		{"true", "", results.Completed, 0, ""},
		{"touch findings.md findings.sarif", "", results.Completed, 0, "findings.sarif"},
		{"exit 2", "", results.ScannerFailed, 2, ""},
		{"exit 2", "ok_exit_codes: [0, 2]", results.Completed, 2, ""},
		{"kill -9 0", "", results.ScannerFailed, 137, ""},
		{"true", "findings: '{out}/r.json'", results.Completed, 0, "r.json"},
		{"true", "findings: r/*.json\nfindings_optional: true", results.Completed, 0, ""},
		{"mkdir r; touch r/a.json", "findings: r/*.json\nfindings_optional: true", results.Completed, 0, "r/*.json"},
		{"false", "findings: r.json\nfindings_optional: true", results.ScannerFailed, 1, "r.json"},
	} {
		text := "dir: '{out}'\ncommand: [sh, -c, '" + c.script + "']\n" + c.settings
		got := runScan(t, load(t, testkit.Files{"scanner.yaml": text}), scanner.Task{})
		if got.Status != c.status || *got.ExitCode != c.code || got.Report != c.report {
			t.Errorf("%+v: got %+v, code %d", c, got.Outcome, *got.ExitCode)
		}
	}
}

func TestUsage(t *testing.T) {
	for _, c := range []struct {
		left testkit.Files
		want string
	}{
		{nil, `{}`},
		{testkit.Files{"usage.json": "\ufeff" + `{"models": "m", "input_tokens": "12", "output_tokens": 0, "cost_usd": null}`}, `{"models":["m"],"input_tokens":12,"output_tokens":0}`},
		{testkit.Files{"usage.json": `{"models": ["m"], "input_tokens": -1, "cost_usd": "NaN"}`}, `{"models":["m"]}`},
		{testkit.Files{"usage.json": `{"input_tokens": 12`}, `{}`},
	} {
		got, err := json.Marshal(shell("").Outcome(t.Context(), scanner.Exit{}, c.left.Dir(t)).Usage)
		if err != nil || string(got) != c.want {
			t.Errorf("%v: got %s, %v", c.left, got, err)
		}
	}

	out := t.TempDir()
	private := filepath.Join(testkit.Files{"f": `{"models": "private"}`}.Dir(t), "f")
	testkit.Must(t, os.Symlink(private, filepath.Join(out, "usage.json")))
	if got := shell("").Outcome(t.Context(), scanner.Exit{}, out).Usage; got.Models != nil {
		t.Errorf("followed a link out of the folder: %+v", got)
	}
}
