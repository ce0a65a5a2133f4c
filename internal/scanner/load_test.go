package scanner_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"flagrant/internal/scanner"
	"flagrant/internal/testkit"
)

func TestValuesKeepTheirText(t *testing.T) {
	for name, text := range map[string]string{
		"flow":    "version: 1.10\ncommand: [scan, 010, 1.50, 0x1F, true, null, 1e3, {url}, '<a&b>\\']\nok_exit_codes: [0, '2']\nset_env: {N: 007}\n",
		"windows": "\ufeff---\r\nVersion: 1.10\r\n\r\nCommand:\r\n- scan\r\n- 010\r\n- 1.50\r\n- 0x1F\r\n- true\r\n- null\r\n- 1e3\r\n- {url}\r\n- <a&b>\\\r\nOK-Exit-Codes: [0, 2]\r\nset_env:\r\n  N: 007\r\nenv:\r\n",
	} {
		file := load(t, testkit.Files{"scanner.yaml": text})
		got := []any{file.Name, file.Version, file.Command, file.OKExitCodes, file.SetEnv}
		want := []any{
			"scanner", "1.10", []string{"scan", "010", "1.50", "0x1F", "true", "null", "1e3", "{url}", `<a&b>\`},
			[]int{0, 2}, map[string]string{"N": "007"},
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                             "command is missing",
		"comand: [x]":                                  `unknown keys ["comand"]`,
		"command: [x, {out}/f.json]":                   "put quotes around",
		"command: x\n---\ncommand: y":                  "several YAML documents",
		"command: x\nfindings: ../f.json":              "within {out}",
		"command: x\nenv: [KEY=hunter2]":               "KEY has a value",
		"command: x\nenv: [$KEY]":                      "not a variable's name",
		"command: x\nenv: [JUDGE_API_KEY]":             "keeps for itself",
		"command: x\nok_exit_codes: [256]":             "0 to 255",
		"command: x\nok_exit_codes: [1.5]":             "ok_exit_codes",
		"command: x\nstop_signal: KILL":                "SIGTERM or SIGINT",
		"command: x\negress: [example.test]":           "add image",
		"command: x\nimage: i\nlimits: {memory: lots}": "not a size",
		"command: x\nimage: i\ncallback_ports: [0]":    "1 to 65535",
	} {
		path := filepath.Join(testkit.Files{"s.yaml": text}.Dir(t), "s.yaml")
		_, err := scanner.Load(path)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) ||
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestBuiltins(t *testing.T) {
	_, unknown := scanner.Load("no-such-scanner")
	for _, name := range scanner.Builtins() {
		if file, err := scanner.Load(strings.ToUpper(name)); err != nil || file.Name != name || file.Dir != "{out}" {
			t.Errorf("%s: got %+v, %v", name, file, err)
		}
		if unknown == nil || !strings.Contains(unknown.Error(), name) {
			t.Errorf("%v does not offer %s", unknown, name)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add("command: [a, {url}, 1.10]\nset_env: &a {N: 1}\nlimits: *a\n")
	f.Add("? {a}\n: - !!int 1\n  -\n")
	path := filepath.Join(f.TempDir(), "s.yaml")
	f.Fuzz(func(t *testing.T, text string) {
		testkit.Must(t, os.WriteFile(path, []byte(text), 0o644))
		if file, err := scanner.Load(path); err == nil && len(file.Invocation(scanner.Task{}, "").Args) == 0 {
			t.Errorf("accepted %q, which has no command", text)
		}
	})
}
